// Chooses a repair move: by Randomized Weighted Majority, uniformly or greedily.
//
// Pulse `score` with a bit in `losses` for each move that failed a round. While `busy` is high the weights are updated
// and a new `move` is drawn.
//
// A weight is a power of two, kept as a penalty: 1 << (MaxPenalty - penalty). The smallest penalty is subtracted from
// all after each round, so the weights never die out. The draw rejects numbers past the total, so it has no bias.
//
// A weight is used a cycle after its penalty is read, which halves the longest path. The first move is penalized on the
// cycle of `score` itself, so that this costs no time.
module rtlmon_learner #(
    parameter integer MOVES = 2,
    // A loss multiplies a weight by 1/2 to this power.
    parameter integer BETA_SHIFT = 1,
    // The state at power-up, with a byte for each penalty.
    parameter [8*MOVES-1:0] PENALTIES = 0,
    parameter integer FIRST_MOVE = 0
) (
    input  wire                     clk,
    // These three stay as they are. 0: RWM. 1: uniform, with equal weights. 2: greedy, the first move that passed.
    input  wire [              1:0] strategy,
    // Leaves the moves that lost out of the draw, unless all did.
    input  wire                     from_passing,
    input  wire [        MOVES-1:0] usable,
    input  wire                     score,
    input  wire [        MOVES-1:0] losses,
    // Mixed into the random source with each score.
    input  wire [             31:0] entropy,
    output wire                     busy,
    output wire [$clog2(MOVES)-1:0] move,
    // The penalty of the move `shown`, one cycle later.
    input  wire [$clog2(MOVES)-1:0] shown,
    output wire [              7:0] shown_penalty
);
  localparam integer MoveW = $clog2(MOVES);
  localparam integer MaxPenalty = MoveW + 8;
  localparam integer PenaltyW = $clog2(MaxPenalty + BETA_SHIFT + 1);
  localparam integer TotalW = MaxPenalty + MoveW + 1;
  localparam integer LastMove = MOVES - 1;
  localparam [2:0] Idle = 3'd0, Penalize = 3'd1, Normalize = 3'd2, Sum = 3'd3, Draw = 3'd4, Find = 3'd5;
  localparam [1:0] Rwm = 2'd0, Greedy = 2'd2;

  wire [31:0] random;
  rtlmon_random u_random (.clock(clk), .mix(score), .entropy(entropy), .value(random));

  reg [2:0] phase_q = Idle;
  reg [MoveW-1:0] index_q = {MoveW{1'b0}};
  // The move that was read on the cycle before, and its weight.
  reg [MoveW-1:0] weighed_q = {MoveW{1'b0}};
  reg [PenaltyW-1:0] halvings_q = {PenaltyW{1'b0}};
  reg is_drawn_q = 1'b0;
  reg [MoveW-1:0] move_q = FIRST_MOVE[MoveW-1:0];
  reg [MOVES-1:0] losses_q = {MOVES{1'b0}};
  reg has_passing_q = 1'b0;
  reg [PenaltyW-1:0] least_q = {PenaltyW{1'b0}};
  reg [PenaltyW-1:0] shown_q = {PenaltyW{1'b0}};
  reg [TotalW-1:0] total_q = {TotalW{1'b0}};
  reg [PenaltyW-1:0] penalties[0:MOVES-1];

  integer i;
  initial for (i = 0; i < MOVES; i = i + 1) penalties[i] = PENALTIES[8*i+:PenaltyW];

  wire is_last = index_q == LastMove[MoveW-1:0];
  wire has_lost = losses_q[index_q];
  wire is_penalized = phase_q == Idle ? losses[0] : has_lost;
  wire is_usable = usable[index_q];
  wire is_drawn = is_usable && !(has_lost && has_passing_q && (from_passing || strategy == Greedy));
  wire [PenaltyW-1:0] penalty = penalties[index_q];
  wire [PenaltyW-1:0] raised = is_penalized ? penalty + BETA_SHIFT[PenaltyW-1:0] : penalty;
  wire [PenaltyW-1:0] lowered = penalty - least_q;
  wire [PenaltyW-1:0] bounded = lowered > MaxPenalty[PenaltyW-1:0] ? MaxPenalty[PenaltyW-1:0] : lowered;
  wire [PenaltyW-1:0] halvings = strategy != Rwm ? {PenaltyW{1'b0}} : phase_q == Normalize ? bounded : penalty;
  wire [TotalW-1:0] weight = {{TotalW - 1{1'b0}}, is_drawn_q} << MaxPenalty >> halvings_q;

  // Ones from the total's highest bit down, so that at least half of all draws are accepted.
  wire [TotalW-1:0] span;
  genvar b;
  generate
    for (b = 0; b < TotalW; b = b + 1) begin : g_span
      assign span[b] = |(total_q >> b);
    end
  endgenerate

  wire [TotalW-1:0] drawn = strategy == Greedy ? {TotalW{1'b0}} : random[31-:TotalW] & span;
  wire is_accepted = drawn < total_q;
  wire is_found = total_q < weight;
  wire advances = phase_q == Idle ? score : phase_q == Draw ? is_accepted : phase_q == Find ? !is_found : phase_q != Sum;
  wire unused_random = &{1'b0, random};

  always @(posedge clk) begin
    index_q <= advances && !is_last ? index_q + 1'b1 : {MoveW{1'b0}};
    weighed_q <= index_q;
    halvings_q <= halvings;
    is_drawn_q <= is_drawn && phase_q != Penalize;
    shown_q <= penalties[shown];
    if (phase_q == Idle && score || phase_q == Penalize || phase_q == Normalize)
      penalties[index_q] <= phase_q == Normalize ? bounded : raised;
    case (phase_q)
      Idle:
      if (score) begin
        losses_q <= losses;
        has_passing_q <= is_usable && !is_penalized;
        least_q <= is_usable ? raised : {PenaltyW{1'b1}};
        total_q <= {TotalW{1'b0}};
        phase_q <= Penalize;
      end
      Penalize: begin
        if (is_usable && !has_lost) has_passing_q <= 1'b1;
        if (is_usable && raised < least_q) least_q <= raised;
        if (is_last) phase_q <= Normalize;
      end
      Normalize: begin
        total_q <= total_q + weight;
        if (is_last) phase_q <= Sum;
      end
      Sum: begin
        total_q <= total_q + weight;
        phase_q <= Draw;
      end
      Draw:
      if (is_accepted) begin
        total_q <= drawn;
        phase_q <= Find;
      end
      default:
      if (is_found) begin
        move_q  <= weighed_q;
        phase_q <= Idle;
      end else begin
        total_q <= total_q - weight;
      end
    endcase
  end

  assign busy = phase_q != Idle;
  assign move = move_q;
  assign shown_penalty = {{8 - PenaltyW{1'b0}}, shown_q};
endmodule
