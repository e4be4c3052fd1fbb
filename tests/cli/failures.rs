//! How a failure is shown: in the terminal, by `show`, in viewers, and on a page.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::Value;

use crate::support::{Scratch, Stimulus};

const DESIGN: &str = "module top (input clk, req, ack, input enum logic [1:0] {IDLE, BUSY, DONE} state, input [7:0] data);
answer: assert property (@(posedge clk) req |-> ##[1:40] ack && state == DONE && data != 0) else $error(\"</script><b id=\\\"hostile\\\">late\");
asked: cover property (@(posedge clk) req);\nnever: cover property (@(posedge clk) req && ack);\nendmodule";

/// The request on cycle 100 is not answered.
fn failed() -> Scratch {
    let row = |name: &str, width, value: &dyn Fn(u64) -> u64| {
        (name.to_owned(), width, (0..200).map(value).collect())
    };
    let rows = [
        row("req", 1, &|cycle| u64::from(cycle == 10 || cycle == 100)),
        row("ack", 1, &|cycle| u64::from(cycle == 14 || cycle == 140)),
        row("state", 2, &|cycle| {
            if cycle == 14 {
                2
            } else {
                u64::from((101..142).contains(&cycle))
            }
        }),
        row("data[7:0]", 8, &|cycle| 1 + cycle / 20),
    ];
    Scratch::with(&[
        ("top.sv", DESIGN),
        ("dump.vcd", &Stimulus(rows.to_vec()).vcd()),
    ])
}

#[test]
fn the_terminal_has_the_attempt_the_term_and_the_cycles_around_and_show_has_them_again() {
    let scratch = failed();
    let failure = "top.answer failed (top.sv:2)
  assert property (@(posedge clk) req |-> ##[1:40] ack && state == DONE && data != 0)
  fails first on cycle 140 (1405 ns), in the attempt from cycle 100
  error: </script><b id=\"hostile\">late
  `ack && state == DONE && data != 0` is false: ack = 1, state = BUSY, data = 8

  cycle  99   100  101  …    131  132  133  134  135  136  137  138  139  140  141  142
    req  _____▔▔▔▔▔_____     ____________________________________________________________
    ack  _______________     _____________________________________________▔▔▔▔▔__________
  state  IDLE ·    BUSY      BUSY ·    ·    ·    ·    ·    ·    ·    ·    ·    ·    IDLE
   data  5    6    ·         7    ·    ·    ·    ·    ·    ·    ·    ·    8    ·    ·
              ^ begins ───────────────────────────────────────────────────^ fails
  show:      rtlmon show rtlmon-out/top.answer.failure.json
";
    scratch
        .rtlmon("check top.sv --trace dump.vcd")
        .exits(1)
        .says(&[failure]);

    for name in [
        "",
        "answer",
        "rtlmon-out",
        "rtlmon-out/top.answer.failure.json",
    ] {
        assert_eq!(
            scratch.rtlmon(&format!("show {name}")).exits(0).stdout,
            failure
        );
    }

    scratch
        .rtlmon("show other")
        .exits(2)
        .says(&["no stored failure"]);
    scratch
        .rtlmon("show top.sv")
        .exits(2)
        .says(&["top.sv is no stored failure"]);
}

#[test]
fn gtkwave_opens_with_the_signals_and_markers() {
    let scratch = failed();
    scratch.rtlmon("check top.sv --trace dump.vcd").exits(1);
    let command = |scratch: &Scratch| {
        scratch
            .rtlmon("show answer --gtkwave --no-launch")
            .exits(0)
            .stdout
            .lines()
            .last()
            .unwrap()
            .to_owned()
    };

    scratch.write(
        "ask.tcl",
        "puts \"shown: [gtkwave::getDisplayedSignals] from [gtkwave::getNamedMarker A] to \
         [gtkwave::getNamedMarker B]\"\ngtkwave::/File/Quit\n",
    );

    let opened = |scratch: &Scratch| {
        scratch.tool(
            "",
            &format!("timeout 60 xvfb-run -a {} -S ask.tcl", command(scratch)),
        )
    };
    opened(&scratch).says(&[
        "tb.clk tb.req tb.ack tb.state[1:0] tb.data[7:0] ",
        "from 1005 to 1405",
    ]);
    std::fs::remove_file(scratch.path("dump.vcd")).unwrap();
    opened(&scratch).says(&["sampled.req sampled.ack sampled.state", "from 1005 to 1405"]);
}

#[test]
fn surfer_is_started_with_its_command_file() {
    let scratch = failed();
    scratch.rtlmon("check top.sv --trace dump.vcd").exits(1);
    scratch.write(
        "bin/surfer",
        "#!/bin/sh\ntest -f \"$1\" && test \"$2\" = -c && /bin/cat \"$3\"\n",
    );
    std::fs::set_permissions(scratch.path("bin/surfer"), PermissionsExt::from_mode(0o755)).unwrap();

    let with_path = |path: &str| {
        scratch.finish(
            scratch
                .command("show answer --surfer")
                .env("PATH", scratch.path(path)),
        )
    };
    with_path("bin").exits(0).says(&[
        "variable_add tb.data\n",
        "marker_set start 1005\nmarker_set fail 1405\n",
    ]);
    with_path("none").exits(2).says(&["cannot run surfer"]);
}

/// Uses the page as a reader would, and leaves what it saw in the title.
const READER: &str = r#"<script type="module">
const svg = document.querySelector("figure svg"), all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const press = (action) => { document.querySelector(`[data-action=${action}]`).click(); return Number(svg.dataset.span); };
const [attempt, failing] = [".attempt", ".failing"].map((selector) => document.querySelector(selector).getBoundingClientRect());
const seen = { names: all("text.name").map((name) => name.firstChild.data), values: texts("text.value"), attempt: Math.round(attempt.width / failing.width),
  touches: Math.abs(attempt.right - failing.left) < 1, hostile: all("b#hostile").length, spans: ["attempt", "in", "all"].map(press) };
svg.dispatchEvent(new WheelEvent("wheel", { deltaY: -100, ctrlKey: true, clientX: 600, cancelable: true }));
seen.spans.push(Number(svg.dataset.span));
svg.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
seen.readout = texts("output")[0];
document.title = JSON.stringify(seen);
</script>"#;

#[test]
fn the_page_draws_zooms_and_keeps_text_as_text() {
    let scratch = failed();
    scratch
        .rtlmon("check top.sv --trace dump.vcd --html report.html")
        .exits(1);

    let page = scratch.read("report.html");
    assert!(
        page.contains("<b>1 of 2</b> covers are hit")
            && !page.contains("src=")
            && !page.contains("<link")
    );
    scratch.write(
        "used.html",
        page.replace("</body>", &format!("{READER}</body>")),
    );

    // Chromium's sandbox does not start for root.
    let sandbox = if scratch.path("used.html").metadata().unwrap().uid() == 0 {
        "--no-sandbox"
    } else {
        ""
    };

    let quiet = "--disable-gpu --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync";
    let line = format!(
        "chromium --headless {sandbox} {quiet} --user-data-dir=profile --window-size=1300,900 \
         --dump-dom used.html"
    );
    let dom = scratch.tool("", &line).exits(0).stdout;
    let seen: Value =
        serde_json::from_str(dom.split("title>").nth(1).unwrap().trim_end_matches("</"))
            .expect(&dom);
    assert_eq!(
        seen["names"],
        serde_json::json!(["req", "ack", "state", "data"])
    );
    assert!(
        seen["values"].as_array().unwrap().contains(&"BUSY".into()),
        "{seen}"
    );
    assert_eq!(
        (&seen["attempt"], &seen["touches"], &seen["hostile"]),
        (&40.into(), &true.into(), &0.into())
    );

    let [attempt, closer, all, wheeled] =
        [0, 1, 2, 3].map(|at| seen["spans"][at].as_f64().unwrap());
    assert!(closer < attempt && all == 157.0 && wheeled < all, "{seen}");
    assert_eq!(seen["readout"], "cycle 139 (1395 ns)");
    scratch
        .rtlmon("check top.sv --trace dump.vcd --html top.sv")
        .exits(1)
        .says(&["rtlmon did not write it"]);
}
