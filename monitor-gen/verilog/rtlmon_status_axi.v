// Reads the status words over AXI4-Lite. A write is answered with SLVERR.
module rtlmon_status_axi #(
    parameter integer ADDRESS_W = 4
) (
    input  wire                 aclk,
    input  wire                 aresetn,
    input  wire [ADDRESS_W+1:0] awaddr,
    input  wire                 awvalid,
    output wire                 awready,
    input  wire [         31:0] wdata,
    input  wire [          3:0] wstrb,
    input  wire                 wvalid,
    output wire                 wready,
    output wire [          1:0] bresp,
    output wire                 bvalid,
    input  wire                 bready,
    input  wire [ADDRESS_W+1:0] araddr,
    input  wire                 arvalid,
    output wire                 arready,
    output wire [         31:0] rdata,
    output wire [          1:0] rresp,
    output wire                 rvalid,
    input  wire                 rready,

    output wire                 reading,
    output wire [ADDRESS_W-1:0] address,
    input  wire                 done,
    input  wire [         31:0] data
);
  reg reading_q = 1'b0, rvalid_q = 1'b0, has_aw_q = 1'b0, has_w_q = 1'b0;
  reg [ADDRESS_W-1:0] address_q = {ADDRESS_W{1'b0}};
  reg [31:0] rdata_q = 32'd0;
  wire unused_inputs = &{1'b0, awaddr, wdata, wstrb, araddr[1:0]};

  always @(posedge aclk) begin
    if (arvalid && arready) address_q <= araddr[ADDRESS_W+1:2];
    if (done) rdata_q <= data;
    reading_q <= aresetn && (reading_q ? !done : arvalid && arready);
    rvalid_q  <= aresetn && (rvalid_q ? !rready : done);
    has_aw_q  <= aresetn && (has_aw_q ? !(bvalid && bready) : awvalid);
    has_w_q   <= aresetn && (has_w_q ? !(bvalid && bready) : wvalid);
  end

  assign arready = !reading_q && !rvalid_q;
  assign {rvalid, rresp, rdata} = {rvalid_q, 2'b00, rdata_q};
  assign {awready, wready} = {!has_aw_q, !has_w_q};
  assign {bvalid, bresp} = {has_aw_q && has_w_q, 2'b10};
  assign {reading, address} = {reading_q, address_q};
endmodule
