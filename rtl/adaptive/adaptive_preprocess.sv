// The paper's second module: while sensor A is out, it turns sensor B's values into A's range.
module adaptive_preprocess #(
    parameter int WIDTH = 8
) (
    input logic clk,
    input logic rst,

    input logic             in_a,
    input logic             in_b,
    input logic [WIDTH-1:0] value_b,

    output logic             has_processed,
    output logic [WIDTH-1:0] processed
);
  logic guard_proc, guard_off;

  assign guard_proc = !in_a && in_b;
  assign guard_off  = in_a || !in_b;

  always_ff @(posedge clk) begin
    has_processed <= !rst && !guard_off;
    if (guard_proc) processed <= value_b - (value_b >> 2);
  end
endmodule
