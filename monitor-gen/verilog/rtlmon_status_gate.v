// Says when the monitors that share a disable condition are recorded, and whether they have ever been enabled.
module rtlmon_status_gate #(
    // A monitor that a reset may disable says nothing of the design until there has been one.
    parameter integer WAITS = 1
) (
    input  wire clk,
    input  wire reset,
    input  wire disabled,
    // The `iff` condition of their clock.
    input  wire ticks,
    output wire armed,
    output wire was_enabled
);
  reg armed_q = 1'b0, was_enabled_q = 1'b0;

  always @(posedge clk) begin
    if (reset || disabled) armed_q <= 1'b1;
    if (armed && ticks && !disabled) was_enabled_q <= 1'b1;
  end

  assign armed = armed_q || WAITS == 0;
  assign was_enabled = was_enabled_q;
endmodule
