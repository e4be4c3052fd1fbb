//! From an attached design to an iCE40 bitstream, with Yosys, nextpnr and icepack.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use rtlmon_monitor_gen::{Attached, Repair};
use rtlmon_support::output::MARKER;
use rtlmon_support::tool::WorkDirectory;
use rtlmon_support::{Diagnostic, Result};

use crate::source::Source;
use crate::yosys::{Hdl, Reader, has_slang, members, quoted, read_json, require_slang};

pub struct FpgaTarget {
    /// As nextpnr names it, such as `hx8k`.
    pub device: String,
    pub package: Option<String>,
    /// The text of a PCF file. Without one, only clocks and I/O cells get pins, which nextpnr
    /// chooses.
    pub pins: Option<String>,
    pub megahertz: f64,
}

#[derive(Debug, Clone)]
pub struct Placed {
    /// Used, and available.
    pub cells: (u64, u64),
    pub rams: (u64, u64),
    /// Each clock's net and the most MHz that it can run at.
    pub clocks: Vec<(String, f64)>,
    /// Each clock that fails timing, with the MHz that it reaches and those that it must.
    pub too_slow: Vec<(String, f64, f64)>,
}

pub struct Built {
    pub with_monitors: Placed,
    pub without_monitors: Placed,
    pub bitstream: Vec<u8>,
    /// The synthesized design, in Verilog.
    pub netlist: String,
}

/// Makes plain wires of the ports that only the fabric's logic uses, since a module may have more
/// than a package has pins.
const WITHOUT_DATA_PINS: &str = "\
    splitnets -ports\n\
    select -set fabric t:SB_LUT4 t:SB_CARRY t:SB_DFF* t:SB_RAM* t:SB_SPRAM* t:SB_MAC16\n\
    select -set pinned t:* @fabric %d %x1 @fabric %x1:+[C,RCLK,RCLKN,WCLK,WCLKN,CLOCK,CLK]\n\
    delete -port x:* @pinned %d";

/// Yosys's own reader is the usual one for iCE40, and gets plain Verilog. All else needs
/// `read_slang`.
fn synthesize(work: &WorkDirectory, design: &Hdl, script: &str) -> Result<()> {
    let run = |reader| {
        design.run(
            work,
            reader,
            "read_verilog -lib +/ice40/cells_sim.v",
            script,
        )
    };

    if let Some(feature) = Source::new(design.files)?.beyond_plain_verilog() {
        require_slang(&format!(
            "the design has {feature}, which Yosys's own reader may get wrong"
        ))?;
        return run(Reader::Slang(""));
    }

    match run(Reader::Verilog) {
        Err(_) if has_slang() => run(Reader::Slang("")),
        result => result
            .map_err(|error| error.help("`rtlmon doctor --install` gives a Yosys that reads more")),
    }
}

/// Synthesizes with `prepare` run on the elaborated design, and places the result. Its files stay
/// in the work.
pub fn place_and_route(
    work: &WorkDirectory,
    design: &Hdl,
    prepare: &str,
    target: &FpgaTarget,
) -> Result<Placed> {
    let top = design.top;
    let [json, verilog] = ["netlist.json", "netlist.out"].map(|name| quoted(work, name));
    let unpin = if target.pins.is_none() {
        WITHOUT_DATA_PINS
    } else {
        ""
    };

    // Later versions of Yosys leave a cell for each flattened scope, which earlier ones of nextpnr
    // refuse.
    let script = format!(
        "hierarchy -top {top}\n{prepare}\nsynth_ice40 -top {top}\n\
         delete t:$scopeinfo\nwrite_verilog -noattr {verilog}\n{unpin}\nwrite_json {json}"
    );
    synthesize(work, design, &script)?;
    run_nextpnr(work, target)?;
    read_report(work, target)
}

/// From `netlist.json` to `placed.asc` and `report.json`.
fn run_nextpnr(work: &WorkDirectory, target: &FpgaTarget) -> Result<()> {
    let mut nextpnr = Command::new("nextpnr-ice40");
    nextpnr.args([
        "--quiet",
        "--json",
        "netlist.json",
        "--asc",
        "placed.asc",
        "--report",
        "report.json",
        "--timing-allow-fail",
    ]);
    nextpnr
        .arg(format!("--{}", target.device))
        .arg(format!("--freq={}", target.megahertz));
    nextpnr.args(
        target
            .package
            .iter()
            .map(|package| format!("--package={package}")),
    );

    if let Some(pins) = &target.pins {
        // nextpnr knows a port of one bit only by its bare name, and passes over a name that it
        // does not know.
        let bare = pins
            .lines()
            .filter(|line| line.contains("rtlmon_") && line.contains("[0]"));
        work.write(
            "pins.pcf",
            format!(
                "{pins}\n{}\n",
                bare.map(|line| line.replace("[0]", "")).join("\n")
            ),
        )?;
        nextpnr.args(["--pcf", "pins.pcf"]);
    }

    work.run(&mut nextpnr, "nextpnr-ice40").map(drop)
}

fn read_report(work: &WorkDirectory, target: &FpgaTarget) -> Result<Placed> {
    let report: serde_json::Value = read_json(work, "report.json")?;
    let usage = |kind: &str| {
        ["used", "available"]
            .map(|key| report["utilization"][kind][key].as_u64().unwrap_or(0))
            .into()
    };

    let mut clocks = Vec::new();
    let mut too_slow = Vec::new();
    for (net, speeds) in members(&report["fmax"]) {
        let name = net.split('$').find(|part| !part.is_empty()).unwrap_or(net);
        let achieved = speeds["achieved"].as_f64().unwrap_or(0.0);
        let needed = speeds["constraint"].as_f64().unwrap_or(target.megahertz);
        clocks.push((name.to_owned(), achieved));
        too_slow.extend((achieved < needed).then(|| (name.to_owned(), achieved, needed)));
    }

    Ok(Placed {
        cells: usage("ICESTORM_LC"),
        rams: usage("ICESTORM_RAM"),
        clocks,
        too_slow,
    })
}

/// An added port that has no pin is left out, so that nothing drives a pin of the board by chance.
///
/// `plain` has nothing but monitors added, which go when their ports do.
pub fn build(
    [attached, plain]: [&Attached; 2],
    top: &str,
    directory: &Path,
    target: &FpgaTarget,
) -> Result<Built> {
    let unpinned = unpinned_ports(&attached.ports, target)?;
    let without = |ports: &[&String]| {
        ports
            .iter()
            .map(|port| format!("delete -port {top}/{port}\n"))
            .join("")
    };
    let bare = format!(
        "{}setattr -unset keep rtlmon_* w:*u_rtlmon*",
        without(&plain.ports.iter().collect_vec())
    );

    let monitored = WorkDirectory::new()?;
    let original = WorkDirectory::new()?;
    let place = |work, design: &Attached, prepare: &str| {
        let hdl = Hdl {
            files: &design.files,
            top,
            directory,
        };
        place_and_route(work, &hdl, prepare, target)
    };
    let (with_monitors, without_monitors) = rayon::join(
        || place(&monitored, attached, &without(&unpinned)),
        || place(&original, plain, &bare),
    );
    let with_monitors = with_monitors?;
    let without_monitors = without_monitors?;

    let bitstream = pack(&monitored)?;
    let netlist = format!("// {MARKER}\n{}", monitored.read_text("netlist.out")?);
    Ok(Built {
        with_monitors,
        without_monitors,
        bitstream,
        netlist,
    })
}

/// The added ports that the pin file leaves out. It is an error if nothing could then be read.
fn unpinned_ports<'p>(added_ports: &'p [String], target: &FpgaTarget) -> Result<Vec<&'p String>> {
    let words = target
        .pins
        .iter()
        .flat_map(|pins| pins.lines())
        .flat_map(|line| line.split('#').next())
        .flat_map(|line| line.split([' ', '\t', '[']))
        .collect_vec();
    let unpinned = added_ports
        .iter()
        .filter(|port| target.pins.is_some() && !words.contains(&port.as_str()))
        .collect_vec();

    let is_of_status = |port: &&&String| {
        ["rtlmon_uart", "rtlmon_axi"]
            .iter()
            .any(|start| port.starts_with(start))
    };
    if let Some(port) = unpinned.iter().find(is_of_status) {
        return Err(Diagnostic::new(format!(
            "the pin file does not place `{port}`, which the status block needs"
        )));
    }

    // Monitors that steer a repair stay without any pin.
    if unpinned.len() == added_ports.len()
        && added_ports.iter().all(|port| port != Repair::MOVE_PORT)
    {
        let error = Diagnostic::new(
            "the pin file places none of the monitors' ports, so synthesis would remove them all",
        );
        return Err(error.help(format!(
            "give a pin to one of {}; `--status uart` needs only one",
            added_ports.iter().join(", ")
        )));
    }

    Ok(unpinned)
}

/// The bitstream of `placed.asc`, marked as rtlmon's.
fn pack(work: &WorkDirectory) -> Result<Vec<u8>> {
    // icepack copies the lines after `.comment` to the start of the bitstream.
    let placed = work.read_text("placed.asc")?;
    work.write(
        "marked.asc",
        format!(
            ".comment\n{MARKER}\n{}",
            &placed[placed.find(".device").unwrap_or(0)..]
        ),
    )?;
    work.run(
        Command::new("icepack").args(["marked.asc", "bitstream.bin"]),
        "fpga-icestorm",
    )?;
    work.read("bitstream.bin")
}
