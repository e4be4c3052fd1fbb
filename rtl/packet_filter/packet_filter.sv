// Spec and Impl side by side, after section 6.1 of Seshia's report on integrated verification and recovery.
//
// Both get the same symbols on the same cycles, so Impl stalls until Spec is ready. The verdict is Impl's.
module packet_filter #(
    parameter int ALPHABET = 256,
    parameter int LEN = 1024,
    parameter int GEN_W = $clog2(ALPHABET),
    parameter int BUG = 0,
    localparam int SymbolW = $clog2(ALPHABET),
    localparam int CountW = $clog2(LEN + 1),
    localparam int ShiftW = $clog2(CountW + 1)
) (
    input logic clk,
    input logic rst,

    // Sets the threshold of a symbol to LEN >> thr_shift. Accepted only between packets.
    input  logic               thr_valid,
    output logic               thr_ready,
    input  logic [SymbolW-1:0] thr_symbol,
    input  logic [ ShiftW-1:0] thr_shift,

    input  logic               in_valid,
    output logic               in_ready,
    input  logic [SymbolW-1:0] in_data,

    // One pulse for each packet, two cycles after its last symbol.
    output logic verdict_valid,
    output logic verdict_drop,
    // Spec judged the packet otherwise.
    output logic mismatch
);
  logic spec_ready, spec_between, spec_valid, spec_drop;
  logic impl_ready, impl_between, impl_valid, impl_drop;
  logic take, thr_write;

  assign thr_ready = spec_between && impl_between;
  assign thr_write = thr_valid && thr_ready;
  assign in_ready = spec_ready && impl_ready && !thr_write;
  assign take = in_valid && in_ready;

  assign verdict_valid = impl_valid;
  assign verdict_drop = impl_drop;
  assign mismatch = spec_valid != impl_valid || spec_valid && spec_drop != impl_drop;

  filter_spec #(
      .ALPHABET(ALPHABET),
      .LEN(LEN)
  ) u_spec (
      .clk,
      .rst,
      .thr_valid(thr_write),
      .thr_ready(spec_between),
      .thr_symbol,
      .thr_shift,
      .in_valid(take),
      .in_ready(spec_ready),
      .in_data,
      .verdict_valid(spec_valid),
      .verdict_drop(spec_drop)
  );

  filter_impl #(
      .ALPHABET(ALPHABET),
      .LEN(LEN),
      .GEN_W(GEN_W),
      .BUG(BUG)
  ) u_impl (
      .clk,
      .rst,
      .thr_valid(thr_write),
      .thr_ready(impl_between),
      .thr_symbol,
      .thr_shift,
      .in_valid(take),
      .in_ready(impl_ready),
      .in_data,
      .verdict_valid(impl_valid),
      .verdict_drop(impl_drop)
  );
endmodule
