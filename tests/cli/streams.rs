//! Side signals of streams, and captures that are cut short.

use crate::support::Scratch;

const SINK: &str = "module top (input logic s_aclk, s_aresetn, s_tvalid, s_tlast, s_parity, s_out_tready, b_valid,
    input logic [31:0] s_tdata, input logic [3:0] s_tkeep, s_tstrb, s_tdest, s_tid, b_data, b_tag, input logic [69:0] s_tuser,
    output logic s_tready, s_out_tvalid, b_ready);
  logic [31:0] sum = 1;
  always_ff @(posedge s_aclk)
    if (!s_aresetn) sum <= 1;
    else sum <= (sum ^ sum >> 15) * 2654435761 + s_tuser[31:0] + s_tuser[69:38] + 32'({s_tstrb, s_tdest, s_tid, s_parity, b_tag});
  assign {s_tready, b_ready, s_out_tvalid} = {&sum[21:20], sum[24], sum[25]};
`ifdef SLOW
  logic [3:0] changes = 0;
  always @(b_data) changes <= changes + 1;
  always_comb if (changes == 3 && sum == 0) $stop;
`endif
  default clocking @(posedge s_aclk); endclocking
  default disable iff (!s_aresetn);
  routed: assume property (s_tvalid |-> s_tid != 0 || sum[10:6] != 0 || $past(s_tvalid && !s_tready));
  held: assert property (s_tvalid && !s_tready |=> $stable({s_tuser, s_tdest, s_tid, s_tstrb, s_parity}));
  tag_held: assert property (b_valid && !b_ready |=> $stable(b_tag));
  strobes_are_kept: assert property (s_tvalid |-> (s_tstrb & ~s_tkeep) == 0);
  in_range: assert property (s_tvalid |-> s_tdest inside {[2:5]});
  moves: cover property (s_tvalid && s_tready ##1 s_tvalid && $changed(s_tuser[69]) && $changed(s_tdest) && $changed(s_parity));
  other_port_moves: cover property (s_tvalid && !s_tready ##1 $changed(s_out_tready));
  sums: cover property (sum[30:28] == 0);
endmodule";

const BENCH: &str =
    "sources = ['top.sv']\nreset_every = 2000\ninputs = { s_tdest = { min = 2, max = 5 } }
stream = [
  { axis = 's', length = { min = 1, max = 40 }, idle = 0.2 },
  { valid = 'b_valid', ready = 'b_ready', data = 'b_data', side = ['b_tag'], length = 3 },
]";

#[test]
fn side_signals_hold_during_a_stall_on_tapes_and_in_single_cycles() {
    let scratch = Scratch::with(&[("top.sv", SINK), ("bench.toml", BENCH)]);
    let [taped, single] = ["", "-D SLOW"].map(|flags| {
        let output = scratch
            .rtlmon(&format!("sim bench.toml --cycles 20000 --json {flags}"))
            .exits(0);
        assert!(
            !output.stderr.contains("warning") && !output.stderr.contains("disagreed"),
            "{}",
            output.stderr
        );

        let outcome = |property: serde_json::Value| {
            [property["status"].clone(), property["hit_count"].clone()]
        };
        output
            .properties()
            .into_iter()
            .map(|(name, property)| (name, outcome(property)))
            .collect::<Vec<_>>()
    });

    assert_eq!(taped, single);
    for (name, [status, _]) in taped {
        assert!(
            status == "passed" || status == "covered" || name == "routed",
            "{name} is {status}"
        );
    }

    scratch.write("bench.toml", BENCH.replace("['b_tag']", "['b_data']"));
    scratch
        .rtlmon("sim bench.toml")
        .exits(2)
        .says(&["drives `b_data` in two ways"]);
}

#[test]
fn a_packet_that_is_cut_short_is_an_error() {
    let bench = "sources = ['top.sv']\n[[stream]]\naxis = 's'\npcap = 'in.pcap'";
    let scratch = Scratch::with(&[("top.sv", SINK), ("bench.toml", bench)]);

    for order in [u32::to_le_bytes, u32::to_be_bytes] {
        let words = |words: &[u32]| {
            words
                .iter()
                .flat_map(|&word| order(word))
                .collect::<Vec<u8>>()
        };
        let start = [
            words(&[0xa1b2_c3d4, 0, 0, 0, 65535, 1]),
            words(&[0, 0, 2, 2]),
            vec![7; 2],
        ]
        .concat();

        let cases = [
            (
                [words(&[0, 0, 40, 100]), vec![7; 40]],
                "packet 2 has only 40 of its 100 bytes",
            ),
            (
                [words(&[0, 0, 100, 100]), vec![7; 60]],
                "packet 2, after 60 of its 100 bytes",
            ),
            ([words(&[0, 0]), Vec::new()], "the header of packet 2"),
        ];

        for (rest, said) in cases {
            scratch.write("in.pcap", [start.clone(), rest.concat()].concat());
            scratch
                .rtlmon("sim bench.toml")
                .exits(2)
                .says(&[said, "bench.toml:4"]);
        }
    }
}
