//! What a repair table adds to the top: the choices that a move stands for and, with no host, the
//! learner.

use itertools::Itertools;
use rtlmon_frontend::{AssertionId, Clock, Design, Expr, PerAssertion, Schedule};
use rtlmon_support::{Diagnostic, Result};

use super::{Core, Repair};
use crate::bus::concatenation;
use crate::library::instance;
use crate::probes::{Probes, usual_reset};
use crate::{Bus, MonitorBits};

/// The nets of the top that the learner listens to.
pub(crate) struct Chip {
    pub clock: Clock,
    pub clock_net: String,
    reset: Option<String>,
    start: String,
    counts: String,
    pub judged: Vec<AssertionId>,
    /// When the shadowed instance gives its answer, and the bits that it should be.
    answer: Option<(String, String)>,
}

impl Chip {
    pub fn new(design: &Design, repair: &Repair, probes: &mut Probes) -> Result<Self> {
        let judged = repair.judged(design)?;
        let clock_of = |&index: &AssertionId| match design.assertions[index].schedule {
            Schedule::Clocked(clock) => Some(Clock {
                signal: design.alias(clock.signal),
                enable: Expr::TRUE,
                ..clock
            }),
            _ => None,
        };

        let Ok(clock) = judged.iter().filter_map(clock_of).unique().exactly_one() else {
            let error = Diagnostic::new(
                "to repair itself in hardware, a design needs assertions that are all on one clock",
            );
            return Err(error
                .help("name those of one clock in the table's `properties`, or pass --no-repair"));
        };

        let answer = repair
            .shadow
            .as_ref()
            .filter(|_| repair.needs_shadow())
            .and_then(|shadow| shadow.answer.as_ref());

        let answer = answer.map(|answer| {
            let expected = answer
                .expected
                .iter()
                .rev()
                .map(|&bit| probes.net(design, bit))
                .join(", ");
            (probes.net(design, answer.when), format!("{{{expected}}}"))
        });

        Ok(Self {
            clock,
            clock_net: probes.rising_edge(design, clock),
            reset: usual_reset(design, judged.iter().copied())
                .map(|reset| probes.net(design, reset)),
            start: probes.net(design, repair.round.start),
            counts: probes.net(design, repair.round.counts),
            judged,
            answer,
        })
    }
}

impl Repair {
    /// A function from a move to the choices of all sites, the first site's lowest.
    pub(super) fn choices_function(&self) -> String {
        let width = self.move_width();
        let total = self.choices_width();
        let arm = |(number, chosen): (usize, &super::Move)| {
            let choices =
                self.sites.iter().enumerate().rev().map(|(index, site)| {
                    format!("{}'d{}", site.choice_width(), chosen.choice(index))
                });
            format!(
                "\n      {width}'d{number}: rtlmon_choices_of = {{{}}};  // {}",
                choices.format(", "),
                crate::verilog::comment(&self.describe(number))
            )
        };

        format!(
            "\n\n  function automatic [{}:0] rtlmon_choices_of(input [{}:0] rtlmon_number);\n    \
             case (rtlmon_number){}\n      default: rtlmon_choices_of = {total}'d0;\n    \
             endcase\n  endfunction",
            total - 1,
            width - 1,
            self.moves.iter().enumerate().skip(1).map(arm).format("")
        )
    }

    pub(super) fn choices_width(&self) -> u32 {
        self.sites.iter().map(|site| site.choice_width()).sum()
    }

    /// A site's part of `rtlmon_choices`.
    pub(crate) fn choice_net(&self, site: usize) -> String {
        let low: u32 = self.sites[..site]
            .iter()
            .map(|site| site.choice_width())
            .sum();
        format!(
            "rtlmon_choices[{low} +: {}]",
            self.sites[site].choice_width()
        )
    }

    /// The top's added ports: whether each is an input, its width and its name.
    pub(crate) fn ports(&self, has_host: bool) -> Vec<(bool, u32, String)> {
        let steered = (has_host && self.has_lockstep()).then(|| {
            (
                false,
                self.moves.len() as u32,
                Self::STEERED_PORT.to_owned(),
            )
        });
        std::iter::once((has_host, self.move_width(), Self::MOVE_PORT.to_owned()))
            .chain(steered)
            .collect()
    }

    /// Declares `rtlmon_choices`, and drives `rtlmon_steered`. `broken` has each site's lowest bits
    /// on [`Bus::Broken`].
    pub(crate) fn selectors(&self, broken: &[(usize, u32)], has_host: bool) -> String {
        let mut text = self.choices_function();
        text += &format!(
            "\n  wire [{}:0] rtlmon_choices = rtlmon_choices_of({});",
            self.choices_width() - 1,
            Self::MOVE_PORT
        );

        if self.has_lockstep() {
            let breaks = |chosen: &super::Move| {
                broken
                    .iter()
                    .map(|&(site, low)| {
                        format!(
                            "{}[{}]",
                            Bus::Broken.port(),
                            low as usize + chosen.choice(site)
                        )
                    })
                    .join(" || ")
            };

            let declaration = if has_host {
                "assign".to_owned()
            } else {
                format!("wire [{}:0]", self.moves.len() - 1)
            };
            text += &format!(
                "\n  {declaration} {} = {{\n      {}\n  }};",
                Self::STEERED_PORT,
                self.moves.iter().rev().map(breaks).format(",\n      ")
            );
        }

        text
    }

    /// The learner, with what ends the rounds and scores the moves. The status block reads it if
    /// there is one.
    pub(crate) fn learner(
        &self,
        chip: &Chip,
        bits: &PerAssertion<MonitorBits>,
        core: Option<&Core>,
        has_status: bool,
    ) -> String {
        let count = self.moves.len();
        let width = self.move_width();
        let learning = &self.learning;
        let failures = chip
            .judged
            .iter()
            .map(|&index| bits[index].verdict())
            .sorted();

        let net = |name: &str| format!("rtlmon_repair_{name}");
        let mut text = format!(
            "\n\n  wire rtlmon_repair_ends, rtlmon_repair_fails, rtlmon_repair_late, \
             rtlmon_repair_resting, rtlmon_repair_busy;\n  wire [{}:0] rtlmon_repair_shown{};\n  \
             wire [7:0] rtlmon_repair_penalty;\n  wire [15:0] rtlmon_repair_scores;",
            width - 1,
            if has_status {
                String::new()
            } else {
                format!(" = {width}'d0")
            },
        );

        let rounds = [
            ("clk", chip.clock_net.clone()),
            ("reset", chip.reset.clone().unwrap_or("1'b0".to_owned())),
            ("start", chip.start.clone()),
            ("counts", chip.counts.clone()),
            ("failure", format!("|{}", concatenation(failures.map(Some)))),
        ];

        let signals =
            |names: &'static [&'static str]| names.iter().map(move |&name| (name, net(name)));
        let parameters = [
            ("BOUND", self.round.bound.to_string()),
            ("HAS_RESET", u8::from(chip.reset.is_some()).to_string()),
        ];

        text += &instance(
            "rounds",
            &parameters,
            "rounds",
            rounds
                .into_iter()
                .chain(signals(&["resting", "ends", "fails", "late"])),
        );

        let replayed = core.map(|_| Bus::FromShadow.port());
        let connections = [
            ("clk", chip.clock_net.clone()),
            (
                "steered",
                if self.has_lockstep() {
                    Self::STEERED_PORT.to_owned()
                } else {
                    format!("{count}'d0")
                },
            ),
            (
                "replayed",
                replayed
                    .as_ref()
                    .map_or("1'b0".to_owned(), |bus| format!("{bus}[{count}]")),
            ),
            (
                "replay_losses",
                replayed.map_or(format!("{count}'d0"), |bus| {
                    format!("{bus}[{}:0]", count - 1)
                }),
            ),
            ("move", Self::MOVE_PORT.to_owned()),
        ];

        let own = [
            ("STRATEGY", learning.strategy as u8),
            ("FROM_PASSING", learning.draws_from_passing.into()),
            ("HAS_SHADOW", core.is_some().into()),
        ];
        let parameters = learning
            .parameters()
            .into_iter()
            .chain(own.map(|(name, value)| (name, value.to_string())))
            .collect_vec();

        let shared = signals(&[
            "resting", "ends", "fails", "late", "busy", "shown", "penalty", "scores",
        ]);
        text += &instance(
            "repair",
            &parameters,
            "repair",
            connections.into_iter().chain(shared),
        );

        let mut unused = if has_status {
            vec![]
        } else {
            vec![net("penalty"), net("scores")]
        };
        if core.is_some() {
            let (is_answered, expected) = chip
                .answer
                .clone()
                .unwrap_or((net("ends"), "1'b0".to_owned()));
            let parts = [
                expected,
                is_answered,
                net("resting"),
                net("ends"),
                net("fails"),
                net("busy"),
                Self::MOVE_PORT.to_owned(),
            ];
            text += &format!(
                "\n  assign {} = {{\n      {}\n  }};",
                Bus::ToShadow.port(),
                parts.join(", ")
            );
        } else {
            unused.push(net("busy"));
        }

        if !unused.is_empty() {
            text += &format!(
                "\n  wire rtlmon_unused_repair = &{{1'b0, {}}};",
                unused.join(", ")
            );
        }
        text
    }
}
