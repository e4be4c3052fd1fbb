//! Has Yosys flatten a design into the cells that have a model.

use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::{Diagnostic, Result};
use rtlmon_monitor_gen::GeneratedFile;
use rtlmon_sim_harness::tool::Workshop;

use super::cells::KEPT;
use super::json::{Document, Module};
use crate::yosys::{Hdl, Reader, quoted, read_json};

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

pub fn read_design(design: &Hdl) -> Result<Module> {
    // Each reader takes some code that the other refuses.
    flatten(design, &[Reader::Slang, Reader::Verilog])
}

pub fn read_monitors(verilog: &str, top: &str) -> Result<Module> {
    let files = [GeneratedFile { name: "monitors.v".to_owned(), text: verilog.to_owned() }];
    flatten(&Hdl { files: &files, top, directory: Path::new(".") }, &[Reader::Verilog])
}

fn flatten(design: &Hdl, readers: &[Reader]) -> Result<Module> {
    let (workshop, top) = (Workshop::new()?, design.top);
    workshop.write("division.map", DIVISION)?;
    workshop.write("undriven.map", UNDRIVEN)?;
    let [division, undriven, netlist] =
        ["division.map", "undriven.map", "netlist.json"].map(|name| quoted(&workshop, name));
    let mapped = KEPT.iter().map(|kind| format!("t:{kind} %d")).join(" ");
    design.run(&workshop, readers, |reader, read| {
        let freed = if reader == Reader::Slang { format!("techmap -map {undriven} t:$buf") } else { String::new() };
        format!(
            "{read}\n{freed}\nhierarchy -check -top {top}\nproc\nsetattr -mod -unset keep_hierarchy\nsetattr -unset keep_hierarchy\n\
             flatten\nopt_clean\nmemory_collect\n\
             dffunmap\ntechmap -max_iter 1 -map {division} t:$div t:$mod\nalumacc t:$mul\nmaccmap\ntechmap t:* {mapped}\nwrite_json {netlist}"
        )
    })?;
    let mut document: Document = read_json(&workshop, "netlist.json")?;
    document.modules.remove(top).ok_or_else(|| Diagnostic::new("Yosys's netlist has no top"))
}
