module counter (input clk, rst, up, output reg [3:0] count);
  always @(posedge clk) if (rst) count <= 0; else if (up) count <= count == 9 ? 0 : count + 1;
  bounded: assert property (@(posedge clk) count < 10);
endmodule
