// Reads the words from FIRST to LAST on another clock.
//
// A request is a toggle. The address is steady by the time that it arrives, and the word by the time of the answer.
module rtlmon_status_crossing #(
    parameter integer ADDRESS_W = 4,
    parameter integer FIRST = 4,
    parameter integer LAST = 4
) (
    input  wire                 clk,
    // The word at `address`. It may follow a cycle late.
    input  wire [         31:0] word,
    // The reader holds `reading` and `address` until `done`, or until it gives up.
    input  wire                 read_clk,
    input  wire                 reading,
    input  wire [ADDRESS_W-1:0] address,
    output wire                 done,
    output wire [         31:0] data
);
  reg request_q = 1'b0, requested_q = 1'b0, answer_q = 1'b0;
  (* async_reg = "true" *) reg [1:0] request_sync_q = 2'd0, answer_sync_q = 2'd0;
  reg [31:0] word_q = 32'd0;

  always @(posedge clk) begin
    request_sync_q <= {request_sync_q[0], request_q};
    answer_q <= request_sync_q[1];
    if (answer_q != request_sync_q[1]) word_q <= word;
  end

  wire is_selected = reading && address >= FIRST[ADDRESS_W-1:0] && address <= LAST[ADDRESS_W-1:0];
  wire is_idle = answer_sync_q[1] == request_q;
  always @(posedge read_clk) begin
    answer_sync_q <= {answer_sync_q[0], answer_q};
    requested_q <= is_selected && (requested_q || is_idle);
    if (is_selected && !requested_q && is_idle) request_q <= !request_q;
  end

  assign done = is_selected && requested_q && is_idle;
  assign data = done ? word_q : 32'd0;
endmodule
