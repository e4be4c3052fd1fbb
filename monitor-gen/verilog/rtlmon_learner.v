// Chooses a repair move by Randomized Weighted Majority.
//
// Pulse `score` with a bit in `losses` for each move that failed a round. While `busy` is high the weights are updated
// and a new `move` is drawn from the moves that passed, or from all if none did.
//
// A weight is a power of two, kept as a penalty: 1 << (MAX_PENALTY - penalty). The smallest penalty is subtracted from
// all after each round, so the weights never die out. The draw rejects numbers past the total, so it has no bias.
module rtlmon_learner #(
    parameter integer MOVES = 2,
    parameter integer MOVE_W = 1,
    // 0: RWM. 1: uniform, with equal weights. 2: greedy, the first move that passed.
    parameter integer STRATEGY = 0,
    // A loss multiplies a weight by 1/2 to this power.
    parameter integer BETA_SHIFT = 1
) (
    input  wire              clk,
    input  wire              score,
    input  wire [ MOVES-1:0] losses,
    // Mixed into the random source with each score.
    input  wire [      31:0] entropy,
    // Puts `trial` in force in the place of `move`, to replay a round.
    input  wire              try_move,
    input  wire [MOVE_W-1:0] trial,
    output wire              busy,
    output wire [MOVE_W-1:0] move,
    output wire [MOVE_W-1:0] in_force
);
  localparam integer MaxPenalty = MOVE_W + 8;
  localparam integer PenaltyW = $clog2(MaxPenalty + BETA_SHIFT + 1);
  localparam integer TotalW = MaxPenalty + MOVE_W + 1;
  localparam integer LastMove = MOVES - 1;
  localparam [2:0] Idle = 3'd0, Penalize = 3'd1, Normalize = 3'd2, Draw = 3'd3, Find = 3'd4;

  wire scoring, trying;
  wire [31:0] random;
  rtlmon_two_state #(2) u_controls (.d({score, try_move}), .q({scoring, trying}));
  rtlmon_random u_random (.clock(clk), .mix(scoring), .entropy(entropy), .value(random));

  reg [2:0] phase_q = Idle;
  reg [MOVE_W-1:0] index_q = {MOVE_W{1'b0}};
  reg [MOVE_W-1:0] move_q = {MOVE_W{1'b0}};
  reg [MOVES-1:0] losses_q = {MOVES{1'b0}};
  reg [PenaltyW-1:0] least_q = {PenaltyW{1'b0}};
  reg [TotalW-1:0] total_q = {TotalW{1'b0}};
  reg [PenaltyW-1:0] penalties[0:MOVES-1];

  integer i;
  initial for (i = 0; i < MOVES; i = i + 1) penalties[i] = {PenaltyW{1'b0}};

  wire is_last = index_q == LastMove[MOVE_W-1:0];
  wire has_lost = losses_q[index_q];
  wire [PenaltyW-1:0] penalty = penalties[index_q];
  wire [PenaltyW-1:0] raised = has_lost && STRATEGY == 0 ? penalty + BETA_SHIFT[PenaltyW-1:0] : penalty;
  wire [PenaltyW-1:0] lowered = penalty - least_q;
  wire [PenaltyW-1:0] bounded = lowered > MaxPenalty[PenaltyW-1:0] ? MaxPenalty[PenaltyW-1:0] : lowered;
  wire [PenaltyW-1:0] exponent = MaxPenalty[PenaltyW-1:0] - (phase_q == Normalize ? bounded : penalty);
  wire [TotalW-1:0] weight = {{TotalW - 1{1'b0}}, !has_lost || &losses_q} << exponent;

  // Ones from the total's highest bit down, so that at least half of all draws are accepted.
  wire [TotalW-1:0] span;
  genvar b;
  generate
    for (b = 0; b < TotalW; b = b + 1) begin : g_span
      assign span[b] = |(total_q >> b);
    end
  endgenerate

  wire [TotalW-1:0] drawn = STRATEGY == 2 ? {TotalW{1'b0}} : random[31-:TotalW] & span;
  wire unused_random = &{1'b0, random};

  always @(posedge clk) begin
    index_q <= is_last || phase_q == Idle || phase_q == Draw ? {MOVE_W{1'b0}} : index_q + 1'b1;
    case (phase_q)
      Idle:
      if (scoring) begin
        losses_q <= losses;
        least_q  <= {PenaltyW{1'b1}};
        total_q  <= {TotalW{1'b0}};
        phase_q  <= Penalize;
      end
      Penalize: begin
        penalties[index_q] <= raised;
        if (raised < least_q) least_q <= raised;
        if (is_last) phase_q <= Normalize;
      end
      Normalize: begin
        penalties[index_q] <= bounded;
        total_q <= total_q + weight;
        if (is_last) phase_q <= Draw;
      end
      Draw:
      if (drawn < total_q) begin
        total_q <= drawn;
        phase_q <= Find;
      end
      default:
      if (total_q < weight) begin
        move_q  <= index_q;
        phase_q <= Idle;
      end else begin
        total_q <= total_q - weight;
      end
    endcase
  end

  assign busy = phase_q != Idle;
  assign move = move_q;
  assign in_force = trying ? trial : move_q;
endmodule
