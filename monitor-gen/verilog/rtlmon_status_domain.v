// The status of the monitors on one clock, and a safe way to read it from another.
//
// Words from BASE on: the state, the cycle's low and high 24 bits, then one word for each monitor. Bit 31 of each is 1.
module rtlmon_status_domain #(
    // The first CHECKED monitors can fail. The others are covers.
    parameter integer MONITORS = 1,
    parameter integer CHECKED = 1,
    parameter integer COUNT_W = 16,
    parameter integer ADDRESS_W = 4,
    parameter integer BASE = 4
) (
    input  wire                 clk,
    input  wire                 reset,
    input  wire [ MONITORS-1:0] fires,
    input  wire [ MONITORS-1:0] overflows,
    // From each monitor's gate.
    input  wire [ MONITORS-1:0] armed,
    input  wire [ MONITORS-1:0] was_enabled,
    output wire                 failed,
    // The reader holds `reading` and `address` until `done`, or until it gives up.
    input  wire                 read_clk,
    input  wire                 reading,
    input  wire [ADDRESS_W-1:0] address,
    output wire                 done,
    output wire [         31:0] data,
    output wire                 failed_for_reader
);
  localparam integer CycleLow = BASE + 1, CycleHigh = BASE + 2, FirstMonitor = BASE + 3;
  localparam integer Last = FirstMonitor + MONITORS - 1;

  // The inputs are registered, so the record runs one cycle behind.
  reg has_ticked_q = 1'b0, saw_reset_q = 1'b0, left_reset_q = 1'b0, failed_q = 1'b0;
  reg [MONITORS-1:0] fires_q = {MONITORS{1'b0}}, overflows_q = {MONITORS{1'b0}}, overflowed_q = {MONITORS{1'b0}};
  reg [15:0] first_q = 16'd0;
  reg [47:0] cycle_q = 48'd0;

  function automatic [15:0] lowest_failure(input [MONITORS-1:0] fired);
    integer i;
    begin
      lowest_failure = 16'd0;
      for (i = CHECKED - 1; i >= 0; i = i - 1) if (fired[i]) lowest_failure = i[15:0];
    end
  endfunction
  wire fails = |(fires_q & ~({MONITORS{1'b1}} << CHECKED));
  wire leaves_reset = saw_reset_q && !reset && !left_reset_q;

  always @(posedge clk) begin
    has_ticked_q <= 1'b1;
    if (reset) saw_reset_q <= 1'b1;
    fires_q <= fires & armed;
    overflows_q <= overflows & armed;
    overflowed_q <= overflowed_q | overflows_q;
    if (!failed_q) begin
      failed_q <= fails;
      first_q  <= lowest_failure(fires_q);
    end
    // The count starts again after the first reset. It stops on the first failure, and so keeps its cycle.
    if (!failed_q && !fails) begin
      if (has_ticked_q) cycle_q <= cycle_q + 1'b1;
      if (leaves_reset) {left_reset_q, cycle_q} <= {1'b1, 48'd0};
    end
  end
  assign failed = failed_q;

  wire [32*MONITORS-1:0] words;
  genvar m;
  generate
    for (m = 0; m < MONITORS; m = m + 1) begin : g_monitor
      reg [COUNT_W-1:0] count_q = {COUNT_W{1'b0}};
      always @(posedge clk) if (fires_q[m] && !(&count_q)) count_q <= count_q + 1'b1;
      assign words[32*m+:32] =
          {1'b1, |count_q, overflowed_q[m], was_enabled[m], 28'd0} | {{32 - COUNT_W{1'b0}}, count_q};
    end
  endgenerate

  reg [31:0] word;
  integer j;
  always @* begin
    word = {1'b1, failed_q, left_reset_q, saw_reset_q, 12'd0, first_q};
    if (address == CycleLow[ADDRESS_W-1:0]) word = {8'h80, cycle_q[23:0]};
    if (address == CycleHigh[ADDRESS_W-1:0]) word = {8'h80, cycle_q[47:24]};
    for (j = FirstMonitor; j <= Last; j = j + 1) if (address == j[ADDRESS_W-1:0]) word = words[32*(j-FirstMonitor)+:32];
  end

  rtlmon_status_crossing #(
      .ADDRESS_W(ADDRESS_W),
      .FIRST(BASE),
      .LAST(Last)
  ) u_crossing (
      .clk(clk),
      .word(word),
      .read_clk(read_clk),
      .reading(reading),
      .address(address),
      .done(done),
      .data(data)
  );

  (* async_reg = "true" *) reg [1:0] failed_sync_q = 2'd0;
  always @(posedge read_clk) failed_sync_q <= {failed_sync_q[0], failed_q};
  assign failed_for_reader = failed_sync_q[1];
endmodule
