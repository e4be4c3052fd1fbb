// What makes `same_verdict` inductive, for any alphabet whose size is a power of two.
//
// Each lemma about the tables speaks of one symbol, `k`. That is a symbolic constant, so one proof stands for them all.
module filter_lemmas #(
    parameter int ALPHABET = 256,
    parameter int LEN = 1024,
    localparam int SymbolW = $clog2(ALPHABET),
    localparam int CountW = $clog2(LEN + 1)
) (
    input logic clk,
    input logic rst
);
  (* anyconst *) logic [SymbolW-1:0] k;

  default clocking @(posedge clk);
  endclocking

  // Both filters take the same symbols, and have the same thresholds.
  same_intake: assert property (disable iff (rst)
    u_spec.u_intake.position_q == u_impl.u_intake.position_q && u_spec.valid_q == u_impl.valid_q
    && (!u_spec.valid_q || u_spec.last_q == u_impl.last_q && u_spec.symbol_q == u_impl.symbol_q));
  same_shift: assert property (u_spec.u_limits.shifts[k] == u_impl.u_limits.shifts[k]);

  // Spec starts to clear on the cycle on which Impl scrubs, and a packet's last symbol is counted then.
  scrub_starts_clearing: assert property (disable iff (rst)
    !u_impl.in_ready |-> !u_spec.in_ready && u_spec.clear_q == '0);
  no_count_while_clearing: assert property (disable iff (rst) u_spec.valid_q |-> u_spec.in_ready == u_impl.in_ready);

  // No count is older than the last scrub of its entry, so a generation never comes round to one.
  let age(generation) = SymbolW'(generation - k - 1'b1);
  scrub_keeps_step: assert property (u_impl.scrub_q == u_impl.generation_q);
  count_is_recent: assert property (u_impl.counts[k] == '0 || age(u_impl.generations[k]) <= age(u_impl.generation_q));

  // A stale count stands for 0.
  let impl_count = u_impl.generations[k] == u_impl.generation_q ? u_impl.counts[k] : CountW'(0);
  cleared: assert property (disable iff (rst)
    !u_spec.in_ready && u_impl.in_ready |-> impl_count == '0 && (k >= u_spec.clear_q || u_spec.counts[k] == '0));
  same_count: assert property (disable iff (rst) u_spec.in_ready || u_spec.valid_q |-> u_spec.counts[k] == impl_count);

  same_excess: assert property (disable iff (rst) u_spec.u_limits.over_q == u_impl.u_limits.over_q);
endmodule

bind packet_filter filter_lemmas #(.ALPHABET(ALPHABET), .LEN(LEN)) u_lemmas (.*);
