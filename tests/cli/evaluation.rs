//! The front end's evaluator against Verilator's: the design computes each expression, and an
//! assertion does so again.

use crate::support::Scratch;

const DECLARATIONS: &str = "
  typedef enum logic [2:0] {A = 1, B = 2, C = 5} letter_e;
  typedef enum logic [1:0] {S[3], LAST} run_e;
  typedef struct packed { logic [2:0] high; logic [4:0] low; } pair_t;
  typedef struct { logic [3:0] x, y; } point_t;
  localparam logic [3:0] Wide [2] = '{3, 9}, Narrow [2] = '{1: 4, default: 7};
  localparam logic [3:0] Chosen [2] = $bits(pair_t) == 8 ? Narrow : Wide;
  localparam real Ratio = 1 ? 9.0 / 2.0 : 1.0;
  logic [7:4][2:5] grid [1:3];
  letter_e letter;
  assign letter = u[0] ? A : u[1] ? B : C;

  function automatic logic [7:0] parts(logic [7:0] x, logic [7:0] at);
    pair_t pair = x;
    pair.high = at[2:0];
    pair[at[5:3]] = !x[0];
    pair[at[7:6] +: 2] += 2'd1;
    pair[1:0] ^= 2'b10;
    return pair;
  endfunction
  function automatic logic [7:0] elements(logic [7:0] x, logic [1:0] at);
    logic [3:0] row [4] = '{default: 4'd6};
    point_t point;
    {point.x, point.y} = x;
    row[at] = point.x;
    row[3 - at][1] = point.y[0];
    return {row[0] ^ row[1], row[2] + row[3]};
  endfunction
  function automatic int loops(logic [7:0] x);
    int count = 0;
    repeat (3) count += x[1:0];
    do count++; while (0);
    for (int i = 0; i < 8; i++) begin
      if (x[i]) break;
      count += 16;
    end
    for (int i = 0; i < 6 && x[i + 1]; i++) count += 256;
    return count;
  endfunction
  function automatic int ranges(logic [7:0] x);
    case (x) inside
      [0:40], 77: return 1;
      8'b1?1?????: return 2;
      default: return 3;
    endcase
  endfunction";

const EXPRESSIONS: &[&str] = &[
    "parts(v, u)",
    "elements(v, u[1:0])",
    "loops(v)",
    "ranges(v)",
    "byte'(v)",
    "shortint'({v, u})",
    "longint'(integer'({v, u, v, u})) >>> 8",
    "time'(int'({v, u, v, u})) >>> 8",
    "signed'(v) >>> 1",
    "unsigned'(byte'(v)) >>> 1",
    "{letter.first(), letter.last(), letter.next(), letter.prev()}",
    "letter.num() + v",
    "{S1, S2, LAST, v}",
    "Chosen[u[0]] + Wide[v[0]]",
    "int'(Ratio * $pow(2.0, 3.0)) + int'(2.0 ** 2.0) + v",
    "{<<4{v, u, 48'h123}}",
    "{<<byte{v, u, 48'h123}}",
    "$countbits(v, '1) + 16 * $countbits(u, '0)",
    "8'o17 + \"\\t\\n\" + v",
    "{8'($size(grid)), 8'($size(grid, 3)), 8'($left(grid, 2)), 8'($right(grid, 3)), \
     8'($low(grid)), v}",
    "{8'($high(grid, 2)), 8'($increment(grid, 2)), 8'($dimensions(grid)), \
     8'($unpacked_dimensions(grid)), v}",
];

#[test]
fn statements_selects_methods_and_queries_agree_with_verilator() {
    let pair = |(index, expression)| {
        format!(
            "longint by_tool{index}; assign by_tool{index} = {expression};
             function automatic longint again{index}(); return {expression}; endfunction
             same{index}: assert property (@(posedge clk) by_tool{index} == again{index}());
             varies{index}: cover property (@(posedge clk) by_tool{index} != $past(again{index}()));\n"
        )
    };

    let pairs: String = EXPRESSIONS.iter().enumerate().map(pair).collect();
    let top = format!(
        "module top (input logic clk, input logic [7:0] v, u); {DECLARATIONS}\n{pairs} endmodule"
    );
    let output =
        Scratch::with(&[("top.sv", &top)]).rtlmon("sim top.sv --seeds 1 --cycles 20000 --json");
    let report = output.exits(0).properties();
    assert_eq!(report.len(), 2 * EXPRESSIONS.len());
    assert!(report.values().all(
        |property| property["status"] == "passed" || property["hit_count"].as_u64() > Some(100)
    ));
}
