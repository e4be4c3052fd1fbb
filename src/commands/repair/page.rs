//! The `--html` report of a repair run.

use itertools::Itertools;
use maud::html;

use super::findings::{Findings, name_of};
use super::plot;
use crate::arguments::show_seeds;
use crate::report::Page;
use crate::words::count;

impl Findings<'_> {
    pub(super) fn page(&self) -> Page {
        let extent = format!(
            "{}, {} each",
            show_seeds(&self.arguments.seeds),
            count(self.arguments.rounds, "round")
        );
        let result = html! {
            @for line in self.conclusion().lines() { p { (line) } }
            @if self.patch.is_some() { pre { (self.patch_text().trim()) } }
        };

        let strategies = html! {
            table {
                thead { tr { th { "Strategy" } th { "Mean" } th { "Deviation" } th { "Most" } th { "Seeds ended" } } }
                tbody {
                    @for study in &self.studies {
                        @let (mean, sd, max) = study.spread();
                        tr {
                            td { (name_of(study.strategy)) } td { (format!("{mean:.2}")) } td { (format!("{sd:.2}")) }
                            td { (max) } td { (self.endings(study)) }
                        }
                    }
                }
            }
        };

        let title = format!("rtlmon repair: {}", self.design.top().name);
        let mut page = Page::new(&title, &extent)
            .section("Result", result)
            .section("Failed rounds", strategies);
        if !self.scaling.is_empty() {
            let means = |index: usize| {
                self.scaling
                    .iter()
                    .map(|(_, studies)| studies[index].spread().0)
                    .collect()
            };
            let measured = self
                .studies
                .iter()
                .enumerate()
                .map(|(index, study)| (name_of(study.strategy), means(index)));

            let counts = self.scaling.iter().map(|point| point.0).collect_vec();
            page = page.section(
                "With fewer moves",
                plot::scaling(&counts, &measured.collect_vec()),
            );
        }

        match self.example().trim() {
            "" => page,
            example => page.section("One seed", html! { pre { (example) } }),
        }
    }
}
