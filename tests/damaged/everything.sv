// As many constructs as fit in a page, for random damage to work on.
`timescale 1ns / 1ps
`define CHECK(name, p, rst = !rst_n) name``_a: assert property (@(posedge clk) disable iff (rst) (p)) else $error(`"name %0d`", v);
`define W 4
package types;
  typedef enum logic [1:0] {IDLE, RUN = 2'd2, DONE} state_e;
  typedef struct packed {logic [`W-1:0] tag; state_e state;} item_t;
  localparam int Table[3] = '{1, 2, 3};
  function automatic int ones(input logic [7:0] x);
    ones = 0;
    for (int i = 0; i < 8; i++) if (x[i]) ones += Table[i%3];
  endfunction
endpackage
interface link #(parameter type T = logic) (input logic clk);
  T data;
  logic valid, ready;
  modport source(output data, valid, input ready);
  held: assume property (@(posedge clk) valid && !ready |=> $stable(data));
endinterface
module leaf #(parameter int N = 2, parameter real R = 1.5) (input logic clk, input logic [N-1:0] x);
  default clocking cb @(negedge clk iff x[0]); endclocking
  sequence twice(a, int n = 2); a [* n] ##[0:1] !a; endsequence
  cover property (twice(x[N-1]) within x[0] [-> 2]);
  initial assert (N <= $clog2(int'(R * 8)) + 2);
endmodule
module top import types::*; (input logic clk, rst_n, a, b, input logic signed [7:0] v, input item_t item);
  logic [3:0] memory[2][0:3];
  link #(.T(item_t)) bus (.clk);
  property echo(go); logic [7:0] kept; (go, kept = v) |=> ##[1:3] v == kept + 8'sd1; endproperty
  `CHECK(first, a |-> first_match(b [= 1:2] ##1 item.state inside {IDLE, [RUN:DONE]}) or nexttime[2] always[0:2] b)
  `CHECK(second, echo($rose(a)), 1'b0)
  `CHECK(third, if (a) b s_until ones(v) > 3 else (a ##1 b) intersect (b throughout a [+]))
`ifdef NEVER
  `include "absent.svh"
`else
  for (genvar i = 1; i < 3; i++) begin : lane
    leaf #(i + 1) u (.clk, .x({i + 1{a}} ^ v[i+:2]));
  end
`endif
  always_ff @(posedge clk)
    casez (v[1:0])
      2'b1?: foreach (memory[j]) assert (memory[j][v[1:0]] != {<<{item.tag}} && $past(v, 2, a) >>> 1 != -3);
      default: assert ($onehot0(lane[1].u.x) || $countones(v) % 3 < $bits(item));
    endcase
endmodule
bind top leaf #(.N(1)) extra (.clk, .x(b));
