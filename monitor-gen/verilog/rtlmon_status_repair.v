// The status of self-repair.
//
// Words from BASE on: the move in force, how many rounds have been scored, then each move's penalty. Bit 31 of each is 1.
module rtlmon_status_repair #(
    parameter integer MOVES = 2,
    parameter integer ADDRESS_W = 4,
    parameter integer BASE = 4
) (
    input  wire                     clk,
    input  wire [$clog2(MOVES)-1:0] move,
    input  wire [             15:0] scores,
    output wire [$clog2(MOVES)-1:0] asked,
    input  wire [              7:0] penalty,
    input  wire                     read_clk,
    input  wire                     reading,
    input  wire [    ADDRESS_W-1:0] address,
    output wire                     done,
    output wire [             31:0] data
);
  localparam integer MoveW = $clog2(MOVES);
  localparam integer Scores = BASE + 1, FirstPenalty = BASE + 2;

  assign asked = address[MoveW-1:0] - FirstPenalty[MoveW-1:0];
  wire [15:0] value = address == BASE[ADDRESS_W-1:0] ? {{16 - MoveW{1'b0}}, move} :
      address == Scores[ADDRESS_W-1:0] ? scores : {8'd0, penalty};

  rtlmon_status_crossing #(
      .ADDRESS_W(ADDRESS_W),
      .FIRST(BASE),
      .LAST(FirstPenalty + MOVES - 1)
  ) u_crossing (
      .clk(clk),
      .word({16'h8000, value}),
      .read_clk(read_clk),
      .reading(reading),
      .address(address),
      .done(done),
      .data(data)
  );
endmodule
