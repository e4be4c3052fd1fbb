// Prints what a UART sends once `listens` is high, up to the end of the first whole line.
module uart_listener #(
    parameter int CYCLES_PER_BIT = 12
) (
    input  logic clk,
    input  logic tx,
    input  logic listens,
    output logic is_heard
);
  logic [7:0] character;
  int lines = 0;

  // The second line to end began after the listening did.
  assign is_heard = lines == 2;

  initial
    forever begin
      do @(posedge clk); while (tx);
      repeat (CYCLES_PER_BIT / 2) @(posedge clk);
      repeat (8) begin
        repeat (CYCLES_PER_BIT) @(posedge clk);
        character = {tx, character[7:1]};
      end
      repeat (CYCLES_PER_BIT) @(posedge clk);
      if (listens) $write("%c", character);
      if (character == "\n" && listens) lines++;
    end
endmodule
