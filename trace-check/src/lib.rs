//! Checks properties over waveforms and event traces, streaming both, and explains what fails.

mod check;
mod events;
mod fst;
mod vcd;
mod verdict;

pub use check::{CheckOptions, Event, Report, check, clock_period, event_labels};
pub use events::{EventFormula, EventVerdict, Witness, write_sequence};
pub use fst::to_fst;
pub use vcd::{Header, Sink, Variable, Waveform, window_comment};
pub use verdict::{Explanation, Failure, Row, Status, TermValue, Verdict, Wave};
