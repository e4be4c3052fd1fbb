// A register of a shadowed instance, with its value at the round's start and the shadow's copy.
module rtlmon_shadow_register #(
    parameter integer WIDTH = 1,
    parameter [WIDTH-1:0] INITIAL = 0,
    // A register that takes a memory's output can be a part of a block RAM only if nothing else loads it.
    parameter integer FOLLOWS_MEMORY = 0
) (
    input  wire             clk,
    input  wire             saving,
    input  wire             loading,
    input  wire [WIDTH-1:0] live_d,
    input  wire             live_enable,
    output wire [WIDTH-1:0] live_q,
    input  wire [WIDTH-1:0] shadow_d,
    input  wire             shadow_enable,
    output wire [WIDTH-1:0] shadow_q
);
  reg [WIDTH-1:0] value_q = INITIAL;
  reg [WIDTH-1:0] saved_q, copy_q;
  reg is_untouched_q;

  always @(posedge clk) begin
    if (live_enable) value_q <= live_d;
    if (saving) saved_q <= value_q;
    if (loading && FOLLOWS_MEMORY == 0) copy_q <= saved_q;
    else if (shadow_enable) copy_q <= shadow_d;
    is_untouched_q <= loading || is_untouched_q && !shadow_enable;
  end

  assign live_q = value_q;
  assign shadow_q = FOLLOWS_MEMORY != 0 && is_untouched_q ? saved_q : copy_q;
endmodule
