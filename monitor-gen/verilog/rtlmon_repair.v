// Repair with no host: gives the learner its scores, and puts the move that it draws in force between two rounds.
//
// The scores come from a shadow's replays, from the sites' invariants, or else from a failure of the move in force.
module rtlmon_repair #(
    parameter integer MOVES = 2,
    parameter integer BETA_SHIFT = 1,
    parameter [8*MOVES-1:0] PENALTIES = 0,
    parameter integer FIRST_MOVE = 0,
    parameter integer STRATEGY = 0,
    parameter integer FROM_PASSING = 0,
    parameter integer HAS_SHADOW = 0
) (
    input  wire                     clk,
    input  wire                     resting,
    input  wire                     ends,
    input  wire                     fails,
    input  wire                     late,
    // The moves that would break an invariant on this cycle.
    input  wire [        MOVES-1:0] steered,
    // The shadow holds these until `busy` is low.
    input  wire                     replayed,
    input  wire [        MOVES-1:0] replay_losses,
    output wire                     busy,
    output wire [$clog2(MOVES)-1:0] move,
    // For the status block.
    input  wire [$clog2(MOVES)-1:0] shown,
    output wire [              7:0] penalty,
    output wire [             15:0] scores
);
  localparam integer MoveW = $clog2(MOVES);

  wire [MOVES-1:0] broken;
  rtlmon_two_state #(MOVES) u_known (.d(steered), .q(broken));

  reg [MoveW-1:0] move_q = FIRST_MOVE[MoveW-1:0];
  reg [MOVES-1:0] losses_q = {MOVES{1'b0}};
  reg score_q = 1'b0, has_scored_q = 1'b0;
  reg [15:0] scores_q = 16'd0;

  wire is_drawing;
  wire [MoveW-1:0] drawn;
  assign busy = score_q || is_drawing;

  // A round counts once, and not at all against a move that is already on its way out.
  wire is_steered = broken[move_q] && !resting;
  // A shadow cannot tell whether a round would have ended.
  wire is_mistake = (is_steered || (HAS_SHADOW != 0 ? late : fails)) && !has_scored_q && drawn == move_q;
  // A replay is no reason to leave a move that passes it, nor one that fails it as every other does.
  wire is_refuted = replayed && replay_losses[drawn] && !(&replay_losses);

  always @(posedge clk) begin
    score_q <= !busy && (is_refuted || is_mistake);
    losses_q <= is_refuted ? replay_losses : is_steered ? broken : {{MOVES - 1{1'b0}}, 1'b1} << move_q;
    has_scored_q <= !ends && (has_scored_q || is_mistake);
    if (score_q && !(&scores_q)) scores_q <= scores_q + 1'b1;
    if (ends && !busy) move_q <= drawn;
  end

  rtlmon_learner #(
      .MOVES(MOVES),
      .BETA_SHIFT(BETA_SHIFT),
      .PENALTIES(PENALTIES),
      .FIRST_MOVE(FIRST_MOVE)
  ) u_learner (
      .clk(clk),
      .strategy(STRATEGY[1:0]),
      .from_passing(FROM_PASSING != 0),
      .usable({MOVES{1'b1}}),
      .score(score_q),
      .losses(losses_q),
      // The source steps on every cycle, so the time of a failure decides the draw.
      .entropy(32'd0),
      .busy(is_drawing),
      .move(drawn),
      .shown(shown),
      .shown_penalty(penalty)
  );

  assign move = move_q;
  assign scores = scores_q;
endmodule
