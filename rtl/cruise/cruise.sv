// A cruise control with the car that it drives, after Drusinsky and Havelund's example.
//
// While it is engaged, it pushes the speed back towards the target against the slope of the road.
module cruise #(
    // How far the speed may stray before the controller reacts. From 3 up, that can be more than 5%.
    parameter int DEAD_BAND = 0
) (
    input logic clk,
    input logic rst,

    // The driver's buttons. `change` takes a new target, which `faster` says the direction of.
    input logic engage,
    input logic change,
    input logic off,
    input logic faster,

    input logic uphill,
    input logic downhill,

    // Cruise control takes over on this cycle.
    output logic       starts,
    output logic       engaged_q,
    output logic [7:0] speed_q
);
  localparam logic [7:0] Slowest = 8'd60, Fastest = 8'd180;

  logic [7:0] target_q, speed_d;
  logic speeds_up, slows_down;

  assign starts = engage && !engaged_q && !change && !off;

  always_comb begin
    speeds_up  = downhill && !uphill;
    slows_down = uphill && !downhill;
    if (engaged_q && speed_q > target_q + DEAD_BAND[7:0]) {speeds_up, slows_down} = 2'b01;
    if (engaged_q && speed_q + DEAD_BAND[7:0] < target_q) {speeds_up, slows_down} = 2'b10;
    speed_d = speed_q;
    if (speeds_up && speed_q < Fastest) speed_d = speed_q + 1'b1;
    if (slows_down && speed_q > Slowest) speed_d = speed_q - 1'b1;
  end

  always_ff @(posedge clk) begin
    if (rst) begin
      engaged_q <= 1'b0;
      speed_q   <= Slowest;
      target_q  <= Slowest;
    end else begin
      engaged_q <= starts || engaged_q && !off;
      speed_q   <= speed_d;
      if (starts) target_q <= speed_q;
      else if (change) target_q <= faster ? speed_q + 1'b1 : speed_q - 1'b1;
    end
  end
endmodule
