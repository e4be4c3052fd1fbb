// The robot controller's deadlines and interrupt latencies, bound into it.
module robot_props (
    input logic clk,
    input logic rst,
    input logic bumper,
    input logic radio,
    input logic [4:0] released,
    input logic is_locked,
    input logic brake,
    input logic command,
    input logic pwm,
    input logic sample,
    input logic path
);
  default clocking @(posedge clk);
  endclocking
  default disable iff (rst);

  bumper_is_rare: assume property (bumper |=> !bumper [* 23]);
  radio_is_rare: assume property (radio |=> !radio [* 15]);

  bumper_latency: assert property (bumper |-> ##3 brake);
  radio_latency: assert property (radio |-> ##[4:12] command);
  motor_deadline: assert property (released[2] |-> ##[2:11] pwm);
  sensor_deadline: assert property (released[3] |-> ##[5:23] sample);
  planner_deadline: assert property (released[4] |-> ##[12:47] path);

  motor_waits: cover property (released[2] && is_locked);
  radio_is_masked: cover property (radio && is_locked);
endmodule

bind robot robot_props u_props (.*);
