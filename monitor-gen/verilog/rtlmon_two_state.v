// Monitors are two-state. In a four-state simulator this reads X and Z as 0; elsewhere it is a wire.
module rtlmon_two_state #(
    parameter integer WIDTH = 1
) (
    input  wire [WIDTH-1:0] d,
    output wire [WIDTH-1:0] q
);
`ifdef SYNTHESIS
  assign q = d;
`elsif VERILATOR
  assign q = d;
`else
  function [WIDTH-1:0] known(input [WIDTH-1:0] bits);
    integer i;
    for (i = 0; i < WIDTH; i = i + 1) known[i] = bits[i] === 1'b1;
  endfunction
  assign q = known(d);
`endif
endmodule
