// A memory of a shadowed instance, and the shadow's copy of it.
//
// A mirror follows every live write. While `logging`, the first write to an address puts the word that it replaces in
// the undo log, so the two give the contents at the round's start however far the live memory has moved on.
module rtlmon_shadow_memory #(
    parameter integer WIDTH = 8,
    parameter integer ADDRESS_W = 4,
    parameter integer FIRST = 0,
    parameter integer DEPTH = 16,
    parameter integer READS = 1,
    // The equal parts of a word that are written apart.
    parameter integer LANES = 1,
    parameter [WIDTH*DEPTH-1:0] INITIAL = 0
) (
    input  wire                       clk,
    // The word `sweep` leaves the log, or goes to the shadow's copy.
    input  wire                       clearing,
    input  wire                       copying,
    input  wire [               31:0] sweep,
    input  wire                       logging,
    input  wire                       running,
    input  wire [          LANES-1:0] live_write,
    input  wire [      ADDRESS_W-1:0] live_write_address,
    input  wire [          WIDTH-1:0] live_write_data,
    input  wire [READS*ADDRESS_W-1:0] live_read_address,
    output wire [    READS*WIDTH-1:0] live_read_data,
    input  wire [          LANES-1:0] shadow_write,
    input  wire [      ADDRESS_W-1:0] shadow_write_address,
    input  wire [          WIDTH-1:0] shadow_write_data,
    input  wire [READS*ADDRESS_W-1:0] shadow_read_address,
    output wire [    READS*WIDTH-1:0] shadow_read_data
);
  localparam integer LaneW = WIDTH / LANES;
  localparam integer Last = FIRST + DEPTH - 1;

  reg [WIDTH-1:0] live[FIRST:Last], mirror[FIRST:Last], copy[FIRST:Last];
  // The top bit says that the word is in the log.
  reg [WIDTH:0] undo[FIRST:Last];

  integer i;
  initial
    for (i = 0; i < DEPTH; i = i + 1) begin
      live[FIRST+i]   = INITIAL[WIDTH*i+:WIDTH];
      mirror[FIRST+i] = INITIAL[WIDTH*i+:WIDTH];
    end

  genvar r;
  generate
    for (r = 0; r < READS; r = r + 1) begin : g_read
      assign live_read_data[WIDTH*r+:WIDTH]   = live[live_read_address[ADDRESS_W*r+:ADDRESS_W]];
      assign shadow_read_data[WIDTH*r+:WIDTH] = copy[shadow_read_address[ADDRESS_W*r+:ADDRESS_W]];
    end
  endgenerate

  wire is_inside = sweep < DEPTH;
  wire [ADDRESS_W-1:0] swept = sweep[ADDRESS_W-1:0] + FIRST[ADDRESS_W-1:0];

  // The mirror and the log take a write together, a cycle late. A second write to that address on the next cycle
  // still sees the old word and no entry, and so logs the same word again.
  reg [LANES-1:0] write_q = {LANES{1'b0}};
  reg logs_q = 1'b0, copies_q = 1'b0, is_logged_q;
  reg [ADDRESS_W-1:0] address_q, swept_q;
  reg [WIDTH-1:0] data_q, replaced_q, mirrored_q;
  reg [WIDTH:0] undone_q;

  wire [ADDRESS_W-1:0] undo_address = clearing ? swept : address_q;
  wire [ADDRESS_W-1:0] copy_address = copies_q ? swept_q : shadow_write_address;
  wire [WIDTH-1:0] copy_data = !copies_q ? shadow_write_data : undone_q[WIDTH] ? undone_q[WIDTH-1:0] : mirrored_q;

  integer lane;
  always @(posedge clk) begin
    write_q <= live_write;
    logs_q <= logging && |live_write;
    address_q <= live_write_address;
    data_q <= live_write_data;
    replaced_q <= mirror[live_write_address];
    is_logged_q <= undo[live_write_address][WIDTH];
    if (clearing ? is_inside : logs_q && !is_logged_q) undo[undo_address] <= {!clearing, replaced_q};

    copies_q <= copying && is_inside;
    swept_q <= swept;
    mirrored_q <= mirror[swept];
    undone_q <= undo[swept];

    for (lane = 0; lane < LANES; lane = lane + 1) begin
      if (live_write[lane]) live[live_write_address][LaneW*lane+:LaneW] <= live_write_data[LaneW*lane+:LaneW];
      if (write_q[lane]) mirror[address_q][LaneW*lane+:LaneW] <= data_q[LaneW*lane+:LaneW];
      if (copies_q || running && shadow_write[lane])
        copy[copy_address][LaneW*lane+:LaneW] <= copy_data[LaneW*lane+:LaneW];
    end
  end
endmodule
