// Divides a run into rounds. One ends with each cycle on which `start` rises, or fails after BOUND cycles that count.
module rtlmon_rounds #(
    parameter integer BOUND = 16,
    parameter integer HAS_RESET = 1
) (
    input  wire clk,
    input  wire reset,
    input  wire start,
    input  wire counts,
    input  wire failure,
    // In a reset, and before the first, nothing counts.
    output wire resting,
    output wire ends,
    output wire fails,
    output wire late
);
  localparam integer LengthW = $clog2(BOUND + 1);
  localparam integer Last = BOUND - 1;

  wire is_reset, is_start, may_count;
  rtlmon_two_state #(3) u_known (.d({reset, start, counts}), .q({is_reset, is_start, may_count}));

  reg saw_reset_q = HAS_RESET == 0, was_start_q = 1'b1;
  reg [LengthW-1:0] length_q = {LengthW{1'b0}};

  wire rises = is_start && !was_start_q;
  // A design may wait in its start state for as long as it likes.
  wire is_counted = may_count && !is_start;
  wire is_late = is_counted && length_q == Last[LengthW-1:0];
  assign resting = is_reset || !saw_reset_q;
  assign ends = !resting && (rises || is_late);
  assign late = !resting && is_late;
  assign fails = !resting && (failure || is_late);

  always @(posedge clk) begin
    saw_reset_q <= saw_reset_q || is_reset;
    was_start_q <= is_start;
    if (resting || ends) length_q <= {LengthW{1'b0}};
    else if (is_counted) length_q <= length_q + 1'b1;
  end
endmodule
