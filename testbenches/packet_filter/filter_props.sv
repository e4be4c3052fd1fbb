// The packet filter's properties, bound into its top.
module filter_props #(
    parameter int ALPHABET = 256
) (
    input logic clk,
    input logic rst,
    input logic thr_write,
    input logic in_valid,
    input logic in_ready,
    input logic [$clog2(ALPHABET)-1:0] in_data,
    input logic take,
    input logic takes_last,
    input logic spec_ready,
    input logic spec_valid,
    input logic spec_drop,
    input logic impl_ready,
    input logic impl_valid,
    input logic impl_drop
);
  default clocking @(posedge clk);
  endclocking
  default disable iff (rst);

  same_verdict: assert property (spec_valid |-> impl_drop == spec_drop)
    else $error("Spec says drop=%0d, but Impl says drop=%0d", spec_drop, impl_drop);
  same_timing: assert property (impl_valid == spec_valid);
  verdict_follows: assert property (takes_last |-> ##2 impl_valid);
  verdict_is_held: assert property (!impl_valid && !$past(rst) |-> $stable(impl_drop));

  // The handshake
  sender_holds: assume property (in_valid && !in_ready |=> in_valid && $stable(in_data));
  ready_holds: assert property (in_ready && !takes_last |=> in_ready || thr_write);
  thresholds_rest: assert property (take && !takes_last |=> !thr_write throughout takes_last [-> 1]);

  // Each round ends in the valid start state: both filters wait for a packet's first symbol.
  back_to_start: assert property (takes_last |-> ##[1:ALPHABET+1] spec_ready && impl_ready);
  spec_clears: assert property (takes_last |=> !spec_ready [* ALPHABET] ##1 spec_ready);
  impl_scrubs: assert property (takes_last |=> $fell(impl_ready) ##1 impl_ready);
  impl_waits: assert property ($rose(impl_ready) |-> impl_ready until takes_last);

  packet_dropped: cover property (spec_valid && spec_drop);
  packet_passed: cover property (spec_valid && !spec_drop);
  impl_stalled: cover property ((in_valid && impl_ready && !spec_ready) ##1 take);
  symbol_twice: cover property (take ##1 take && $stable(in_data));
endmodule

bind packet_filter filter_props #(.ALPHABET(ALPHABET)) u_props (
    .takes_last(u_spec.takes_last),
    .*
);
