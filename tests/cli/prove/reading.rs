//! Code that a netlist is easily made to misread. Each proof here is also cross-checked with
//! Verilator.

use super::{expect, prove};
use crate::support::{Output, Scratch};

/// `others` are modules beside the top.
fn prove_with(others: &str, ports: &str, body: &str) -> Output {
    let scratch = super::design(ports, body);
    scratch.write("others.sv", others);
    scratch.rtlmon("prove others.sv top.sv --top top --json")
}

#[test]
fn members_and_hierarchical_names_are_what_they_name() {
    let others = "module watch (input clk, d); always @(posedge clk) if (d) top.seen <= 1'b1; endmodule
        module count (input clk, output logic [3:0] n); always @(posedge clk) if (n < 9) n <= n + 1; endmodule
        module stage (input clk, input [7:0] d); logic [11:4] q = 0; always @(posedge clk) q <= d; endmodule
        module check (input clk, input [3:0] high, d);
          chained: assert property (@(posedge clk) ##1 high == $past(d));
        endmodule
        `celldefine
        module library_cell (input a, output y); assign y = !a; endmodule
        `endcelldefine";

    let body = "typedef struct packed { logic valid, dirty; } entry_t;
        entry_t [1:0] entries = 0; always @(posedge clk) if (d[0]) entries[1].valid <= 1'b1;
        empty: assert property (entries == 0);
        logic seen = 0; watch w (clk, d[0]); unseen: assert property (!seen);
        wire [3:0] n; count c (clk, n); initial c.n <= 0; digit: assert property (n <= 9);
        stage s (clk, d); check k (clk, s.q[11:8], d[7:4]);
        wire y; library_cell l (d[0], y); inverts: assert property (y != d[0]);";

    let output = prove_with(others, "input [7:0] d", body);
    expect(
        &output,
        &[
            ("failed", "empty unseen"),
            ("proved", "digit k.chained inverts"),
        ],
    );
}

#[test]
fn an_index_may_be_negative_or_out_of_range() {
    let body = "logic [3:0] taps [-2:1], words [0:7], few [4], registers [0:3];
        logic [31:0] word = 0; logic [3:-4] bits = 0; logic [2:0][3:0] lanes = 0;
        initial foreach (words[i]) words[i] = 0;
        initial for (int i = 0; i < 4; i++) few[i] = 4'(i);
        always @(posedge clk) begin
          taps[at] <= d; words[at] <= d; few[u] <= d; word[u[1:0] * 8 +: 8] <= {d, d}; bits[at +: 2] <= d[1:0]; lanes[u] <= d;
        end
        always @(posedge clk or posedge rst) if (rst) registers <= '{default: 0}; else registers[u] <= d;
        wire [3:0] tap = taps[at], other = few[u], next = few[u[1:0] + 1'b1];
        logic [3:0] counts [4] = '{default: 0}; always @(posedge clk) counts[u]++;
        counted: assert property (u == 1 |=> counts[1] == 4'($past(counts[1]) + 1));
        written: assert property (at == -1 |=> taps[-1] == $past(d));
        frozen: assert property (##1 $stable(taps[-1]));
        read_back: assert property (at == -2 |-> tap == taps[-2]);
        no_alias: assert property (words[7] == 0);
        kept: assert property (u == 4 |=> $stable(few[0]));
        kept_in_registers: assert property (disable iff (rst) u == 4 |=> $stable(registers[0]));
        kept_in_lanes: assert property (u > 2 |=> $stable(lanes));
        wraps: assert property (u == 4 |-> other == few[0]);
        own_width: assert property (u == 3 |-> next == few[0]);
        lane: assert property (u == 0 |=> word[7:0] == $past({d, d}));
        overhang: assert property (at == 3 |=> bits[3] == $past(d[0]) && $stable(bits[2:-4]));";
    let output = prove(
        "input rst, input signed [2:0] at, input [2:0] u, input [3:0] d",
        body,
        "",
    );

    let proved = "counted written read_back no_alias kept kept_in_registers kept_in_lanes own_width lane \
         overhang";
    expect(&output, &[("failed", "frozen wraps"), ("proved", proved)]);
}

#[test]
fn unique_and_priority_make_no_x() {
    let body = "logic [1:0] grant, first, hinted, kept = 0;
        always_comb begin grant = 0; unique case (1'b1) r[0]: grant = 1; r[1]: grant = 2; endcase end
        always_comb begin first = 0; priority casez (r) 2'b?1: first = 1; 2'b1?: first = 2; endcase end
        always @* begin hinted = 0; (* full_case, parallel_case *) case (r) 1, 3: hinted = 1; 2: hinted = 2; endcase end
        always @(posedge clk) unique case (r) 1: kept <= 1; 2: kept <= 2; endcase
        same: assert property (grant == (r[0] ? 1 : r) && first == grant && hinted == grant);
        holds: assert property (kept != 3);";
    let properties = prove("input [1:0] r", body, "").properties();
    assert_eq!(
        ["same", "holds"].map(|name| &properties[name]["status"]),
        ["proved"; 2]
    );
}

#[test]
fn sets_and_resets_have_the_priority_of_the_source() {
    let body = "logic q, r, only_set = 0, only_reset, late; logic [1:0] pair;
        always @(posedge clk or posedge set or negedge clear_n) begin : priorities
          if (set) begin : setting q <= 1; only_set <= 1; end else if (clear_n == 1'b0) begin q <= 0; r <= 0; end
          else begin q <= d; r <= d; end
        end
        always @(posedge clk or negedge clear_n) if (!clear_n) only_reset <= 1;
        always @(posedge clk or negedge clear_n) if (clear_n) pair[0] <= d; else pair <= 2;
        always @(posedge clk or negedge clear_n) late <= !clear_n || d ? 1'b0 : 1'b1;
        logic [1:0] words [2]; integer i;
        always @(posedge clk or negedge clear_n) for (i = 0; i < 2; i++) begin : each if (!clear_n) words[i] <= 2; end
        in_a_loop: assert property (!clear_n |=> words[1] == 2);
        set_wins: assert property (set && !clear_n |-> q);
        clear_wins: assert property (set && !clear_n |-> !q);
        clears: assert property (!set && $fell(clear_n) |-> !q && !r);
        at_once: assert property (!set && !clear_n |-> !q);
        stays_set: assert property (set |=> only_set);
        stays_reset: assert property (!clear_n |=> only_reset && pair[1]);
        synchronous_too: assert property (d |=> !late);";
    let output = prove("input set, clear_n, d", body, "--from initial");
    let proved = "in_a_loop set_wins clears stays_set stays_reset synchronous_too";
    expect(
        &output,
        &[("failed", "clear_wins at_once"), ("proved", proved)],
    );
}

#[test]
fn two_drivers_are_never_a_short_circuit() {
    let others = "module pass (input wire i, output wire o); assign o = i; endmodule
        module flag (input clk, go, output reg err); always @(posedge clk) err <= go; endmodule";
    let nets =
        "wire y, err; pass u0 (a, y); pass u1 (b, y); flag f (clk, a, err); assign err = 1'b0;";
    let prove =
        |assertions: &str| prove_with(others, "input a, b", &format!("{nets} {assertions}"));

    expect(
        &prove("same: assert property (a == b); low: assert property (##1 !f.err);"),
        &[("failed", "same low")],
    );
    prove("assert property (!err);")
        .exits(2)
        .says(&["`err`, which has more than one driver"]);
    prove("assign a = 0; assert property (!a);")
        .exits(2)
        .says(&["`a`, which has more than one driver"]);
}

#[test]
fn a_tri_state_net_has_the_value_of_what_drives_it() {
    let others = "module driver (input enable, d, output o); assign o = enable ? d : 1'bz; endmodule
        module pad (inout p, input enable, d, output q); assign p = enable ? d : 1'bz; assign q = p; endmodule";
    let body = "wire bus, pulled, seen; tri0 down; wand both;
        driver u0 (e[0], d[0], bus); bufif1 (bus, d[1], e[1]);
        pullup (pulled); assign pulled = e[0] ? 0 : 1'bz; assign down = e[0] ? d[0] : 1'bz;
        assign both = d[0]; assign both = d[1];
        pad p (io, e[0], d[0], seen);
        alone: assert property ($onehot(e) |-> bus == d[e[1]]);
        agreed: assert property (e == 3 && d == 3 |-> bus);
        fought: assert property (e == 3 |-> bus == d[0]);
        floating: assert property (e == 0 |-> !bus);
        pulls: assert property (pulled == !e[0] && down == (e[0] && d[0]) && both == &d);
        driven: assert property (e[0] |-> seen == d[0]);
        left_free: assert property (!e[0] |-> !seen);";

    let output = prove_with(others, "input [1:0] e, d, inout io", body);
    expect(
        &output,
        &[
            ("failed", "fought floating left_free"),
            ("proved", "alone agreed pulls driven"),
        ],
    );
}

#[test]
fn what_nothing_drives_is_free() {
    let others = "(* blackbox *) module macro #(parameter W = 4) (input [W-1:0] a, output [W-1:0] y); endmodule
        module defaulted (input clk, input bit low = 0); stays: assert property (@(posedge clk) !low); endmodule";
    let body = "wire copy; wire [7:0] y; macro #(.W(8)) u (a, y); boxed: assert property (y == a);
        bit [1:0] index; int tied, started; bit counted; assign tied = 0; initial started = 0;
        always @(posedge clk) counted <= counted;
        (* anyconst *) bit [1:0] fixed; (* anyseq *) bit moving; wire [2:0] called = $anyconst;
        logic [2:0] each; assign each = $anyseq;
        some_index: assert property (index != 3);
        zeros: assert property (tied == 0 && started == 0 && !counted);
        bit [1:0] words [2]; wire [1:0] word = words[a[0]]; some_word: assert property (word != 3);
        if (1) begin bit inner; assign copy = inner; end in_a_block: assert property (!copy);
        defaulted d (.clk);
        any_value: assert property (fixed != 2); any_call: assert property (called != 5);
        keep: assert property (##1 $stable(fixed) && $stable(called));
        moves: assert property (##1 $stable(moving)); call_moves: assert property (##1 $stable(each[2]));";

    let failed = "boxed some_index some_word in_a_block any_value any_call moves call_moves";
    expect(
        &prove_with(others, "input [7:0] a", body),
        &[("failed", failed), ("proved", "zeros keep d.stays")],
    );
}

#[test]
fn a_reset_does_not_make_an_assumption_one_about_the_inputs() {
    let body = "logic [3:0] n; always @(posedge clk) if (rst) n <= 0; else if (up) n <= n == 10 ? 0 : n + 1;
        wire rst_n = !rst; always @(posedge clk) if (rst_n) legal: assume (n < 10);
        digit: assert property (disable iff (rst) n < 10);";
    expect(
        &prove("input rst, up", body, ""),
        &[("failed", "legal digit")],
    );
}

#[test]
fn a_latch_sees_registers_change_before_inputs_do() {
    let body = "logic [1:0] count = 0, latched, inferred; always @(posedge clk) count <= count + 1;
        always_latch if (open) latched = count;
        always_comb if (open) inferred = count;
        follows: assert property (open |-> latched == count && inferred == count);
        holds: assert property (open ##1 !open [*2] |-> $stable(latched) && $stable(inferred));
        old_value: assert property (open ##1 !open |-> $stable(latched));";
    expect(
        &prove("input open", body, ""),
        &[("proved", "follows holds"), ("failed", "old_value")],
    );

    let body = "logic kept; always_comb if (open) kept = d; \
                holds: assert property (##1 !open |-> $stable(kept));";
    let output = prove("input open, d", body, "");
    expect(&output, &[("proved", "holds")]);
    assert_eq!(output.json()["step"], "cycle");
}

#[test]
fn a_divided_clock_comes_after_the_registers_that_make_it() {
    let body =
        "logic half = 0, quarter = 0; logic [3:0] count = 0, slow = 0, slower = 0, gated = 0;
        always @(posedge clk) begin half <= !half; count <= count + 1; end
        always @(posedge half) begin quarter <= !quarter; slow <= count; end
        always @(posedge quarter) slower <= slow;
        logic enable = 0; always @(negedge clk) enable <= d;
        wire gate = clk & enable; always @(posedge gate) gated <= count;
        new_value: assert property (half |-> slow == count);
        old_value: assert property (half |-> slow == 4'(count - 1));
        newer_value: assert property (half && quarter |-> slower == count);
        through_a_gate: assert property (enable |=> gated == $past(count));";

    expect(
        &prove("input d", body, ""),
        &[
            ("proved", "new_value newer_value through_a_gate"),
            ("failed", "old_value"),
        ],
    );
}

#[test]
fn the_first_reset_lasts_until_a_divided_clock_has_ticked() {
    let body = "logic [2:0] divider; logic [3:0] slow, gated; always @(posedge clk) divider <= divider + 1;
        always @(posedge divider[2]) if (rst) slow <= 0; else slow <= slow == 9 ? 0 : slow + 1;
        wire gate = clk & enable; always @(posedge gate) if (rst) gated <= 0;
        default disable iff (rst); digit: assert property (slow < 10); never_reset: assert property (gated == 0);";
    expect(
        &prove("input rst, enable", body, ""),
        &[("proved", "digit"), ("failed", "never_reset")],
    );
    expect(
        &prove("input rst, enable", body, "--reset-cycles 1"),
        &[("failed", "digit never_reset")],
    );
}

#[test]
fn what_gates_cannot_follow_is_refused_if_a_property_reads_it() {
    let processes = "logic late, stale, stepped, plain; initial begin late = 0; #20 late = 1; end
        always @(a) stale = a & b; always @(a or b) plain = a & b;
        always begin @(posedge clk) stepped <= 0; @(posedge clk) stepped <= 1; end
        always @(posedge clk) if (a) $display(\"%t\", $time);";
    let prove = |read: &str| {
        prove(
            "input a, b",
            &format!("{processes} p: assert property ({read});"),
            "",
        )
    };

    prove("late")
        .exits(2)
        .says(&["`late`, which is written by a process with delays"]);
    prove("stepped")
        .exits(2)
        .says(&["`stepped`, which is written by a process with delays"]);
    prove("stale == (a & b)")
        .exits(2)
        .says(&["sensitivity list lacks `b`"]);
    expect(&prove("plain == (a & b)"), &[("proved", "p")]);
}

#[test]
fn memories_start_with_their_initial_values() {
    let text = "module top (input clk, input [1:0] at, input write);
          logic [3:0] rising [2:5], falling [3:0], listed [4] = '{1, 2, 3, 4}, partly [4]; bit [3:0] zeros [4];
          initial begin $readmemh(\"words.hex\", rising); $readmemh(\"words.hex\", falling); partly[1] = 7; end
          always @(posedge clk) if (write) begin listed[at] <= listed[at]; zeros[at] <= 0; partly[at] <= 7; end
          wire [3:0] up = rising[at + 3'd2], down = falling[at], each = listed[at], zero = zeros[at], part = partly[at];
          default clocking @(posedge clk); endclocking
          loaded: assert property (up == at + 1 && down == up && each == up && zero == 0);
          given: assert property (at == 1 |-> part == 7); not_given: assert property (part == 7);
        endmodule";
    let output = Scratch::with(&[("top.sv", text), ("words.hex", "1 2 3 4\n")])
        .rtlmon("prove top.sv --json");
    expect(
        &output,
        &[("proved", "loaded given"), ("failed", "not_given")],
    );
}

#[test]
fn a_test_for_x_is_proved_only_of_what_cannot_be_x() {
    let body = "logic cleared, unset; always @(posedge clk) begin cleared <= !rst && d; if (d) unset <= d; end
        default disable iff (rst);
        known: assert property (d |=> cleared && !$isunknown(cleared));
        perhaps: assert property (d |=> cleared && !$isunknown($past(unset)));";
    expect(
        &prove("input rst, d", body, ""),
        &[("proved", "known"), ("undecided", "perhaps")],
    );
}

#[test]
fn a_memory_file_is_placed_as_the_standard_says() {
    let text = "module rom #(parameter string STEM = \"\") (input [1:0] at, output [3:0] word);
          logic [3:0] words [4]; initial if (STEM != \"\") $readmemh({STEM, \".hex\"}, words); assign word = words[at];
        endmodule
        module top (input clk, input [1:0] at, input row);
          logic [3:0] grid [1:0][2:1], bits [4];
          initial begin $readmemh(\"count.hex\", grid); $readmemb(\"bits.txt\", bits, 1); end
          wire [3:0] counted, patched, entry = grid[row][at[0] + 2'd1], pattern = bits[at];
          rom #(\"count\") a (at, counted); rom #(\"patch\") b (at, patched); rom unused (at, );
          default clocking @(posedge clk); endclocking
          rows: assert property (entry == {row, at[0]} + 1);
          each_its_own: assert property (counted == at + 1 && patched == (at == 1 ? 9 : 5));
          started: assert property (at != 0 |-> pattern == at); skipped: assert property (at == 0 |-> pattern == 0);
        endmodule";

    let files = [
        ("top.sv", text),
        ("count.hex", "1 2 /* 7\n */ 3 // 8\n4"),
        ("patch.hex", "@2 5 5 @0 5 5 @1 9\n"),
        ("bits.txt", "00_01 10 11\n"),
    ];

    let scratch = Scratch::with(&files);
    expect(
        &scratch.rtlmon("prove top.sv --json"),
        &[
            ("proved", "rows each_its_own started"),
            ("failed", "skipped"),
        ],
    );

    scratch.write("patch.hex", "@4 1\n");
    scratch
        .rtlmon("prove top.sv")
        .exits(2)
        .says(&["`@4` is not among the addresses 0 to 3"]);
}

#[test]
fn a_memory_file_may_go_downwards_or_below_zero() {
    let body = "logic [3:0] down [4], low [-2:1];
        initial begin $readmemh(\"words.hex\", down, 3, 0); $readmemh(\"words.hex\", low); end
        wire [3:0] a = down[at], b = low[$signed(at)];
        placed: assert property (a == 4 - at && b == (at ^ 2) + 1);";
    let scratch = super::design("input [1:0] at", body);
    scratch.write("words.hex", "1 2 3 4\n");
    expect(
        &scratch.rtlmon("prove top.sv --json"),
        &[("proved", "placed")],
    );
}

#[test]
fn a_function_that_gives_a_value_may_not_load_a_file() {
    let body = "typedef bit [3:0] words_t [2];
        function automatic words_t load(); words_t loaded; $readmemh(\"words.hex\", loaded); return loaded; endfunction
        words_t words = load(); wire [3:0] word = words[at]; assert property (word == 0);";
    let scratch = super::design("input at", body);
    scratch.write("words.hex", "1 2\n");
    scratch
        .rtlmon("prove top.sv")
        .exits(2)
        .says(&["the function `load` loads a memory file"]);
}

#[test]
fn a_process_may_write_a_variable_with_both_operators() {
    let body = "logic [3:0] sum, total, words [4], old;
        always @(posedge clk) if (rst) begin sum <= 0; total <= 0; end else begin sum = d + 1; total <= sum; end
        always @(posedge clk or posedge rst)
          if (rst) for (int i = 0; i < 4; i++) words[i] = 0;
          else begin words[d[1:0]] <= 3; old <= words[0]; end
        default disable iff (rst);
        at_once: assert property (d == 2 |=> total == 3);
        cleared: assert property (words[1] inside {0, 3}); never_written: assert property (words[1] == 0);
        scheduled: assert property (d == 0 && words[0] == 0 |=> old == 0);";

    let output = prove("input rst, input [3:0] d", body, "");
    expect(
        &output,
        &[
            ("proved", "at_once cleared scheduled"),
            ("failed", "never_written"),
        ],
    );

    let overtaken = "logic q [2]; always @(posedge clk) begin q[d] <= 0; q[d] = 1; \
         end\nassert property (d |=> q[1]);";
    prove("input d", overtaken, "")
        .exits(2)
        .says(&["blocking assignment", "q[d] <= 0; q[d] = 1;"]);
}

#[test]
fn either_of_two_processes_may_win_a_word() {
    let body = "logic [1:0] shared [2], ordered [2];
        always @(posedge clk) if (write[0]) shared[at[0]] <= 2;
        always @(posedge clk) if (write[1]) shared[at[1]] <= 3;
        always @(posedge clk) begin if (write[0]) ordered[at[0]] <= 2; if (write[1]) ordered[at[1]] <= 3; end
        first: assert property (write == 3 && at == 0 |=> shared[0] == 2);
        second: assert property (write == 3 && at == 0 |=> shared[0] == 3);
        apart: assert property (write == 3 && at == 2 |=> shared[0] == 2 && shared[1] == 3);
        last_wins: assert property (write == 3 && at == 0 |=> ordered[0] == 3);";
    expect(
        &prove("input [1:0] write, at", body, ""),
        &[("failed", "first second"), ("proved", "apart last_wins")],
    );
}

#[test]
fn a_combinational_read_before_the_write_is_refused() {
    let processes = "logic inner, stale, some, branched, held, parity; logic [2:0] carry; logic [1:0] pair;
        always @* begin stale = inner; inner = d[0]; end
        always_comb begin if (d[1]) some = 0; branched = some; some = d[0]; end
        always_comb begin held = held; if (d[1]) held = d[0]; end
        always_comb begin
          pair[0] = d[0]; pair[1] = pair[0]; carry[0] = 1;
          for (int i = 0; i < 2; i++) begin carry[i + 1] = carry[i] & d[i]; if (i == 0) parity = d[0]; else parity = parity ^ d[i]; end
        end";

    let prove = |read: &str| {
        prove(
            "input [1:0] d",
            &format!("{processes} p: assert property ({read});"),
            "",
        )
    };

    prove("stale == d[0]")
        .exits(2)
        .says(&["reads `inner` before it assigns it"]);
    prove("branched == 0")
        .exits(2)
        .says(&["reads `some` before it assigns it"]);
    expect(
        &prove("carry[2] == &d && parity == ^d && pair[1] == d[0] && (!d[1] || held == d[0])"),
        &[("proved", "p")],
    );
}

#[test]
fn an_unclocked_assertion_may_fail_before_any_of_several_clocks_has_ticked() {
    let body = "logic q = 0, r = 0;
        always @(posedge clk) q <= a;
        always @(posedge other) r <= q;
        follows: assert property (@(posedge other) r);
        always_comb either: assert (a || b);";

    let output = prove("input other, a, b", body, "");
    expect(&output, &[("failed", "follows either")]);
    assert_eq!(output.failing_cycles()["either"], [0]);
}
