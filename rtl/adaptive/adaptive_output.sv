// The paper's first module: computes the output from the best source that there is.
module adaptive_output #(
    parameter int WIDTH = 8
) (
    input logic clk,
    input logic rst,

    input logic             in_a,
    input logic [WIDTH-1:0] value_a,
    input logic             has_processed,
    input logic [WIDTH-1:0] processed,

    // The last cycle's configuration was sensor A's.
    output logic             uses_a,
    output logic             out_valid,
    output logic [WIDTH-1:0] out_value
);
  typedef enum logic [1:0] {
    SENSOR_A,
    SENSOR_B,
    OFF
  } conf_e;

  logic guard_a, guard_b, guard_off;
  conf_e conf;

  assign guard_a   = in_a;
  assign guard_b   = !in_a && has_processed;
  assign guard_off = !in_a && !has_processed;

  always_comb begin
    if (guard_off) conf = OFF;
    else if (guard_b) conf = SENSOR_B;
    else conf = SENSOR_A;
  end

  always_ff @(posedge clk) begin
    uses_a    <= rst || guard_a;
    out_valid <= !rst && conf != OFF;
    if (conf == SENSOR_A) out_value <= value_a;
    else if (conf == SENSOR_B) out_value <= processed;
  end
endmodule
