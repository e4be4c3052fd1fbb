// Records a round and, if it fails, has the shadow replay it under each move.
//
// The move that was in force goes first. If the failure does not recur under it, the replay says nothing about the
// moves, and nothing is scored. The live design never waits; a round that begins while this is busy is not recorded.
module rtlmon_shadow #(
    parameter integer MOVES = 2,
    parameter integer INPUT_W = 1,
    parameter integer ANSWER_W = 1,
    parameter integer HAS_ANSWER = 1,
    // The most cycles that are recorded, and the words of the largest memory.
    parameter integer CYCLES = 16,
    parameter integer SWEEP = 1
) (
    input  wire                              clk,
    input  wire [ANSWER_W+$clog2(MOVES)+4:0] link,
    // The moves that lost, below a bit that says that they are all known.
    output wire [                   MOVES:0] result,
    input  wire [               INPUT_W-1:0] live_inputs,
    output wire [               INPUT_W-1:0] replayed_inputs,
    output wire [         $clog2(MOVES)-1:0] trial,
    // From the shadow.
    input  wire [              ANSWER_W-1:0] answer,
    input  wire                              failure,
    // To its registers and memories.
    output wire                              clearing,
    output wire                              saving,
    output wire                              logging,
    output wire                              copying,
    output wire                              loading,
    output wire                              running,
    output wire [                      31:0] sweep
);
  localparam integer MoveW = $clog2(MOVES), CycleW = $clog2(CYCLES + 1), SweepW = $clog2(SWEEP + 1);
  localparam integer LastMove = MOVES - 1, LastCycle = CYCLES - 1, LastWord = SWEEP - 1;
  localparam [3:0] Clear = 4'd0, Arm = 4'd1, Record = 4'd2, Wait = 4'd3, Copy = 4'd4, Load = 4'd5, Replay = 4'd6;
  localparam [3:0] Judge = 4'd7, Score = 4'd8;

  wire [ANSWER_W-1:0] expected;
  wire is_answered, resting, ends, fails, busy;
  wire [MoveW-1:0] move;
  assign {expected, is_answered, resting, ends, fails, busy, move} = link;

  reg [3:0] phase_q = Clear;
  reg [SweepW-1:0] sweep_q = {SweepW{1'b0}};
  reg [CycleW-1:0] cycle_q = {CycleW{1'b0}}, length_q = {CycleW{1'b0}};
  reg [MoveW-1:0] trial_q = {MoveW{1'b0}};
  reg [MOVES-1:0] losses_q = {MOVES{1'b0}};
  reg [ANSWER_W-1:0] expected_q = {ANSWER_W{1'b0}};
  reg has_failed_q = 1'b0, is_first_q = 1'b0, has_lost_q = 1'b0;

  // A word more than is recorded, since reading runs a cycle ahead.
  reg [INPUT_W-1:0] inputs[0:CYCLES];
  reg [INPUT_W-1:0] inputs_q;
  always @(posedge clk) begin
    if (phase_q == Record) inputs[cycle_q] <= live_inputs;
    else inputs_q <= inputs[cycle_q];
  end

  wire is_swept = sweep_q == LastWord[SweepW-1:0];
  wire is_last = cycle_q == length_q;
  wire has_failed = has_failed_q || fails;

  always @(posedge clk) begin
    sweep_q <= (clearing || copying) && !is_swept ? sweep_q + 1'b1 : {SweepW{1'b0}};
    cycle_q <= phase_q == Record || loading || running ? cycle_q + 1'b1 : {CycleW{1'b0}};
    if (copying) cycle_q <= {CycleW{1'b0}};
    if (!has_failed_q) expected_q <= expected;
    case (phase_q)
      Clear: if (is_swept) phase_q <= Arm;
      Arm: begin
        has_failed_q <= 1'b0;
        is_first_q <= 1'b1;
        if (ends) phase_q <= Record;
      end
      Record: begin
        has_failed_q <= has_failed;
        trial_q <= move;
        length_q <= cycle_q + 1'b1;
        if (resting) phase_q <= Clear;
        else if (is_answered) phase_q <= has_failed ? Copy : ends ? Clear : Wait;
        else if (ends || cycle_q == LastCycle[CycleW-1:0]) phase_q <= Clear;
      end
      Wait: begin
        has_failed_q <= fails;
        if (fails) phase_q <= Copy;
        else if (resting || ends) phase_q <= Clear;
      end
      Copy: if (is_swept) phase_q <= Load;
      Load: begin
        has_lost_q <= 1'b0;
        phase_q <= Replay;
      end
      Replay: begin
        if (failure || is_last && HAS_ANSWER != 0 && answer != expected_q) has_lost_q <= 1'b1;
        if (is_last) phase_q <= Judge;
      end
      Judge: begin
        losses_q[trial_q] <= has_lost_q;
        trial_q <= is_first_q ? {MoveW{1'b0}} : trial_q + 1'b1;
        is_first_q <= 1'b0;
        if (is_first_q) phase_q <= has_lost_q ? Copy : Clear;
        else phase_q <= trial_q == LastMove[MoveW-1:0] ? Score : Copy;
      end
      default: if (!busy) phase_q <= Clear;
    endcase
  end

  assign result = {phase_q == Score, losses_q};
  assign replayed_inputs = inputs_q;
  assign trial = trial_q;
  assign clearing = phase_q == Clear;
  assign saving = phase_q == Record && cycle_q == {CycleW{1'b0}};
  assign logging = phase_q != Clear && phase_q != Arm;
  assign copying = phase_q == Copy;
  assign loading = phase_q == Load;
  assign running = phase_q == Replay;
  assign sweep = {{32 - SweepW{1'b0}}, sweep_q};
endmodule
