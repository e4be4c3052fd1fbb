//! Finds Yosys, and has it flatten a design.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use rtlmon_frontend::{Diagnostic, Result};
use rtlmon_monitor_gen::GeneratedFile;
use rtlmon_sim_harness::tool::{self, Workshop};

use super::cells::KEPT;
use super::json::{Document, Module};

/// `read_slang` ties a variable that nothing assigns to X, which each reader could then take for another value.
const UNDRIVEN: &str = r#"(* techmap_celltype = "$buf" *)
module undriven (A, Y);
  parameter WIDTH = 1;
  parameter [WIDTH-1:0] _TECHMAP_CONSTMSK_A_ = 0, _TECHMAP_CONSTVAL_A_ = 0;
  input [WIDTH-1:0] A;
  output [WIDTH-1:0] Y;
  wire _TECHMAP_FAIL_ = !(&_TECHMAP_CONSTMSK_A_) || _TECHMAP_CONSTVAL_A_ !== {WIDTH{1'bx}};
endmodule
"#;

/// Makes a division by zero X. Yosys's own mapping gives it some value.
const DIVISION: &str = r#"(* techmap_celltype = "$div $mod" *)
module guarded (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1, _TECHMAP_CELLTYPE_ = "";
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;
  wire [Y_WIDTH-1:0] result;
  if (_TECHMAP_CELLTYPE_ == "$div") \$div #(.A_SIGNED(A_SIGNED), .B_SIGNED(B_SIGNED), .A_WIDTH(A_WIDTH), .B_WIDTH(B_WIDTH), .Y_WIDTH(Y_WIDTH)) u (.A(A), .B(B), .Y(result));
  else \$mod #(.A_SIGNED(A_SIGNED), .B_SIGNED(B_SIGNED), .A_WIDTH(A_WIDTH), .B_WIDTH(B_WIDTH), .Y_WIDTH(Y_WIDTH)) u (.A(A), .B(B), .Y(result));
  \$mux #(.WIDTH(Y_WIDTH)) choice (.A({Y_WIDTH{1'bx}}), .B(result), .S(|B), .Y(Y));
endmodule
"#;

pub struct Yosys {
    program: PathBuf,
    has_slang: bool,
}

impl Yosys {
    /// The one that `RTLMON_YOSYS` names, or else the one on the path.
    pub fn find() -> Result<Self> {
        let program = PathBuf::from(std::env::var_os("RTLMON_YOSYS").unwrap_or("yosys".into()));
        // It runs in other directories.
        let program =
            if program.components().count() > 1 { std::path::absolute(&program).unwrap_or(program) } else { program };
        let help = tool::run(Command::new(&program).args(["-h", "read_slang"]), "yosys");
        let has_slang = help.is_ok_and(|help| help.contains("--top"));
        Ok(Self { program, has_slang })
    }

    /// The ABC that comes with it.
    pub fn abc(&self) -> PathBuf {
        self.program.with_file_name("yosys-abc")
    }

    /// Files that the design reads, as with `$readmemh`, are looked for in `directory`.
    pub fn read_design(&self, files: &[GeneratedFile], top: &str, directory: &Path) -> Result<Module> {
        if !self.has_slang {
            let advice =
                "for SystemVerilog that it cannot read, set RTLMON_YOSYS to a Yosys with `read_slang`, such as 0.69";
            return self.flatten(files, top, directory, false).map_err(|error| error.help(advice));
        }
        // Each reader takes some code that the other refuses.
        self.flatten(files, top, directory, true)
            .or_else(|error| self.flatten(files, top, directory, false).or(Err(error)))
    }

    pub fn read_monitors(&self, verilog: &str, top: &str) -> Result<Module> {
        let file = GeneratedFile { name: "monitors.v".to_owned(), text: verilog.to_owned() };
        self.flatten(&[file], top, Path::new("."), false)
    }

    fn flatten(&self, files: &[GeneratedFile], top: &str, directory: &Path, uses_slang: bool) -> Result<Module> {
        if !top.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(Diagnostic::new(format!("the top's name, `{top}`, is not one that Yosys scripts can hold")));
        }
        let workshop = Workshop::new()?;
        let quoted = |name: &str| format!("\"{}\"", workshop.path(name).display());
        files.iter().try_for_each(|file| workshop.write(&file.name, &file.text))?;
        workshop.write("division.map", DIVISION)?;
        let mut paths = files.iter().map(|file| quoted(&file.name));
        let read = if uses_slang {
            workshop.write("undriven.map", UNDRIVEN)?;
            workshop.write("sources.list", &paths.join("\n"))?;
            format!(
                "read_slang -j 1 --single-unit --top {top} --ignore-timing --ignore-assertions --allow-use-before-declare \
                 --relax-enum-conversions --timescale 1ns/1ps --unroll-limit 1000000 -Wno-everything -f {}\ntechmap -map {} t:$buf",
                workshop.path("sources.list").display(),
                quoted("undriven.map")
            )
        } else {
            paths.map(|path| format!("read_verilog -sv -defer {path}")).join("\n")
        };
        let mapped = KEPT.iter().map(|kind| format!("t:{kind} %d")).join(" ");
        let script = format!(
            "{read}\nhierarchy -check -top {top}\nproc\nsetattr -mod -unset keep_hierarchy\nsetattr -unset keep_hierarchy\n\
             flatten\nopt_clean\nmemory_collect\n\
             dffunmap\ntechmap -max_iter 1 -map {} t:$div t:$mod\nalumacc t:$mul\nmaccmap\ntechmap t:* {mapped}\nwrite_json {}\n",
            quoted("division.map"),
            quoted("netlist.json")
        );
        workshop.write("script.ys", &script)?;
        let mut command = Command::new(&self.program);
        command.current_dir(directory).args(["-q", "-w", ".*", "-l"]).arg(workshop.path("log"));
        if let Err(error) = tool::run(command.arg("-s").arg(workshop.path("script.ys")), "yosys") {
            return Err(explained(error, &workshop));
        }
        let unreadable =
            |cause: &dyn std::fmt::Display| Diagnostic::new(format!("cannot read Yosys's netlist: {cause}"));
        let mut document: Document =
            serde_json::from_slice(&workshop.read("netlist.json")?).map_err(|e| unreadable(&e))?;
        document.modules.remove(top).ok_or_else(|| unreadable(&"it has no top"))
    }
}

/// Yosys's complaint, with the line that it is about, since the copy that it read is gone.
fn explained(error: Diagnostic, workshop: &Workshop) -> Diagnostic {
    let Ok(log) = workshop.read_text("log") else { return error };
    let Some(complaint) =
        log.lines().chain(error.message.lines()).find(|line| line.contains("error: ") || line.contains("ERROR: "))
    else {
        return error;
    };
    let quote = || {
        let (path, rest) = complaint.split_once(':')?;
        let (name, (line, rest)) = (Path::new(path).file_name()?.to_str()?, rest.split_once(':')?);
        let text = workshop.read_text(name).ok()?;
        let (origin, code) = (text.lines().next()?, text.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?)?);
        let origin = origin.split_once(" from ").map_or(name, |(_, rest)| rest.trim_end_matches(". Do not edit."));
        let what = rest.split_once("rror: ").or(rest.split_once("RROR: "))?.1;
        Some(format!("{what}\nin the unit at {origin}: {}", code.trim()))
    };
    Diagnostic::new(format!("Yosys cannot read the design: {}", quote().unwrap_or(complaint.to_owned())))
}
