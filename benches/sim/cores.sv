// As much logic as a small CPU: datapaths with a register file, an ALU and a memory each, fed random instructions.
module cores #(
    parameter int COUNT = 32
) (
    input  logic        clk,
    input  logic        rst,
    input  logic [31:0] in,
    output logic [31:0] out
);
  logic [31:0] results[COUNT];
  assign out = results[COUNT-1];

  for (genvar i = 0; i < COUNT; i++) begin : g_core
    logic [31:0] registers[32], memory[256];
    logic [31:0] word_q, a_q, b_q, value;
    wire [31:0] zero = registers[0];
    logic [4:0] target_q;
    logic [2:0] operation_q;

    always_comb
      case (operation_q)
        0: value = a_q + b_q;
        1: value = a_q - b_q;
        2: value = a_q ^ b_q;
        3: value = a_q << b_q[4:0];
        4: value = a_q * b_q;
        5: value = {31'd0, a_q < b_q};
        6: value = memory[a_q[7:0]];
        default: value = word_q;
      endcase

    always_ff @(posedge clk) begin
      word_q <= in ^ results[(i+COUNT-1)%COUNT];
      a_q <= word_q[4:0] == target_q ? value : registers[word_q[4:0]];
      b_q <= word_q[9:5] == target_q ? value : registers[word_q[9:5]];
      {target_q, operation_q} <= word_q[17:10];
      if (target_q != '0) registers[target_q] <= value;
      if (operation_q == 7) memory[a_q[7:0]] <= b_q;
      results[i] <= rst ? i : value;
    end

    zero_stays :
    assert property (@(posedge clk) disable iff (rst) $stable(zero));
  end
endmodule
