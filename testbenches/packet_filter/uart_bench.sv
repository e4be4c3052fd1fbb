// Drives the filter from its pins alone, and prints what its UART sends. It suits the RTL and the netlist alike.
//
// Symbol 2 may appear LEN / 4 times in a packet. The one packet that is sent has it once more than that.
module uart_bench #(
    parameter int ALPHABET = 256,
    parameter int LEN = 1024,
    parameter int CYCLES_PER_BIT = 12
);
  localparam int SymbolW = $clog2(ALPHABET);
  localparam int ShiftW = $clog2($clog2(LEN + 1) + 1);

  logic clk = 1'b0, in_ready, tx, verdict_valid, is_heard, has_verdict = 1'b0;
  int cycle = 0, sent = 0;
  logic [3:0] unused;

  wire in_valid = cycle > 4 && sent < LEN;

  // The netlist has only the ports that have a pin.
  // verilator lint_off PINMISSING
  packet_filter dut (
      .clk,
      .rst(cycle < 4),
      .thr_valid(cycle == 4),
      .thr_symbol(SymbolW'(2)),
      .thr_shift(ShiftW'(2)),
      .in_valid,
      .in_ready,
      .in_data(SymbolW'(sent > LEN / 4 ? 1 : 2)),
      .verdict_valid,
      .thr_ready(unused[0]),
      .verdict_drop(unused[1]),
      .mismatch(unused[2]),
      .rtlmon_trigger(unused[3]),
      .rtlmon_uart_tx(tx)
  );
  // verilator lint_on PINMISSING

  uart_listener #(.CYCLES_PER_BIT(CYCLES_PER_BIT)) u_listener (.clk, .tx, .listens(has_verdict), .is_heard);

  initial forever #5 clk = !clk;

  always @(posedge clk) begin
    cycle <= cycle + 1;
    if (in_valid && in_ready) sent <= sent + 1;
    if (verdict_valid) has_verdict <= 1'b1;
    if (is_heard) $finish;
  end
endmodule
