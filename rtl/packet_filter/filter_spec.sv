// The plain packet filter. Before each packet it clears one count a cycle, so a packet takes ALPHABET + LEN cycles.
module filter_spec #(
    parameter int ALPHABET = 256,
    parameter int LEN = 1024,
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

  logic [CountW-1:0] counts[ALPHABET];
  logic [CountW-1:0] count_d;
  logic [SymbolW-1:0] symbol_q, clear_q;
  logic takes_last, valid_q, last_q;

  assign count_d = counts[symbol_q] + 1'b1;

  always_ff @(posedge clk) begin
    if (rst || takes_last) begin
      in_ready <= 1'b0;
      clear_q  <= '0;
    end else if (!in_ready) begin
      in_ready <= clear_q == LastSymbol[SymbolW-1:0];
      clear_q  <= clear_q + 1'b1;
    end
  end

  // A packet's last count is never read again, so clearing can take the write port from it.
  always_ff @(posedge clk) begin
    if (!in_ready) counts[clear_q] <= '0;
    else if (valid_q) counts[symbol_q] <= count_d;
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
