//! Traces that are checked as they arrive.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Stdio};

use crate::support::{Scratch, Stimulus};

const DESIGN: &str =
    "module top (input clk, a);\np: assert property (@(posedge clk) a |=> a);\nendmodule";

struct Monitor {
    child: Child,
    out: BufReader<ChildStdout>,
}

impl Monitor {
    /// Gives its first note too, after which it is ready.
    fn start(scratch: &Scratch, arguments: &str) -> (Self, String) {
        let mut command = scratch.command(&format!("check {arguments} --idle 60"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();

        let mut note = String::new();
        BufReader::new(child.stderr.as_mut().unwrap())
            .read_line(&mut note)
            .unwrap();
        (
            Self {
                out: BufReader::new(child.stdout.take().unwrap()),
                child,
            },
            note,
        )
    }

    /// Waits for a line, which must come before the report at the end.
    fn says(&mut self, part: &str) {
        let line = (&mut self.out)
            .lines()
            .map(Result::unwrap)
            .find(|line| line.contains(part) || line.starts_with("FAILED"));
        assert!(
            line.as_ref().is_some_and(|line| line.contains(part)),
            "no {part:?} before {line:?}"
        );
    }

    fn ends(mut self, status: i32, part: &str) {
        let mut rest = String::new();
        self.out.read_to_string(&mut rest).unwrap();
        assert!(
            self.child.wait().unwrap().code() == Some(status) && rest.contains(part),
            "{rest}"
        );
    }
}

/// Sends a trace in pieces that end inside a word, and waits for each failure before it sends more.
fn feed(monitor: &mut Monitor, mut writer: impl Write) {
    let trace = Stimulus::of(&[("a", "1000100")]).vcd();
    let first = trace.find("#25").unwrap() + 2;
    let second = trace.find("#65").unwrap() + 2;
    writer.write_all(&trace.as_bytes()[..first]).unwrap();
    monitor.says("fails first on cycle 1 (15 ns), in the attempt from cycle 0");
    writer.write_all(&trace.as_bytes()[first..second]).unwrap();
    monitor.says("top.p failed on cycle 5 (55 ns)");
    writer.write_all(&trace.as_bytes()[second..]).unwrap();
}

#[test]
fn a_pipe_and_a_connection_are_checked_until_they_close() {
    let scratch = Scratch::with(&[("top.sv", DESIGN)]);
    let (mut monitor, _) = Monitor::start(&scratch, "top.sv --trace - --follow");
    let pipe = monitor.child.stdin.take().unwrap();
    feed(&mut monitor, pipe);
    monitor.ends(1, "1 failed (7 cycles of tb)");

    let (mut monitor, note) = Monitor::start(&scratch, "top.sv --listen 0");
    let address = note
        .trim()
        .strip_prefix("Listening on ")
        .unwrap()
        .trim_end_matches('.');
    assert!(address.starts_with("127.0.0.1:"), "{note}");
    feed(&mut monitor, TcpStream::connect(address).unwrap());
    monitor.ends(1, "1 failed (7 cycles of tb)");
}

#[test]
fn a_file_is_followed_from_before_it_exists_until_ctrl_c_or_silence() {
    let scratch = Scratch::with(&[("top.sv", DESIGN)]);
    let (mut monitor, _) = Monitor::start(&scratch, "top.sv --trace t.vcd --follow");
    feed(
        &mut monitor,
        std::fs::File::create(scratch.path("t.vcd")).unwrap(),
    );
    scratch
        .tool("", &format!("sh -c 'kill -INT {}'", monitor.child.id()))
        .exits(0);
    monitor.ends(1, "FAILED    top.p  on 2 cycles");
    assert_eq!(
        scratch
            .rtlmon("check top.sv --trace t.vcd --follow --idle 1 --json")
            .exits(1)
            .failing_cycles()["p"],
        [1, 5]
    );
}

#[test]
fn rows_and_events_are_judged_as_they_come() {
    let scratch = Scratch::with(&[
        ("top.sv", DESIGN),
        ("f.mcl", "[true* . \"ERROR\"] false"),
        ("f.mtl", "assert never_b: always !\"B\";"),
    ]);
    let (mut monitor, _) = Monitor::start(&scratch, "top.sv --trace - --follow");
    monitor
        .child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(b"a\n1\n0\n")
        .unwrap();
    monitor.says("fails first on cycle 1");
    monitor
        .child
        .stdin
        .take()
        .unwrap()
        .write_all(b"0\n")
        .unwrap();
    monitor.ends(1, "3 cycles");

    let (mut monitor, _) = Monitor::start(&scratch, "f.mtl --trace - --follow");
    monitor
        .child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(b"\"A\"\n\"B\"\n")
        .unwrap();
    monitor.says("fails first on event 2 of trace 1");
    monitor
        .child
        .stdin
        .take()
        .unwrap()
        .write_all(b"\"C\"\n")
        .unwrap();
    monitor.ends(1, "3 events");

    // The verdict is certain, so it does not wait for the pipe to close.
    let (mut monitor, _) = Monitor::start(&scratch, "f.mcl --trace - --follow");
    monitor
        .child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(b"\"A\"\n\"ERROR\"\n")
        .unwrap();
    monitor.ends(1, "fails at event 2 of trace 1");
}
