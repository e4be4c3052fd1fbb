// Writes the waveform that `check` and `events` are timed on.
module driver #(
    parameter int TIMERS = 1,
    parameter bit BUG = 0,
    parameter int CYCLES = 20000
);
  logic clk = 1'b0, start = 1'b0;
  logic [2:0] unused;
  int cycle = 0;

  timers #(.TIMERS(TIMERS), .BUG(BUG)) dut (
      .clk, .rst(cycle < 4), .start, .any_done(unused[0]), .all_idle(unused[1]), .parity(unused[2])
  );

  initial begin
    $dumpfile("dump.vcd");
    $dumpvars(0, dut);
    forever #5 clk = !clk;
  end

  always @(posedge clk) begin
    cycle <= cycle + 1;
    start <= $urandom % 4 == 0;
    if (cycle == CYCLES) $finish;
  end
endmodule
