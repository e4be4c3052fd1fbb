// The status block's first four words, and the joining of the clock domains' answers.
module rtlmon_status_map #(
    parameter [31:0] BUILD = 32'd0,
    parameter integer DOMAINS = 1,
    parameter integer WORDS = 8,
    parameter integer ADDRESS_W = 4
) (
    input  wire                  clk,
    input  wire                  reading,
    input  wire [ ADDRESS_W-1:0] address,
    output wire                  done,
    output wire [          31:0] data,
    input  wire [   DOMAINS-1:0] domain_failed,
    input  wire [   DOMAINS-1:0] domain_done,
    input  wire [32*DOMAINS-1:0] domain_data
);
  localparam [31:0] Magic = "RTLM";

  reg failed_q = 1'b0;
  reg [15:0] first_domain_q = 16'd0;
  // A domain whose clock has stopped never answers, and reads as 0.
  reg [16:0] waited_q = 17'd0;

  integer i;
  always @(posedge clk) begin
    waited_q <= reading ? waited_q + 1'b1 : 17'd0;
    failed_q <= |domain_failed;
    if (!failed_q) for (i = DOMAINS - 1; i >= 0; i = i - 1) if (domain_failed[i]) first_domain_q <= i[15:0];
  end

  function automatic [31:0] joined(input [32*DOMAINS-1:0] answers);
    integer j;
    begin
      joined = 32'd0;
      for (j = 0; j < DOMAINS; j = j + 1) joined = joined | answers[32*j+:32];
    end
  endfunction
  wire [127:0] header = {1'b1, failed_q, 14'd0, first_domain_q, WORDS[31:0], BUILD, Magic};
  assign data = address < 4 ? header[32*address[1:0]+:32] : joined(domain_data);

  wire is_own = address < 4 || address >= WORDS[ADDRESS_W-1:0];
  assign done = reading && (is_own || waited_q[16] || |domain_done);
endmodule
