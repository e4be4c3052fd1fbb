// The fast packet filter: a packet takes 1 + LEN cycles.
//
// Each count carries the generation, or packet number, that wrote it, and a count from another generation is stale.
// Generations wrap, so one entry is scrubbed before each packet. That is safe if 2 ** GEN_W >= ALPHABET.
module filter_impl #(
    parameter int ALPHABET = 256,
    parameter int LEN = 1024,
    parameter int GEN_W = $clog2(ALPHABET),
    // The planted faults. With 1, a stale count restarts at 0, and so misses the symbol's first occurrence. With 2, a
    // fresh count also stands still.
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
    output logic verdict_drop
);
  localparam int LastSymbol = ALPHABET - 1;
  localparam logic [CountW-1:0] FirstCount = BUG != 0 ? 0 : 1;
  localparam logic [CountW-1:0] Step = BUG == 2 ? 0 : 1;

  logic [CountW-1:0] counts[ALPHABET];
  logic [GEN_W-1:0] generations[ALPHABET];
  logic [CountW-1:0] count, count_d;
  logic [SymbolW-1:0] symbol_q;
  logic takes_last, valid_q, last_q, stale;

  // A reset leaves these alone: it does not clear the table, so they must keep describing it.
  logic [GEN_W-1:0] generation_q = '0;
  logic [SymbolW-1:0] scrub_q = '0;

  initial begin
    for (int i = 0; i < ALPHABET; i++) begin
      counts[i] = '0;
      generations[i] = '0;
    end
  end

  assign count = counts[symbol_q];
  assign stale = generations[symbol_q] != generation_q;

  always_comb begin
    if (stale) count_d = FirstCount;
    else count_d = count + Step;
  end

  always_ff @(posedge clk) begin
    in_ready <= !rst && !takes_last;
    if (!in_ready) begin
      generation_q <= generation_q + 1'b1;
      scrub_q <= scrub_q == LastSymbol[SymbolW-1:0] ? '0 : scrub_q + 1'b1;
    end
  end

  // A packet's last count is never read again, so the scrub can take the write port from it.
  always_ff @(posedge clk) begin
    if (!in_ready) begin
      counts[scrub_q] <= '0;
      generations[scrub_q] <= generation_q;
    end else if (valid_q) begin
      counts[symbol_q] <= count_d;
      generations[symbol_q] <= generation_q;
    end
  end

  filter_intake #(
      .ALPHABET(ALPHABET),
      .LEN(LEN)
  ) u_intake (
      .clk,
      .rst,
      .take(in_valid && in_ready),
      .symbol(in_data),
      .is_between(thr_ready),
      .takes_last,
      .valid_q,
      .last_q,
      .symbol_q
  );

  filter_limits #(
      .ALPHABET(ALPHABET),
      .LEN(LEN)
  ) u_limits (
      .clk,
      .rst,
      .thr_write(thr_valid && thr_ready),
      .thr_symbol,
      .thr_shift,
      .count_valid(valid_q),
      .count_last(last_q),
      .count_symbol(symbol_q),
      .count(count_d),
      .verdict_valid,
      .verdict_drop
  );
endmodule
