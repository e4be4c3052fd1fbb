//! A proof that cannot fail proves nothing.

use std::time::Duration;

use rtlmon_frontend::{Elaborator, Syntax};
use rtlmon_monitor_gen::{Detect, Options, Standalone};
use rtlmon_netlist_flow::{Equivalence, compare};
use rtlmon_support::SourceFile;

fn monitor(bound: u32, detect: Detect, optimize: bool) -> Standalone {
    let source = format!(
        "module top (input clk, rst, req, ack);\nassert property (@(posedge clk) disable iff (rst) \
         req |-> ##[1:{bound}] ack);\nendmodule"
    );
    let syntax = Syntax::from_files(&[SourceFile::new("top.sv", &source)]).unwrap();
    let design = Elaborator::new(&syntax, &[]).unwrap().finish().unwrap();
    Standalone::new(
        &design,
        0.into(),
        Options {
            detect,
            optimize,
            ..Options::default()
        },
        true,
    )
    .unwrap()
}

#[test]
fn a_timer_that_is_off_by_one_or_misses_later_failures_is_caught() {
    let against_plain = |bound, detect| {
        compare(
            &monitor(bound, Detect::First, true),
            &monitor(12, detect, false),
            detect,
            Duration::from_secs(100),
        )
        .unwrap()
    };

    assert_eq!(against_plain(12, Detect::First), Equivalence::Equal);
    assert!(matches!(
        against_plain(13, Detect::First),
        Equivalence::Differs(12..)
    ));
    assert!(matches!(
        against_plain(12, Detect::Every),
        Equivalence::Differs(13..)
    ));
}
