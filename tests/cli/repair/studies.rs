//! The case studies, smaller than `make repair` runs them.

use serde_json::Value;

use super::filter;
use crate::support::{Scratch, in_repository};

fn best(report: &Value) -> &str {
    report["moves"][report["best_move"].as_u64().unwrap() as usize]["assignment"]
        .as_str()
        .unwrap()
}

fn figure(study: &Value, name: &str) -> f64 {
    study["failed_rounds"][name].as_f64().unwrap()
}

#[test]
fn greedy_never_finds_the_fix_and_learning_beats_chance() {
    let run = |flags: &str| {
        Scratch::with(&[])
            .rtlmon(&format!("repair {} --json {flags}", filter("paper.toml")))
            .exits(0)
            .json()
    };
    let report = run("--strategy greedy,uniform,rwm --seeds 1..400 --rounds 400");
    let [greedy, uniform, rwm] = [0, 1, 2].map(|index| &report["strategies"][index]);
    assert_eq!(best(&report), "count_d = 1");
    assert!(
        (170.0..190.0).contains(&figure(greedy, "mean")) && greedy["seeds_ending_on_best"] == 0,
        "{greedy}"
    );

    // One move in eleven is right, so the draws until it comes up have a mean of 11.
    assert!((9.5..12.5).contains(&figure(uniform, "mean")), "{uniform}");
    assert!(
        figure(rwm, "mean") < 4.5 && 3.0 * figure(rwm, "sd") < figure(uniform, "sd"),
        "{rwm}"
    );
    assert_eq!(rwm["seeds_ending_on_best"], 400);
    assert_eq!(
        run("--strategy rwm --seeds 1..400 --rounds 400 -j 1")["strategies"][0],
        *rwm
    );
    assert_eq!(
        run(&format!(
            "--strategy greedy --table {}",
            filter("tables/natural.toml")
        ))["failed_rounds"]["max"],
        1
    );

    let cheap = run("--score current --seeds 1..400 --rounds 400");
    assert!(
        (figure(rwm, "mean") + 1.0..figure(uniform, "mean")).contains(&figure(&cheap, "mean")),
        "{}",
        cheap["failed_rounds"]
    );
}

#[test]
fn mistakes_grow_with_the_moves_unless_they_are_learned_from() {
    let scratch = Scratch::with(&[]);
    let flags =
        "--strategy uniform,rwm --scaling --seeds 1..400 --rounds 300 --json --html page.html";
    let report = scratch
        .rtlmon(&format!("repair {} {flags}", filter("paper.toml")))
        .exits(0)
        .json();

    let points = report["scaling"].as_array().unwrap();
    assert_eq!(
        points
            .iter()
            .map(|point| point["moves"].as_u64().unwrap())
            .collect::<Vec<_>>(),
        [4, 8, 11]
    );

    for point in points {
        let moves = point["moves"].as_f64().unwrap();
        assert!(
            (figure(&point["strategies"][0], "mean") / moves - 1.0).abs() < 0.15,
            "{point}"
        );
        assert!(
            figure(&point["strategies"][1], "mean") < moves.log2() + 1.0,
            "{point}"
        );
    }
    assert_eq!(scratch.read("page.html").matches("<circle").count(), 6);
}

#[test]
fn two_faults_need_two_changes_and_one_fault_gets_one() {
    let run = |bug: u32| {
        let flags = format!(
            "--table {} -G ALPHABET=32 -G LEN=64 -G BUG={bug} --json",
            filter("tables/two_faults.toml")
        );
        Scratch::with(&[])
            .rtlmon(&format!("repair {} {flags}", filter("bench.toml")))
            .exits(0)
            .json()
    };

    let report = run(2);
    assert_eq!(
        best(&report),
        "count_d = 1 when stale and count_d = count + 1'b1 when !stale"
    );

    // The first symbol of a packet is stale, and only that site can mend its count.
    let diagnosis = &report["diagnosis"];
    assert_eq!(
        diagnosis["values"],
        serde_json::json!({"u_spec.count_d": "1", "u_impl.count_d": "0"})
    );
    assert_eq!(diagnosis["sites"], report["moves"][1]["sources"]);
    assert_eq!(best(&run(1)), "count_d = 1 when stale");
}

#[test]
fn the_robots_priority_inversion_is_found_and_repaired() {
    let scratch = Scratch::with(&[]);
    let bench = in_repository("testbenches/robot/bench.toml");
    scratch
        .rtlmon(&format!("sim {bench:?} --cycles 20000"))
        .exits(0);
    scratch
        .rtlmon(&format!("sim {bench:?} --cycles 20000 -G INVERSION=1"))
        .exits(1)
        .says(&["FAILED    robot.u_props.motor_deadline"]);
    let report = scratch
        .rtlmon(&format!("repair {bench:?} -G INVERSION=1 --json"))
        .exits(0)
        .json();

    // Any priority from the sensor task's to the radio's will do.
    assert!(
        (2..=6).any(
            |priority| best(&report) == format!("planner_priority = {priority} when is_locked")
        ),
        "{}",
        best(&report)
    );
}
