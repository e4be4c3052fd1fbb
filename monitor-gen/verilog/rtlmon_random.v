module rtlmon_random (
    input  wire        clock,
    input  wire        mix,
    input  wire [31:0] entropy,
    output wire [31:0] value
);
  reg [31:0] state_q = 32'h9e3779b9;
  wire [31:0] mixed = mix && state_q != entropy ? state_q ^ entropy : state_q;
  wire [31:0] first = mixed ^ (mixed << 13);
  wire [31:0] second = first ^ (first >> 17);
  always @(posedge clock) state_q <= second ^ (second << 5);
  assign value = state_q;
endmodule
