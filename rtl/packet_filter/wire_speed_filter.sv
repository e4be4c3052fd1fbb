// Impl at wire speed, with the slower Spec judging those packets that it has time for.
//
// Impl never waits for Spec. A packet that arrives while Spec is free goes into a buffer, which Spec reads at its own
// pace. The others are counted as skipped.
module wire_speed_filter #(
    parameter int ALPHABET = 256,
    parameter int LEN = 1024,
    parameter int GEN_W = $clog2(ALPHABET),
    parameter int BUG = 0,
    localparam int SymbolW = $clog2(ALPHABET),
    localparam int CountW = $clog2(LEN + 1),
    localparam int ShiftW = $clog2(CountW + 1)
) (
    input logic clk,
    input logic rst,

    // Sets the threshold of a symbol to LEN >> thr_shift. Accepted only between packets, once Spec has caught up.
    input  logic               thr_valid,
    output logic               thr_ready,
    input  logic [SymbolW-1:0] thr_symbol,
    input  logic [ ShiftW-1:0] thr_shift,

    input  logic               in_valid,
    output logic               in_ready,
    input  logic [SymbolW-1:0] in_data,

    // One pulse for each packet, two cycles after its last symbol.
    output logic verdict_valid,
    output logic verdict_drop,
    // Spec judged an earlier packet otherwise.
    output logic mismatch,
    // The packets that Spec had no time for. It stops at its largest value.
    output logic [15:0] skipped
);
  localparam int AddressW = $clog2(LEN);

  logic impl_ready, impl_between, spec_ready, spec_between, spec_valid, spec_drop;
  logic thr_write, take, begins, stores, fetches, has_verdict;

  logic [SymbolW-1:0] buffer[LEN];
  logic [SymbolW-1:0] fetched_q;
  logic [CountW-1:0] stored_q, sent_q;
  logic is_judging_q, is_fetched_q, awaits_verdict_q, drop_q;

  assign thr_ready = impl_between && spec_between && !is_judging_q;
  assign thr_write = thr_valid && thr_ready;
  assign in_ready = impl_ready && !thr_write;
  assign take = in_valid && in_ready;

  // The first symbol of a packet that Spec will judge, and Impl's verdict on that packet.
  assign begins = take && impl_between && !is_judging_q;
  assign has_verdict = verdict_valid && awaits_verdict_q && stored_q == LEN[CountW-1:0];

  assign stores = begins || take && is_judging_q && stored_q != LEN[CountW-1:0];
  assign fetches = sent_q != stored_q && (!is_fetched_q || spec_ready);
  assign mismatch = spec_valid && spec_drop != drop_q;

  always_ff @(posedge clk) begin
    if (stores) buffer[stored_q[AddressW-1:0]] <= in_data;
    if (fetches) fetched_q <= buffer[sent_q[AddressW-1:0]];
    if (has_verdict) drop_q <= verdict_drop;
  end

  always_ff @(posedge clk) begin
    if (rst || spec_valid) begin
      {is_judging_q, is_fetched_q, awaits_verdict_q} <= '0;
      {stored_q, sent_q} <= '0;
    end else begin
      is_judging_q <= is_judging_q || begins;
      is_fetched_q <= fetches || is_fetched_q && !spec_ready;
      awaits_verdict_q <= begins || awaits_verdict_q && !has_verdict;
      if (stores) stored_q <= stored_q + 1'b1;
      if (fetches) sent_q <= sent_q + 1'b1;
    end
  end

  always_ff @(posedge clk) begin
    if (rst) skipped <= '0;
    else if (take && impl_between && is_judging_q && skipped != '1) skipped <= skipped + 1'b1;
  end

  filter_impl #(
      .ALPHABET(ALPHABET),
      .LEN(LEN),
      .GEN_W(GEN_W),
      .BUG(BUG)
  ) u_impl (
      .clk,
      .rst,
      .thr_valid(thr_write),
      .thr_ready(impl_between),
      .thr_symbol,
      .thr_shift,
      .in_valid(take),
      .in_ready(impl_ready),
      .in_data,
      .verdict_valid,
      .verdict_drop
  );

  filter_spec #(
      .ALPHABET(ALPHABET),
      .LEN(LEN)
  ) u_spec (
      .clk,
      .rst,
      .thr_valid(thr_write),
      .thr_ready(spec_between),
      .thr_symbol,
      .thr_shift,
      .in_valid(is_fetched_q),
      .in_ready(spec_ready),
      .in_data(fetched_q),
      .verdict_valid(spec_valid),
      .verdict_drop(spec_drop)
  );

  same_verdict: assert property (@(posedge clk) disable iff (rst) spec_valid |-> drop_q == spec_drop)
    else $error("Spec says drop=%0d, but Impl said drop=%0d", spec_drop, drop_q);
endmodule
