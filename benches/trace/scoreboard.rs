//! Whether the time for attempts that hold values grows as their number does.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use rand::SeedableRng;
use rand::seq::{SliceRandom, index};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{check, judged, kept, measure};

const ATTEMPTS: usize = 40_000;
const CONSEQUENTS: [&str; 3] = [
    "strong(##[1:$] o == x)",
    "s_eventually (!v && o == x)",
    "##[1:1000000] o == x",
];

/// Different values all go in, and then come out in another order.
fn write_trace(attempts: usize) -> PathBuf {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let sent = index::sample(&mut random, 1 << 31, attempts).into_vec();
    let mut received = sent.clone();
    received.shuffle(&mut random);

    let path = kept(&format!("scoreboard-{attempts}.csv"));
    let mut file = BufWriter::new(File::create(&path).unwrap());
    writeln!(file, "v,d,o").unwrap();
    for value in sent {
        writeln!(file, "1,{},0", value + 1).unwrap();
    }
    for value in received {
        writeln!(file, "0,0,{}", value + 1).unwrap();
    }
    path
}

pub fn run() {
    println!(
        "\nSeconds for {ATTEMPTS} live attempts of `(v, x = d) |-> ...`, and for ten times as many"
    );
    let traces = [ATTEMPTS, 10 * ATTEMPTS].map(write_trace);
    let source = kept("scoreboard.sv");
    for consequent in CONSEQUENTS {
        let text = format!(
            "module top (input clk, v, input [31:0] d, o);
              property returns; logic [31:0] x; (v, x = d) |-> {consequent}; endproperty
              assert property (@(posedge clk) returns);
            endmodule"
        );
        std::fs::write(&source, text).unwrap();

        let mut commands = traces.each_ref().map(|trace| check(&[&source], trace, 1));
        let [few, many] = measure(3, commands.each_mut());
        println!(
            "{consequent:<30} {:>6.2} {:>6.2}  {:>4.0} MB  under a second: {}",
            few.cpu,
            many.cpu,
            many.megabytes,
            judged(few.cpu < 1.0)
        );
    }
}
