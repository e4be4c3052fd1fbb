// Sends packets to the wire-speed filter through its pins, and counts those that it misjudges. It suits the RTL and the
// netlist alike, and ends by printing one line from the status block's UART.
//
// Symbol 2 may appear LEN / 4 times in a packet. Each packet has it once less, just as often, or once more.
module wire_speed_bench #(
    parameter int ALPHABET = 256,
    parameter int LEN = 1024,
    parameter int PACKETS = 600,
    parameter int CYCLES_PER_BIT = 12
);
  localparam int SymbolW = $clog2(ALPHABET);
  localparam int ShiftW = $clog2($clog2(LEN + 1) + 1);
  localparam int Limit = LEN / 4;

  logic clk = 1'b0, in_ready, verdict_valid, verdict_drop, tx, is_heard;
  logic [15:0] skipped;
  logic [1:0] unused;
  logic [31:0] random = 32'd1;
  int cycle = 0, position = 0, sent = 0, judged = 0, misjudged = 0, last_misjudged = -1, stalls = 0;
  logic [31:0] repeats[PACKETS];

  wire in_valid = cycle > 4 && sent < PACKETS;

  // The netlist has only the ports that have a pin.
  // verilator lint_off PINMISSING
  wire_speed_filter dut (
      .clk,
      .rst(cycle < 4),
      .thr_valid(cycle == 4),
      .thr_symbol(SymbolW'(2)),
      .thr_shift(ShiftW'(2)),
      .in_valid,
      .in_ready,
      .in_data(SymbolW'(position < repeats[sent%PACKETS] ? 2 : position % 2)),
      .verdict_valid,
      .verdict_drop,
      .skipped,
      .thr_ready(unused[0]),
      .mismatch(unused[1]),
      .rtlmon_uart_tx(tx)
  );
  // verilator lint_on PINMISSING

  uart_listener #(.CYCLES_PER_BIT(CYCLES_PER_BIT)) u_listener (.clk, .tx, .listens(judged == PACKETS), .is_heard);

  initial begin
    for (int packet = 0; packet < PACKETS; packet++) begin
      random = random * 32'd1664525 + 32'd1013904223;
      repeats[packet] = Limit - 1 + (random >> 16) % 3;
    end
    forever #5 clk = !clk;
  end

  always @(posedge clk) begin
    cycle <= cycle + 1;
    if (in_valid && in_ready) begin
      position <= (position + 1) % LEN;
      if (position == LEN - 1) sent <= sent + 1;
    end
    if (in_valid && !in_ready) stalls <= stalls + 1;
    if (verdict_valid && cycle > 4) begin
      judged <= judged + 1;
      if (verdict_drop !== repeats[judged] > Limit) begin
        misjudged <= misjudged + 1;
        last_misjudged <= judged;
      end
    end
    if (is_heard) begin
      $display("packets %0d stalls %0d skipped %0d misjudged %0d last %0d", judged, stalls, skipped, misjudged, last_misjudged);
      $finish;
    end
  end
endmodule
