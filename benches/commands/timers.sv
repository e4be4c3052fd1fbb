// Timers that differ in length and mark, with three assertions and a cover each. With BUG, each ends a cycle late.
module timers #(
    parameter int TIMERS = 1,
    parameter bit BUG = 0
) (
    input logic clk,
    input logic rst,
    input logic start,
    output logic any_done,
    output logic all_idle,
    output logic parity
);
  logic [TIMERS-1:0] done, idle, marked;

  for (genvar i = 0; i < TIMERS; i++) begin : g_timer
    timer #(.LENGTH(3 + i % 5), .STEP(12'(2 * i + 1)), .BUG(BUG)) u_timer (
        .clk, .rst, .start, .done(done[i]), .idle(idle[i]), .marked(marked[i])
    );
  end

  assign any_done = |done;
  assign all_idle = &idle;
  assign parity = ^marked;
endmodule
