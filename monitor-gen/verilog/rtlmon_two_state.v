// Gives a monitor the sampled value of a signal, with X and Z as 0. In hardware it is a wire.
module rtlmon_two_state #(
    parameter integer WIDTH = 1
) (
    input  wire [WIDTH-1:0] d,
    output wire [WIDTH-1:0] q
);
`ifdef __ICARUS__
  `define RTLMON_HAS_EVENTS
`elsif SYNTHESIS
`elsif VERILATOR
`else
  `define RTLMON_HAS_EVENTS
`endif

`ifdef RTLMON_HAS_EVENTS
  `undef RTLMON_HAS_EVENTS
  // A change waits for so many rounds of nonblocking assignments. By then every clock of its time step has ticked,
  // also one that comes through dividers, and has seen the value from before that step.
  localparam integer ROUNDS = 24;

  reg [WIDTH-1:0] seen;
  reg round = 1'b0;

  always begin
    seen = d;
    wait (d !== seen);
    repeat (ROUNDS) begin
      round <= !round;
      @(round);
    end
  end

  function [WIDTH-1:0] known(input [WIDTH-1:0] bits);
    integer i;
    for (i = 0; i < WIDTH; i = i + 1) known[i] = bits[i] === 1'b1;
  endfunction
  assign q = known(seen);
`else
  assign q = d;
`endif
endmodule
