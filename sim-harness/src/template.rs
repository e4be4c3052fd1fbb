//! A first bench file for a design: what was inferred, and the rest as comments.

use itertools::Itertools;
use rtlmon_frontend::{Design, Sources};

use crate::Plan;
use crate::streams::axis_prefix;

fn quoted(text: impl ToString) -> toml::Value {
    text.to_string().into()
}

fn list(key: &str, entries: impl Iterator<Item = String>) -> String {
    let lines = entries
        .map(|entry| format!("    {},\n", quoted(entry)))
        .join("");
    if lines.is_empty() {
        lines
    } else {
        format!("{key} = [\n{lines}]\n")
    }
}

fn table(key: &str, pairs: &[(String, String)]) -> String {
    let entries: toml::Table = pairs
        .iter()
        .map(|(name, value)| (name.clone(), quoted(value)))
        .collect();
    if entries.is_empty() {
        String::new()
    } else {
        format!("{key} = {}\n", toml::Value::from(entries))
    }
}

impl Plan {
    /// The paths in `sources` go in as they are.
    pub fn as_bench(&self, design: &Design, sources: &Sources) -> String {
        let paths = |key, paths: &[std::path::PathBuf]| {
            list(key, paths.iter().map(|path| path.display().to_string()))
        };
        let mut text = format!(
            "version = 1\ntop = {}\n{}",
            quoted(&design.top().name),
            paths("sources", &sources.files)
        );

        text += &(paths("include_dirs", &sources.include_dirs)
            + &list("skip", sources.skip.iter().cloned()));
        text += &list("assume", sources.assume.iter().cloned());
        text += &list(
            "plusargs",
            sources.plusargs.iter().map(|plusarg| format!("+{plusarg}")),
        );
        text += &(table("defines", &sources.defines) + &table("parameters", &sources.parameters));
        text += "\n# dpi = [\"model.c\"]         # C and C++ sources\n";
        text += "# reset_every = 5000        # reset again, after this many cycles on average\n";
        text += "# sweep = { DEPTH = [2, 16] } # run with each value of a parameter\n";

        for clock in &self.clocks {
            text += &format!(
                "\n[[clock]]\nport = {}\nperiod = \"{}ns\"\n",
                quoted(&clock.port),
                clock.half_period as f64 / 500.0
            );
        }

        for reset in &self.resets {
            let level = if reset.is_active_high { "high" } else { "low" };
            text += &format!(
                "\n[[reset]]\nport = {}\nactive = \"{level}\"\ncycles = {}\n",
                quoted(&reset.port),
                reset.cycles
            );
        }

        let timing = self
            .clocks
            .iter()
            .map(|clock| &clock.port)
            .chain(self.resets.iter().map(|reset| &reset.port))
            .collect_vec();

        let inputs = crate::clocking::inputs(design)
            .filter(|name| !timing.contains(&name))
            .collect_vec();
        text += "\n# An input that is not set here is random, with a bias that changes over time, \
                 and meets the assumptions.\n";
        text += "# A value is 3, \"DEPTH - 1\", { min = 0, max = 9 }, { chance = 0.1 } or { one_of \
                 = [1, 2], weights = [9, 1] }.\n[inputs]\n";
        text.extend(inputs.iter().map(|name| format!("# {name} = 0\n")));
        text += "\n# Packets on a valid/ready port.\n";

        let ports = inputs
            .iter()
            .filter_map(|name| axis_prefix(name, "tvalid"))
            .map(|prefix| format!("# axis = {}\n", quoted(prefix)));
        for ports in ports.pad_using(1, |_| {
            "# valid = \"in_valid\"\n# ready = \"in_ready\"\n# data = \"in_data\"\n".to_owned()
        }) {
            text +=
                &format!("# [[stream]]\n{ports}# length = {{ min = 1, max = 64 }}\n# idle = 0.1\n");
        }
        text
    }
}
