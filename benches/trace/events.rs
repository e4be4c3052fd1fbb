//! Events a second over SEQUENCE traces, and whether twice the trace takes twice the time.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{check, judged, kept, measure};

const EVENTS: usize = 6_000_000;
/// Each with whether it is a safety property. All hold, and only the trace's end tells.
const PROPERTIES: [(&str, bool, &str); 7] = [
    (
        "safety.mcl",
        true,
        "[true* . 'REQ.*' . (not 'ACK.*')* . 'REQ.*'] false",
    ),
    (
        "fixed_point.mcl",
        true,
        "nu X . (['ACK.*'] false and ['REQ.*'] nu Y . (['REQ.*'] false and ['DATA.*'] Y and \
         ['ACK.*'] X))",
    ),
    (
        "bounded.mtl",
        true,
        "assert p: always ('REQ.*' -> eventually[1:1000] 'ACK.*');",
    ),
    (
        "liveness.mcl",
        false,
        "[true* . 'REQ.*'] mu X . (<true> true and [not 'ACK.*'] X)",
    ),
    (
        "nested.mcl",
        false,
        "[true*] (<true* . 'REQ.*'> true implies <true* . 'REQ.*' . true* . 'ACK.*'> [true] \
         <true*> <'ACK.*'> true)",
    ),
    (
        "search.seq",
        false,
        "<while> [REQ.*] | [DATA.*] | [ACK.*]\n<deadlock>\n",
    ),
    ("model.aut", false, ""),
];

/// Requests, each with some data and an answer. Labels carry a number below `values`.
fn write_trace(events: usize, values: u32) -> PathBuf {
    let path = kept(&format!("{events}-of-{values}.seq"));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut file = BufWriter::new(File::create(&path).unwrap());
    let mut written = 0;
    while written < events {
        let data = random.random_range(0..4);
        for gate in ["REQ"]
            .into_iter()
            .chain(std::iter::repeat_n("DATA", data))
            .chain(["ACK"])
        {
            writeln!(
                file,
                "\"{gate} !PORT0 !{}\"",
                random.random_range(0..values)
            )
            .unwrap();
        }
        written += data + 2;
    }

    file.flush().unwrap();
    path
}

/// It guesses on each request whether data will follow.
fn model(values: u32) -> String {
    let moves = [
        (0, "REQ", 1),
        (0, "REQ", 2),
        (1, "DATA", 1),
        (1, "DATA", 2),
        (2, "ACK", 0),
    ];
    let lines = (0..values).flat_map(|value| {
        moves.map(|(from, gate, to)| format!("({from}, \"{gate} !PORT0 !{value}\", {to})\n"))
    });
    format!(
        "des (0, {}, 3)\n{}",
        values as usize * moves.len(),
        lines.collect::<String>()
    )
}

pub fn run() {
    let traces = [(EVENTS, 16), (2 * EVENTS, 16), (EVENTS, u32::MAX)]
        .map(|(events, values)| write_trace(events, values));
    println!(
        "SEQUENCE, {EVENTS} events: millions a second of CPU time with 48 labels and with all \
         distinct, and the cost of twice the events"
    );

    let mut slowest = f64::MAX;
    let mut steepest = 0f64;
    let mut memory = 0f64;
    for (name, is_safety, text) in PROPERTIES {
        let path = kept(name);
        let is_model = text.is_empty();
        std::fs::write(&path, if is_model { model(16) } else { text.to_owned() }).unwrap();

        let mut commands =
            [0, 1, if is_model { 0 } else { 2 }].map(|trace| check(&[&path], &traces[trace], 1));
        let [once, twice, distinct] = measure(3, commands.each_mut());
        let [few, many] = [once, distinct].map(|cost| EVENTS as f64 / cost.cpu / 1e6);
        let shown = if is_model {
            "-".to_owned()
        } else {
            format!("{many:.1}")
        };

        println!(
            "  {name:<18}{few:>7.1}{shown:>7}{:>7.2}",
            twice.cpu / once.cpu
        );
        slowest = slowest.min(if is_safety { few.min(many) } else { f64::MAX });
        steepest = steepest.max(twice.cpu / once.cpu);
        memory = memory.max(twice.megabytes).max(distinct.megabytes);
    }

    println!(
        "  the slowest safety formula runs at {slowest:.1} million (at least 10: {})",
        judged(slowest >= 10.0)
    );
    println!(
        "  twice the events cost at most {steepest:.2} times as much (linear: {}), in {memory:.0} \
         MB",
        judged(steepest < 2.5)
    );
}
