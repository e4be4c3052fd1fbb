//! The report of a repair run, for a terminal.

use itertools::Itertools;
use rtlmon_sim_harness::{Cause, Episode, Rejection, RepairStudy};

use super::findings::{Findings, name_of};
use crate::arguments::show_seeds;
use crate::words::{command_line, count, some_of};

/// How many of the moves that seeds ended on are listed.
const ENDINGS_SHOWN: usize = 3;
const REJECTIONS_SHOWN: usize = 5;

impl Findings<'_> {
    fn name(&self, number: usize) -> String {
        format!("move {number} ({})", self.repair.describe(number))
    }

    fn cause(&self, cause: &Cause) -> String {
        match *cause {
            Cause::Fails(index) => format!("fails {}", self.design.assertions[index].label),
            Cause::IsLate => "does not come back to `round.start` in time".to_owned(),
            Cause::Stops => "stops the simulation".to_owned(),
            Cause::IsSteered => "is steered away from breaking an invariant".to_owned(),
        }
    }

    fn episode(&self, episode: &Episode) -> String {
        let mut text = format!("  round {} {}\n", episode.round, self.cause(&episode.cause));
        if let Some(diagnosis) = &episode.diagnosis {
            let divergence = &diagnosis.divergence;
            let sides = self.repair.pairs[divergence.pair]
                .sides
                .iter()
                .zip(&divergence.values);

            let places = diagnosis
                .sites
                .iter()
                .map(|&site| self.repair.sites[site].place.brief())
                .collect_vec();
            text += &format!(
                "    first on cycle {}, {}; {}\n",
                divergence.cycle,
                sides
                    .map(|(side, value)| format!("{} = {value}", side.0))
                    .join(" but "),
                if places.is_empty() {
                    "no one site explains it".to_owned()
                } else {
                    format!("that points to {}", some_of(&places))
                }
            );
        }

        let replays = match episode.replays {
            0 => String::new(),
            replays => format!(
                "{} found {} to pass; ",
                count(replays, "replay"),
                count(episode.passing, "move")
            ),
        };
        text + &format!("    {replays}go on with {}\n", self.name(episode.drawn))
    }

    pub(super) fn example(&self) -> String {
        let Some(seed) = self.studies[0]
            .seeds
            .iter()
            .find(|seed| !seed.episodes.is_empty())
        else {
            return String::new();
        };

        let episodes = seed
            .episodes
            .iter()
            .map(|episode| self.episode(episode))
            .join("");
        let steered =
            (seed.steered_rounds > 0).then(|| format!(", and {} steered", seed.steered_rounds));
        let total = count(seed.failed_rounds, "failed round");
        format!(
            "Seed {}, as an example:\n{episodes}  {total} in all{}\n\n",
            seed.seed,
            steered.unwrap_or_default()
        )
    }

    pub(super) fn endings(&self, study: &RepairStudy) -> String {
        let endings = study
            .seeds
            .iter()
            .map(|seed| seed.final_move)
            .sorted()
            .dedup_with_count();

        let mut endings = endings.sorted_by_key(|ending| std::cmp::Reverse(ending.0));
        let shown = endings
            .by_ref()
            .take(ENDINGS_SHOWN)
            .map(|(seeds, number)| format!("{seeds} on {}", self.name(number)))
            .join(", ");
        match endings.map(|ending| ending.0).sum() {
            0usize => shown,
            rest => format!("{shown}, {rest} on others"),
        }
    }

    pub(super) fn tables(&self) -> String {
        let mut text = format!(
            "Failed rounds out of {}, over {}:\n{:<10}{:>9}{:>9}{:>7}   seeds ended\n",
            self.arguments.rounds,
            show_seeds(&self.arguments.seeds),
            "",
            "mean",
            "sd",
            "max"
        );

        for study in &self.studies {
            let (mean, sd, max) = study.spread();
            text += &format!(
                "{:<10}{mean:>9.2}{sd:>9.2}{max:>7}   {}\n",
                name_of(study.strategy),
                self.endings(study)
            );
        }

        if !self.scaling.is_empty() {
            let names = self
                .studies
                .iter()
                .map(|study| format!("{:>10}", name_of(study.strategy)));
            text += &format!(
                "\nMean failed rounds with m of the moves:\n{:>6}{:>10}{}\n",
                "m",
                "log2 m",
                names.format("")
            );
        }

        for (moves, studies) in &self.scaling {
            let means = studies
                .iter()
                .map(|study| format!("{:>10.2}", study.spread().0));
            text += &format!(
                "{moves:>6}{:>10.1}{}\n",
                (*moves as f64).log2(),
                means.format("")
            );
        }
        text
    }

    pub(super) fn conclusion(&self) -> String {
        let best = &self.best;
        let before = self.as_written.failed_rounds;
        let fresh = format!("{} on fresh seeds", count(best.rounds, "round"));
        let mut text = match (best.failed_rounds, best.chosen) {
            _ if self.is_undecided() => {
                format!(
                    "Undecided: the design as written failed above, but passes all {fresh}. Run \
                     more rounds.\n"
                )
            }
            (0, 0) => {
                format!("Nothing to repair: the design as written also passes all {fresh}.\n")
            }
            (0, chosen) => {
                let change = |&(site, choice): &(usize, usize)| {
                    format!(
                        "`{}` at {}",
                        self.repair.sites[site].assignment(choice),
                        self.repair.sites[site].place
                    )
                };
                let changes = self.repair.moves[chosen].0.iter().map(change).join(" and ");
                format!(
                    "Repaired: write {changes}.\nWith that, all {fresh} pass; \
                     without it, {before} fail.\n"
                )
            }
            (failed, 0) if !self.rejections.is_empty() => {
                format!("No move fixes the design, which fails {failed} of {fresh}.\n")
            }
            (failed, 0) => format!(
                "No move fixes the design, and none does better than the design as written, which \
                 fails {failed} of {fresh}.\n"
            ),
            (failed, chosen) => format!(
                "No move fixes the design. The best is {}, which fails {failed} of {fresh}; \
                 the design as written fails {before}.\n",
                self.name(chosen)
            ),
        };
        text.extend(
            best.cause
                .iter()
                .map(|cause| format!("The first such round {}.\n", self.cause(cause))),
        );

        if !best.others.is_empty() {
            let names = best
                .others
                .iter()
                .map(|&index| &self.design.assertions[index].name)
                .collect_vec();
            text += &format!(
                "Outside the table's `properties`, these still fail: {}.\n",
                some_of(&names)
            );
        }
        text + &self.rejections()
    }

    fn rejection(&self, rejection: &Rejection) -> String {
        let [vacuous, uncovered] = self.silenced(rejection);
        let vacuous =
            (!vacuous.is_empty()).then(|| format!("leaves {} vacuous", some_of(&vacuous)));
        let uncovered =
            (!uncovered.is_empty()).then(|| format!("never hits {}", some_of(&uncovered)));
        let reasons = vacuous.into_iter().chain(uncovered).join(" and ");
        format!(
            "Rejected {}: it passes, but unlike the design as written it {reasons}.\n",
            self.name(rejection.chosen)
        )
    }

    fn rejections(&self) -> String {
        let mut text = self
            .rejections
            .iter()
            .take(REJECTIONS_SHOWN)
            .map(|rejection| self.rejection(rejection))
            .join("");

        if let Some(rest) = self
            .rejections
            .len()
            .checked_sub(REJECTIONS_SHOWN)
            .filter(|&rest| rest > 0)
        {
            text += &format!(
                "Rejected {} more for such reasons; --json lists them.\n",
                count(rest, "move")
            );
        }

        if !self.rejections.is_empty() && self.best.failed_rounds > 0 {
            text += "If only the fault itself reaches such a property, leave it out with --skip.\n";
        }
        text
    }

    pub(super) fn patch_text(&self) -> String {
        let Some((path, patch)) = &self.patch else {
            return String::new();
        };

        let directory = patch
            .directory
            .iter()
            .map(|directory| format!("--directory={}", directory.display()));
        let command = command_line(
            ["patch", "-p1", "--binary"]
                .map(String::from)
                .into_iter()
                .chain(directory),
        );

        format!(
            "\n{}\nTo apply it: {command} < {}\n",
            String::from_utf8_lossy(&patch.diff),
            command_line([path.display().to_string()])
        )
    }

    pub(super) fn text(&self) -> String {
        format!(
            "{}{}\n{}{}",
            self.example(),
            self.tables(),
            self.conclusion(),
            self.patch_text()
        )
    }
}
