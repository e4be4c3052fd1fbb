// A round-robin arbiter with an asynchronous reset.
module arbiter (
    input  logic       clk,
    input  logic       rst,
    input  logic [7:0] in,
    output logic [7:0] grant
);
  logic [7:0] waiting_q, served_q, later, chosen;

  assign later  = waiting_q & ~served_q;
  assign chosen = later != '0 ? later : waiting_q;
  assign grant  = chosen & -chosen;

  always_ff @(posedge clk or posedge rst) begin
    waiting_q <= rst ? '0 : (waiting_q | in) & ~grant;
    served_q  <= rst ? '0 : grant | (grant - 1'b1);
  end

  one_at_most :
  assert property (@(posedge clk) disable iff (rst) $onehot0(grant));
`ifndef VERILATOR
  fair :
  assert property (@(posedge clk) disable iff (rst) waiting_q[3] |-> ##[0:8] grant[3]);
`endif
endmodule
