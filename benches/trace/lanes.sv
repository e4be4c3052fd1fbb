// A FIFO that is filled at random and drained by a request and its answer. A lane has 20 signals.
module lane #(
    parameter logic [31:0] SEED = 1
) (
    input logic clk,
    input logic rst
);
  localparam logic [1:0] IDLE = 0, ASK = 1, SEND = 2;

  logic [31:0] noise, address;
  logic [15:0] in_data, out_data;
  logic [3:0] write_at, read_at, level;
  logic [2:0] waited;
  logic [1:0] state;
  logic in_valid, in_ready, push, out_valid, out_ready, pop, req, ack, empty;

  assign in_ready = level != 8;
  assign empty = level == 0;
  assign push = in_valid && in_ready;
  assign req = state == ASK;
  assign out_valid = state == SEND;
  assign pop = out_valid && out_ready;

  always_ff @(posedge clk) begin
    if (rst) begin
      noise <= SEED * 32'h9e3779b9;
      {address, in_data, out_data, write_at, read_at, level, waited, state, in_valid, out_ready, ack} <= '0;
    end else begin
      noise <= noise * 32'd1664525 + 32'd1013904223;
      if (!in_valid || in_ready) in_valid <= noise[31:30] == 0;
      if (!in_valid || in_ready) in_data <= noise[31:30] == 0 ? noise[23:8] : in_data;
      out_ready <= noise[29:28] != 0;
      write_at <= write_at + 4'(push);
      read_at <= read_at + 4'(pop);
      level <= level + 4'(push) - 4'(pop);
      address <= pop ? address + 4 : address;
      waited <= req && !ack ? waited + 1 : 0;
      ack <= req && !ack && (noise[27] || waited == 5);
      if (state == IDLE && !empty) state <= ASK;
      if (state == ASK && ack) {state, out_data} <= {SEND, in_data ^ address[15:0]};
      if (pop) state <= IDLE;
    end
  end

`ifdef PROPERTIES
  default clocking @(posedge clk); endclocking
  default disable iff (rst);
  no_overflow: assert property (level <= 8);
  level_fits: assert property (level == 4'(write_at - read_at));
  input_holds: assert property (in_valid && !in_ready |=> in_valid && $stable(in_data));
  output_holds: assert property (out_valid && !out_ready |=> out_valid && $stable(out_data));
  answered: assert property ($rose(req) |-> ##[1:8] ack);
  request_holds: assert property ($rose(req) |-> req until_with ack);
  answer_is_short: assert property (ack |-> $past(req) ##1 !ack);
  address_moves: assert property (pop |=> address == $past(address) + 4);
  sent_in_time: assert property (state == ASK && ack |=> ##[0:100] pop);
  never_starves: assert property (!empty && state == IDLE |=> req);
`endif
endmodule

module lanes #(
    parameter int LANES  = 1,
    parameter int CYCLES = 1000
);
  logic clk = 0, rst = 1;

  for (genvar i = 0; i < LANES; i++) begin : g
    lane #(.SEED(i + 1)) u (.clk, .rst);
  end

  initial begin
    $dumpfile("lanes.vcd");
    $dumpvars;
    for (int cycle = 0; cycle < CYCLES; cycle++) begin
      #5 clk = 1;
      #5 clk = 0;
      rst = cycle < 2;
    end
    $finish;
  end
endmodule
