//! The fixed hardware blocks, in rust-hdl.
//!
//! rust-hdl takes sizes at compile time, so it suits blocks that never vary. Its output is
//! committed in `monitor-gen/verilog/blocks/`, which keeps it out of the binary; a test here keeps
//! that current.

mod random;
mod uart;

use rust_hdl::prelude::{Block, generate_verilog};

pub use random::Random;
pub use uart::Transmitter;

/// A block's modules, each with its name. The block's own is `name`.
pub fn modules(mut block: impl Block, name: &str) -> Vec<(String, String)> {
    block.connect_all();
    let text = generate_verilog(&block)
        .replace("top$", &format!("{name}_"))
        .replace('$', "_");
    let text = text
        .replace("module top(", &format!("module {name}("))
        .replace("// top\n", &format!("// {name}\n"));
    let module = |text: &str| {
        let name = text.split('(').next().unwrap_or_default().to_owned();
        let lines: Vec<&str> = text.trim_end().lines().map(str::trim_end).collect();
        (
            name,
            format!("// Written in rust-hdl.\nmodule {}\n", lines.join("\n")),
        )
    };
    text.split("\nmodule ").skip(1).map(module).collect()
}
