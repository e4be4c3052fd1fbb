module timer #(
    parameter int LENGTH = 3,
    parameter logic [11:0] STEP = 1,
    parameter bit BUG = 0
) (
    input logic clk,
    input logic rst,
    input logic start,
    output logic done,
    output logic idle,
    output logic marked
);
  localparam logic [3:0] Length = 4'(LENGTH);

  logic [3:0] left_q;
  logic [11:0] mark_q;

  always_ff @(posedge clk) begin
    if (rst) left_q <= '0;
    else if (start && idle) left_q <= Length + 4'(BUG);
    else if (!idle) left_q <= left_q - 1'b1;
    mark_q <= rst || idle ? '0 : mark_q + STEP;
  end

  assign idle = left_q == 0;
  assign done = left_q == 1;
  assign marked = ^mark_q;

`ifndef VERILATOR
  on_time: assert property (@(posedge clk) disable iff (rst) start && idle |-> ##LENGTH done);
  in_range: assert property (@(posedge clk) disable iff (rst) left_q <= Length);
  rests: assert property (@(posedge clk) disable iff (rst) done |=> idle ##1 mark_q == 0);
  again: cover property (@(posedge clk) disable iff (rst) done ##1 start);
`endif
endmodule
