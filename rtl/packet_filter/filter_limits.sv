// The threshold table, and the verdict that follows from it.
//
// A packet is dropped if some symbol appears in it more than LEN >> shift times. Each count is compared as it is
// made, so no pass over the table is needed at the end.
module filter_limits #(
    parameter int ALPHABET = 256,
    parameter int LEN = 1024,
    localparam int SymbolW = $clog2(ALPHABET),
    localparam int CountW = $clog2(LEN + 1),
    localparam int ShiftW = $clog2(CountW + 1)
) (
    input logic clk,
    input logic rst,

    input logic               thr_write,
    input logic [SymbolW-1:0] thr_symbol,
    input logic [ ShiftW-1:0] thr_shift,

    // A symbol's count, with this occurrence included.
    input logic               count_valid,
    input logic               count_last,
    input logic [SymbolW-1:0] count_symbol,
    input logic [ CountW-1:0] count,

    output logic verdict_valid,
    output logic verdict_drop
);
  logic [ShiftW-1:0] shifts[ALPHABET];
  logic over_q, over_d;

  initial for (int i = 0; i < ALPHABET; i++) shifts[i] = '0;

  always_ff @(posedge clk) if (thr_write) shifts[thr_symbol] <= thr_shift;

  assign over_d = over_q || count > LEN[CountW-1:0] >> shifts[count_symbol];

  always_ff @(posedge clk) begin
    if (rst) begin
      over_q        <= 1'b0;
      verdict_valid <= 1'b0;
      verdict_drop  <= 1'b0;
    end else begin
      verdict_valid <= count_valid && count_last;
      if (count_valid) over_q <= over_d && !count_last;
      if (count_valid && count_last) verdict_drop <= over_d;
    end
  end
endmodule
