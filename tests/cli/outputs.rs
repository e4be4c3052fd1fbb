//! What commands leave on the disk, also when it fills up or they are killed.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::support::{Scratch, Stimulus, sorted_entries};

const TOP: &str = "module top (input logic clk, a, input logic [3:0] v);
  logic [7:0] count = 0;
  always_ff @(posedge clk) count <= count + 8'(a);
  p: assert property (@(posedge clk) v != 9 || count < 3);
endmodule";
const EVENTS: &str = "sources = ['top.sv']\nevent = [{ when = 'a', label = 'PUT !{v}' }]";

fn trace(cycles: usize) -> String {
    Stimulus::of(&[
        ("a", &"1".repeat(cycles)),
        ("v:4", &"9".repeat(cycles)),
        ("count:8", &"5".repeat(cycles)),
    ])
    .vcd()
}

/// Every file under a folder, by its path there.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = if folder.is_dir() {
        sorted_entries(folder)
    } else {
        Vec::new()
    };
    entries
        .iter()
        .map(|path| {
            (
                path.file_name().unwrap().into(),
                std::fs::read(path).unwrap(),
            )
        })
        .collect()
}

#[test]
fn a_full_disk_leaves_each_file_whole_or_absent() {
    let scratch = Scratch::with(&[("top.sv", TOP), ("b.toml", EVENTS), ("t.vcd", &trace(400))]);
    scratch.write("f.mcl", "[true*] <true> true");
    scratch
        .rtlmon("events b.toml --trace t.vcd -o t.seq")
        .exits(0);

    let commands = [
        "gen top.sv -o out",
        "check top.sv --trace t.vcd -o out --html out/page.html",
        "check f.mcl --trace t.seq -o out --witness out/why.seq",
        "events b.toml --trace t.vcd -o out/run.seq",
        "sim top.sv --seeds 1 --cycles 200 -o out --junit out/results.xml --html out/page.html",
        "explore top.sv -o out --html out/page.html",
    ];
    for command in commands {
        // A failure that was found decides the status even so.
        let status = match scratch.rtlmon(command).status {
            0 => 2,
            1 => 1,
            other => panic!("{command} exits with {other}"),
        };

        let whole = files(&scratch.path("out"));
        for blocks in [0, 1, 4] {
            _ = std::fs::remove_dir_all(scratch.path("out"));
            // A write past this limit fails as one to a full disk does.
            let cut = scratch.shell(&format!(
                "trap '' XFSZ; ulimit -f {blocks}; rtlmon {command}"
            ));
            let left = files(&scratch.path("out"));

            // A report names only the files that were written, so it is whole if it has its end.
            let is_whole = |name: &Path, contents: &Vec<u8>| match name.to_string_lossy() {
                name if name.ends_with(".failure.json") => {
                    serde_json::from_slice::<serde_json::Value>(contents).is_ok()
                }
                name if name.ends_with(".xml") => {
                    contents.trim_ascii_end().ends_with(b"</testsuites>")
                }
                _ => whole.get(name) == Some(contents),
            };

            assert!(
                left.iter().all(|(name, contents)| is_whole(name, contents)),
                "{command} in {blocks}"
            );
            assert!(left == whole || !left.contains_key(Path::new("files.f")));

            if left != whole || blocks == 0 {
                cut.exits(status).says(&["cannot write"]);
            }
        }

        _ = std::fs::remove_dir_all(scratch.path("out"));
    }
}

#[test]
fn a_killed_run_leaves_no_trace_that_looks_whole() {
    let scratch = Scratch::with(&[
        ("top.sv", TOP),
        ("b.toml", EVENTS),
        ("f.mcl", "[true*] true"),
    ]);
    let mut child = scratch
        .command("events b.toml --trace - -o run.seq")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();

    // Far more than the pipe and the reader's buffers hold, so most events are written by the end
    // of this.
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(trace(200_000).as_bytes())
        .unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(scratch.read("run.seq.part").contains("PUT !9"));
    scratch
        .rtlmon("check f.mcl --trace run.seq")
        .exits(2)
        .says(&["holds no events"]);
}

#[test]
fn no_command_replaces_a_file_of_the_users() {
    let cases = [
        (
            "sim top.sv --seeds 1 --cycles 200 -o .",
            "top.p.vcd top.p.json top.p.sh top.p.short.vcd top.p.failure.json",
        ),
        (
            "sim top.sv --seeds 1 --cycles 200 --junit mine --html mine.html",
            "mine mine.html",
        ),
        (
            "events b.toml --trace t.vcd -o run.seq",
            "run.seq run.seq.part",
        ),
        ("prove top.sv -o .", "proofs.json top.p.vcd"),
        ("init top.sv", "bench.toml"),
    ];

    for (command, names) in cases {
        for name in names.split(' ') {
            let scratch = Scratch::with(&[
                ("top.sv", TOP),
                ("b.toml", EVENTS),
                ("t.vcd", &trace(4)),
                (name, "mine"),
            ]);
            let finds_failure = command.starts_with("sim") || command.starts_with("prove");
            scratch
                .rtlmon(command)
                .exits(if finds_failure { 1 } else { 2 })
                .says(&[name]);
            assert_eq!(scratch.read(name), "mine");
        }
    }
}

#[test]
fn names_that_differ_only_in_odd_characters_keep_their_own_files() {
    let top = "module top (input logic clk, input logic [1:0] v);
      a$b: assert property (@(posedge clk) v != 1);
      a_b: assert property (@(posedge clk) v != 2);
    endmodule";
    let scratch = Scratch::with(&[("top.sv", top)]);
    let properties = scratch
        .rtlmon("sim top.sv --seeds 1 --cycles 200 --json")
        .exits(1)
        .properties();

    for (name, value) in [("a$b", "v = 1"), ("a_b", "v = 2")] {
        let replayed = scratch.shell(&format!(
            "{} --json -o again",
            properties[name]["replay"].as_str().unwrap()
        ));
        assert_eq!(replayed.properties()[name]["status"], "failed");
        let shown = scratch
            .rtlmon(&format!("show '{name}'"))
            .exits(0)
            .says(&[value]);
        assert_eq!(shown.stdout.matches(" failed (").count(), 1);
    }
}
