//! The `--json` report of a repair run.

use itertools::Itertools;
use rtlmon_sim_harness::{Confirmation, Diagnosis, RepairStudy};
use serde_json::{Value, json};

use super::findings::{Findings, name_of};

fn failed_rounds(study: &RepairStudy) -> Value {
    let (mean, sd, max) = study.spread();
    json!({"mean": mean, "sd": sd, "max": max})
}

impl Findings<'_> {
    fn summary(&self, study: &RepairStudy) -> Value {
        let on_best = study
            .seeds
            .iter()
            .filter(|seed| seed.final_move == self.best.chosen)
            .count();
        json!({"strategy": name_of(study.strategy), "failed_rounds": failed_rounds(study), "seeds_ending_on_best": on_best})
    }

    fn diagnosis(&self, diagnosis: &Diagnosis) -> Value {
        let divergence = &diagnosis.divergence;
        let sides = self.repair.pairs[divergence.pair]
            .sides
            .iter()
            .zip(&divergence.values);
        let values: serde_json::Map<_, _> = sides
            .map(|(side, value)| (side.0.clone(), value.to_string().into()))
            .collect();
        let sites = diagnosis
            .sites
            .iter()
            .map(|&site| self.repair.sites[site].place.to_string())
            .collect_vec();
        json!({"cycle": divergence.cycle, "values": values, "sites": sites})
    }

    /// The fields at the top are those of the first strategy.
    pub(super) fn json(&self) -> Value {
        let repair = self.repair;
        let first = &self.studies[0];
        let endings = first.seeds.iter().map(|seed| seed.final_move).counts();
        let moves = repair.moves.iter().enumerate().map(|(number, chosen)| {
            let sources = chosen.0.iter().map(|change| repair.sites[change.0].place.to_string()).collect_vec();
            json!({"move": number, "assignment": repair.describe(number), "sources": sources, "seeds_ending_on_it": endings.get(&number).unwrap_or(&0)})
        });

        let seeds = first.seeds.iter().map(|seed| {
            json!({"seed": seed.seed, "failed_rounds": seed.failed_rounds, "steered_rounds": seed.steered_rounds, "final_move": seed.final_move})
        });
        let fresh = |tried: &Confirmation| json!({"rounds": tried.rounds, "failed_rounds": tried.failed_rounds});
        let summaries = |studies: &[RepairStudy]| {
            studies
                .iter()
                .map(|study| self.summary(study))
                .collect_vec()
        };
        let scaling = self
            .scaling
            .iter()
            .map(|(count, studies)| json!({"moves": count, "strategies": summaries(studies)}));

        let episodes = first.seeds.iter().flat_map(|seed| &seed.episodes);
        let rejected = self.rejections.iter().map(|rejection| {
            let [vacuous, uncovered] = self.silenced(rejection);
            json!({"move": rejection.chosen, "vacuous": vacuous, "uncovered": uncovered})
        });
        json!({
            "version": 1,
            "strategy": name_of(first.strategy),
            "rounds": self.arguments.rounds,
            "failed_rounds": failed_rounds(first),
            "best_move": self.best.chosen,
            "confirmed": self.best.failed_rounds == 0 && !self.is_undecided(),
            "fresh_seeds": {"as_written": fresh(&self.as_written), "best": fresh(&self.best)},
            "other_failures": self.best.others.iter().map(|&index| &self.design.assertions[index].name).collect_vec(),
            "rejected": rejected.collect_vec(),
            "patch": self.patch.as_ref().map(|patch| patch.0.to_string_lossy()),
            "diagnosis": episodes.filter_map(|episode| episode.diagnosis.as_ref()).next().map(|diagnosis| self.diagnosis(diagnosis)),
            "strategies": summaries(&self.studies),
            "scaling": scaling.collect_vec(),
            "moves": moves.collect_vec(),
            "seeds": seeds.collect_vec(),
        })
    }
}
