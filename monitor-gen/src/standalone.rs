//! One assertion's monitor as a module of its own, to be measured or proved.

use itertools::Itertools;
use rtlmon_frontend::{Design, Result, Schedule};

use crate::Options;
use crate::circuit::{Circuit, Input, Section, range};

pub struct Standalone {
    /// The module after its name. Its output is `bits_o`, whose bits are the constants below.
    body: String,
    /// Each input's name and width, with a key that is the same in every monitor of the assertion.
    pub inputs: Vec<(String, u32, String)>,
}

impl Standalone {
    pub const FIRE: u32 = 0;
    pub const PENDING: u32 = 1;
    pub const OVERFLOW: u32 = 2;
    /// The disable condition, there only if it is asked for.
    pub const DISABLED: u32 = 3;

    pub fn new(design: &Design, assertion: usize, options: Options, shows_disable: bool) -> Result<Self> {
        let (assertion, mut circuit) = (&design.assertions[assertion], Circuit::new(design, options));
        let outputs = circuit.monitor(assertion, false)?;
        let clock = if let Schedule::Clocked(clock) = assertion.schedule { Some(clock) } else { None };
        let disable = shows_disable.then(|| circuit.import(assertion.disable, clock)).transpose()?;
        let bits = [outputs.fire, outputs.pending, outputs.overflow].into_iter().chain(disable);
        let assignments = bits.enumerate().map(|(bit, value)| (format!("bits_o[{bit}]"), value)).collect_vec();
        let output = format!("    output wire [{}:0] bits_o", assignments.len() - 1);
        let (body, ports) =
            circuit.print(&[Section { name: assertion.label.clone(), heading: Vec::new(), assignments }], &["bits_o"]);
        let declared = ports
            .iter()
            .map(|port| format!("    input  wire {}{}", range(port.width), port.name))
            .chain([output])
            .join(",\n");
        let key = |input| match input {
            Input::Signal(signal) => format!("signal{signal}"),
            Input::Clock(_) | Input::Sample | Input::Free(_) => "clock".to_owned(),
        };
        let inputs = ports.into_iter().map(|port| (port.name, port.width, key(port.input))).collect();
        Ok(Self { body: format!(" (\n{declared}\n);\n{body}endmodule\n"), inputs })
    }

    pub fn module(&self, name: &str) -> String {
        format!("module {name}{}", self.body)
    }

    /// The modules that monitors instantiate.
    pub fn support() -> String {
        crate::library::needed_by(["  rtlmon_two_state "]).into_iter().map(|(_, text)| text).collect()
    }
}
