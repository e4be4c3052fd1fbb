// Sends the status words again and again as lines of text: each word in hexadecimal, then `=` and their sum.
module rtlmon_status_uart #(
    parameter integer WORDS = 8,
    parameter integer ADDRESS_W = 4,
    parameter integer CYCLES_PER_BIT = 104
) (
    input  wire                 clk,
    output wire                 tx,
    output wire                 reading,
    output wire [ADDRESS_W-1:0] address,
    input  wire                 done,
    input  wire [         31:0] data
);
  localparam integer LastCount = CYCLES_PER_BIT - 1, LastWord = WORDS - 1;

  reg sending_q = 1'b0;
  // A word joins the sum a cycle after it is read, which keeps the adder off the path from the address.
  reg is_new_q = 1'b0;
  reg [ADDRESS_W-1:0] address_q = {ADDRESS_W{1'b0}};
  reg [31:0] word_q = 32'd0, sum_q = 32'd0;
  // Eight digits, then the character after them.
  reg [3:0] position_q = 4'd0;

  wire ready;
  wire is_sum = address_q == WORDS[ADDRESS_W-1:0];
  wire [7:0] digit = {4'd0, word_q[31:28]} + (word_q[31:28] < 4'd10 ? "0" : "a" - 8'd10);
  wire [7:0] separator = is_sum ? 8'h0a : address_q == LastWord[ADDRESS_W-1:0] ? "=" : " ";

  always @(posedge clk) begin
    is_new_q <= done;
    if (is_new_q) sum_q <= is_sum ? 32'd0 : sum_q + word_q;
    if (done) begin
      sending_q <= 1'b1;
      word_q <= is_sum ? sum_q : data;
    end else if (sending_q && ready) begin
      word_q <= word_q << 4;
      position_q <= position_q[3] ? 4'd0 : position_q + 1'b1;
      sending_q <= !position_q[3];
      if (position_q[3]) address_q <= is_sum ? {ADDRESS_W{1'b0}} : address_q + 1'b1;
    end
  end

  rtlmon_uart u_transmitter (
      .clock(clk),
      .last_count(LastCount[15:0]),
      .data(position_q[3] ? separator : digit),
      .valid(sending_q),
      .ready(ready),
      .line(tx)
  );

  assign {reading, address} = {!sending_q, address_q};
endmodule
