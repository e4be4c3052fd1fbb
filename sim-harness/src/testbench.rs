//! Drives a design from Rust, port by port, with its assertions watching.

use std::path::Path;

use rtlmon_automata::Status;
use rtlmon_frontend::{Elaborator, PerAssertion, STACK_SIZE, Sources, Syntax};
use rtlmon_support::{Diagnostic, Result, ti_vec};

use crate::model::{Halt, Port};
use crate::run::{self, Driver, End, Run};
use crate::stimulus::mask;
use crate::{Bench, Plan, Simulator};

/// A design that is compiled with its monitors. It lasts as long as the process.
#[derive(Clone, Copy)]
pub struct Compiled(&'static Simulator<'static, 'static>);

/// One running copy of a design. Its inputs start at 0, and only its clocks move by themselves.
///
/// ```
/// use rtlmon_sim_harness::{Compiled, Status};
///
/// let mut fifo = Compiled::from_files(&["../rtl/axis_fifo/axis_fifo.sv"], &[("BUG",
/// "1")])?.start(1)?; fifo.set("rst", 1)?; fifo.tick()?; fifo.set("rst", 0)?;
///
/// let empty = fifo.checkpoint()?;
/// fifo.set("s_axis_tvalid", 1)?;
/// for _ in 0..40 {
///     fifo.tick()?;
/// }
/// assert_eq!(fifo.get("m_axis_tvalid")?, 1);
/// assert_eq!(fifo.status("no_overflow")?, Status::Failed);
///
/// fifo.roll_back(&empty);
/// assert_eq!(fifo.get("m_axis_tvalid")?, 0);
/// assert_ne!(fifo.status("no_overflow")?, Status::Failed);
/// # Ok::<(), rtlmon_sim_harness::Diagnostic>(())
/// ```
pub struct Testbench {
    run: Run<'static, 'static, 'static>,
    /// For each assertion, the cycles on which it has fired.
    counts: PerAssertion<u64>,
    is_settled: bool,
}

/// The design, its monitors, `$random` and the verdicts so far.
#[derive(Clone)]
pub struct Checkpoint {
    owner: Compiled,
    run: run::Checkpoint,
    counts: PerAssertion<u64>,
    /// For each assertion whether it has engaged, and for each whether it has overflowed.
    flags: [PerAssertion<bool>; 2],
}

fn forever<T>(value: T) -> &'static T {
    Box::leak(value.into())
}

impl Compiled {
    /// `parameters` are values for the top's.
    pub fn from_files(files: &[impl AsRef<Path>], parameters: &[(&str, &str)]) -> Result<Self> {
        let files = files.iter().map(|file| file.as_ref().to_owned()).collect();
        let parameters = parameters
            .iter()
            .map(|&(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        Self::new(
            &Sources {
                files,
                parameters,
                ..Sources::default()
            },
            Bench::default(),
        )
    }

    /// Of the bench, the clocks and what goes into the model count. [`Bench::sources`] gives its
    /// sources.
    pub fn new(sources: &Sources, mut bench: Bench) -> Result<Self> {
        let compile = || {
            let mut syntax = Syntax::load(&Sources {
                clocking: bench.clocking(),
                ..sources.clone()
            })?;
            bench.parse_expressions(&mut syntax)?;
            let first = |mut errors: Vec<Diagnostic>| errors.swap_remove(0);
            let mut elaborator = Elaborator::new(forever(syntax), &[])?;
            let plan = forever(Plan::for_caller(&bench, &mut elaborator)?);
            let design = forever(elaborator.finish().map_err(first)?);
            Ok(Self(forever(
                Simulator::new(design, plan, Default::default(), None, || ()).map_err(first)?,
            )))
        };

        // A test's own stack is too small for deeply nested source.
        let threads = rayon::ThreadPoolBuilder::new()
            .stack_size(STACK_SIZE)
            .build();
        threads
            .map_err(|cause| Diagnostic::new(format!("cannot start threads: {cause}")))?
            .install(compile)
    }

    /// `seed` is for the design's `$random`.
    pub fn start(self, seed: u64) -> Result<Testbench> {
        let counts = ti_vec![0; self.0.design.assertions.len()];
        Ok(Testbench {
            run: Run::new(self.0, seed, Driver::Caller)?,
            counts,
            is_settled: false,
        })
    }
}

impl Testbench {
    fn port(&self, name: &str) -> Result<(Port, u32)> {
        let library = &self.run.simulator.library;
        let missing = || {
            Diagnostic::new(format!("there is no port `{name}`"))
                .suggest(name, library.ports.iter().map(|port| &port.name))
        };
        library
            .port(name)
            .map(|port| (port, library.ports[port.0].width))
            .ok_or_else(missing)
    }

    pub fn set(&mut self, input: &str, value: u64) -> Result<()> {
        self.set_words(input, &[value])
    }

    /// The least significant word comes first. Words that are left out are 0.
    pub fn set_words(&mut self, input: &str, words: &[u64]) -> Result<()> {
        let (port, width) = self
            .port(&rtlmon_monitor_gen::free_port_name(input))
            .or_else(|_| self.port(input))?;
        if !self.run.simulator.is_data_input(port) {
            return Err(Diagnostic::new(format!(
                "`{input}` is an output or a clock, and cannot be set"
            )));
        }

        let allowed = |index: usize| {
            width
                .checked_sub(64 * index as u32)
                .filter(|&left| left > 0)
                .map_or(0, mask)
        };

        if words
            .iter()
            .enumerate()
            .any(|(index, word)| word & !allowed(index) != 0)
        {
            return Err(Diagnostic::new(format!(
                "the value does not fit in the {width} bits of `{input}`"
            )));
        }

        (0..width.div_ceil(64) as usize).for_each(|index| {
            self.run
                .model
                .set_word(port, index, words.get(index).map_or(0, |word| *word))
        });
        self.is_settled = false;
        Ok(())
    }

    pub fn get(&mut self, port: &str) -> Result<u64> {
        match self.get_words(port)?[..] {
            [word] => Ok(word),
            _ => {
                Err(Diagnostic::new(format!("`{port}` has more than 64 bits"))
                    .help("use get_words"))
            }
        }
    }

    /// The value that the next edge will see, the least significant word first.
    pub fn get_words(&mut self, port: &str) -> Result<Vec<u64>> {
        let (port, width) = self.port(port)?;
        if !std::mem::replace(&mut self.is_settled, true) {
            self.run.take_inputs().map_err(|end| self.explain(end))?;
        }
        Ok((0..width.div_ceil(64) as usize)
            .map(|index| self.run.model.word(port, index))
            .collect())
    }

    /// Runs through the next rising edge of the first clock. Inputs that break an assumption are an
    /// error.
    pub fn tick(&mut self) -> Result<()> {
        let result = self.run.cycle(|_| ());
        self.run
            .firings
            .drain(..)
            .for_each(|firing| self.counts[firing.assertion] += 1);
        self.is_settled = result.is_ok();
        result.map_err(|end| self.explain(end))
    }

    fn explain(&self, end: End) -> Diagnostic {
        let cycle = self.cycle();
        match end {
            End::Halted(Halt::Finished) => {
                Diagnostic::new(format!("the design called $finish on cycle {cycle}"))
            }
            End::Halted(Halt::Stopped(reason)) => {
                Diagnostic::new(format!("the design stopped on cycle {cycle}: {reason}"))
            }
            End::Voided(assumption) => {
                let assumption = &self.run.simulator.design.assertions[assumption];
                assumption.place.error(format!(
                    "{}: the inputs break this assumption on cycle {cycle}",
                    assumption.name
                ))
            }
            End::Error(error) => *error,
        }
    }

    /// How many ticks there have been.
    pub fn cycle(&self) -> u64 {
        self.run.progress.cycle
    }

    pub fn checkpoint(&mut self) -> Result<Checkpoint> {
        self.run.simulator.check_can_save()?;
        let counts = self.counts.clone();
        let flags = [
            self.run.has_engaged.clone(),
            self.run.has_overflowed.clone(),
        ];
        Ok(Checkpoint {
            owner: Compiled(self.run.simulator),
            run: self.run.checkpoint(),
            counts,
            flags,
        })
    }

    /// The same in the memory of an earlier checkpoint, which is faster.
    pub fn checkpoint_in(&mut self, checkpoint: &mut Checkpoint) {
        assert!(
            std::ptr::eq(checkpoint.owner.0, self.run.simulator),
            "the checkpoint is of another design"
        );
        self.run.checkpoint_in(&mut checkpoint.run);
        checkpoint.counts.copy_from_slice(&self.counts);
        checkpoint.flags[0].copy_from_slice(&self.run.has_engaged);
        checkpoint.flags[1].copy_from_slice(&self.run.has_overflowed);
    }

    /// Panics if the checkpoint is of another [`Compiled`].
    pub fn roll_back(&mut self, checkpoint: &Checkpoint) {
        assert!(
            std::ptr::eq(checkpoint.owner.0, self.run.simulator),
            "the checkpoint is of another design"
        );
        self.run.roll_back(&checkpoint.run);
        self.counts.copy_from_slice(&checkpoint.counts);
        self.run.has_engaged.copy_from_slice(&checkpoint.flags[0]);
        self.run.is_tested.fill(false);
        self.run
            .has_overflowed
            .copy_from_slice(&checkpoint.flags[1]);
        self.run.watch_for_engagement();
        self.is_settled = false;
    }

    /// Each assertion's full name, its status, and the cycles on which it has failed or been hit.
    pub fn verdicts(&self) -> Vec<(&'static str, Status, u64)> {
        let mut verdicts = self.run.verdicts(&self.counts);
        self.run.simulator.discount(&mut verdicts);

        let verdicts = self.run.simulator.design.assertions.iter().zip(verdicts);
        verdicts
            .map(|(assertion, verdict)| {
                (
                    &*assertion.name,
                    verdict.status(assertion.kind),
                    verdict.count,
                )
            })
            .collect()
    }

    /// `name` is an assertion's full name, or its end after a dot.
    pub fn status(&self, name: &str) -> Result<Status> {
        let verdicts = self.verdicts();
        let ending = format!(".{name}");
        match verdicts
            .iter()
            .filter(|verdict| verdict.0 == name || verdict.0.ends_with(&ending))
            .collect::<Vec<_>>()[..]
        {
            [only] => Ok(only.1),
            ref fitting => Err(Diagnostic::new(format!(
                "{} assertions are named `{name}`",
                fitting.len()
            ))),
        }
    }
}
