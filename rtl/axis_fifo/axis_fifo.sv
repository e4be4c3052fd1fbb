// An AXI-Stream FIFO that carries its own assertions.
module axis_fifo #(
    parameter int BYTES = 4,
    // A power of two.
    parameter int DEPTH = 16,
    // The planted fault: the FIFO takes one beat more than it holds.
    parameter int BUG   = 0
) (
    input logic clk,
    input logic rst,

    input  logic               s_axis_tvalid,
    output logic               s_axis_tready,
    input  logic [8*BYTES-1:0] s_axis_tdata,
    input  logic [  BYTES-1:0] s_axis_tkeep,
    input  logic               s_axis_tlast,

    output logic               m_axis_tvalid,
    input  logic               m_axis_tready,
    output logic [8*BYTES-1:0] m_axis_tdata,
    output logic [  BYTES-1:0] m_axis_tkeep,
    output logic               m_axis_tlast
);
  localparam int IndexW = $clog2(DEPTH);
  localparam int Capacity = BUG != 0 ? DEPTH + 1 : DEPTH;

  logic [9*BYTES:0] beats[DEPTH];
  logic [9*BYTES:0] beat_in, beat_out;
  logic [IndexW:0] write_q, read_q, level;
  logic push, pop;

  assign level = write_q - read_q;
  assign s_axis_tready = level != Capacity[IndexW:0];
  assign m_axis_tvalid = level != '0;
  assign push = s_axis_tvalid && s_axis_tready;
  assign pop = m_axis_tvalid && m_axis_tready;
  assign beat_in = {s_axis_tlast, s_axis_tkeep, s_axis_tdata};
  assign beat_out = beats[read_q[IndexW-1:0]];
  assign {m_axis_tlast, m_axis_tkeep, m_axis_tdata} = beat_out;

  always_ff @(posedge clk) begin
    if (push) beats[write_q[IndexW-1:0]] <= beat_in;
    write_q <= rst ? '0 : write_q + {{IndexW{1'b0}}, push};
    read_q  <= rst ? '0 : read_q + {{IndexW{1'b0}}, pop};
  end

  sender_holds :
  assume property (@(posedge clk) disable iff (rst) s_axis_tvalid && !s_axis_tready |=>
      s_axis_tvalid && $stable({s_axis_tlast, s_axis_tkeep, s_axis_tdata}));
  fifo_holds :
  assert property (@(posedge clk) disable iff (rst) m_axis_tvalid && !m_axis_tready |=>
      m_axis_tvalid && $stable(beat_out));
  passes_on :
  assert property (@(posedge clk) disable iff (rst) push && !m_axis_tvalid |=> beat_out == $past(beat_in));
  no_overflow :
  assert property (@(posedge clk) disable iff (rst) level <= DEPTH[IndexW:0]);
  fills :
  cover property (@(posedge clk) disable iff (rst) $fell(s_axis_tready));
endmodule
