// An adaptive controller with two sensors, after Schaefer and Poetzsch-Heffter's paper on environment constraints.
//
// Sensor A needs light. In the dark, sensor B takes over, but its values need a cycle of preprocessing.
module adaptive #(
    parameter int WIDTH = 8,
    // With 0, preprocessing starts only once the output stage has said that it lost sensor A, which is a cycle late.
    parameter int DIRECT = 1
) (
    input logic clk,
    input logic rst,

    // Whether each sensor is available, and what it measures.
    input logic             in_a,
    input logic             in_b,
    input logic [WIDTH-1:0] value_a,
    input logic [WIDTH-1:0] value_b,

    output logic             out_valid,
    output logic [WIDTH-1:0] out_value
);
  logic uses_a, has_processed;
  logic [WIDTH-1:0] processed;

  adaptive_output #(.WIDTH(WIDTH)) u_m1 (
      .clk,
      .rst,
      .in_a,
      .value_a,
      .has_processed,
      .processed,
      .uses_a,
      .out_valid,
      .out_value
  );

  adaptive_preprocess #(.WIDTH(WIDTH)) u_m2 (
      .clk,
      .rst,
      .in_a(DIRECT != 0 ? in_a : uses_a),
      .in_b,
      .value_b,
      .has_processed,
      .processed
  );
endmodule
