// Counts off the symbols of a packet, and holds each for a cycle while its table entries are read.
module filter_intake #(
    parameter int ALPHABET = 256,
    parameter int LEN = 1024,
    localparam int SymbolW = $clog2(ALPHABET)
) (
    input logic clk,
    input logic rst,

    input  logic               take,
    input  logic [SymbolW-1:0] symbol,
    // No symbol of the next packet has been taken.
    output logic               is_between,
    output logic               takes_last,

    output logic               valid_q,
    output logic               last_q,
    output logic [SymbolW-1:0] symbol_q
);
  localparam int PositionW = $clog2(LEN + 1);
  localparam int LastPosition = LEN - 1;

  logic [PositionW-1:0] position_q;

  assign is_between = position_q == '0;
  assign takes_last = take && position_q == LastPosition[PositionW-1:0];

  always_ff @(posedge clk) begin
    if (rst || takes_last) position_q <= '0;
    else if (take) position_q <= position_q + 1'b1;
    valid_q  <= take && !rst;
    last_q   <= takes_last;
    symbol_q <= symbol;
  end
endmodule
