//! Self-repair, in the harness and in hardware.

mod chip;
mod harness;
mod silencing;
mod studies;

use crate::support::in_repository;

/// A file of the packet filter's testbench, as one word.
fn filter(name: &str) -> String {
    format!(
        "{:?}",
        in_repository(&format!("testbenches/packet_filter/{name}"))
    )
}

/// A counter that should wrap at 9, written in one of three styles. It wraps to 12 instead.
fn decade(style: &str) -> String {
    let body = match style {
        "clocked" => {
            "always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) digit <= 0;
    else if (up) begin
      if (digit == 9) digit <= 12;
      else digit <= digit + 1;
    end
  end"
        }
        "combinational" => {
            "logic [3:0] next;
  always_comb begin
    next = digit;
    if (up && digit == 9) next = 12;
    else if (up) next = digit + 1;
  end
  always_ff @(posedge clk) digit <= rst_n ? next : 0;"
        }
        _ => {
            "wire [3:0] next;
  assign next = 12;
  always_ff @(posedge clk) digit <= !rst_n ? 0 : !up ? digit : digit == 9 ? next : digit + 1;"
        }
    };
    format!(
        "module decade (input logic clk, rst_n, up, output logic [3:0] digit);
  {body}
  decimal: assert property (@(posedge clk) disable iff (!rst_n) digit < 10);
  wraps: assert property (@(posedge clk) disable iff (!rst_n) up && digit == 9 |=> digit == 0);
endmodule
"
    )
}

/// Its table. `site` has the site's keys beside the module and the target.
fn decade_table(style: &str, site: &str) -> String {
    let target = match style {
        "clocked" => "target = \"digit\"\nwhen = \"digit == 9\"",
        "combinational" => "target = \"next\"\nwhen = \"up && digit == 9\"",
        _ => "target = \"next\"",
    };
    format!(
        "[round]\nstart = \"digit == 3\"\nwithin = 40\ncounts = \"up\"\n\n[[site]]\nmodule = \
         \"decade\"\n{target}\n{site}\n"
    )
}
