//! The report as JUnit XML: a test case for each property, and an error for each stopped seed.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use rtlmon_automata::Status;
use rtlmon_support::output::MARKER;

use super::property::PropertyResult;
use super::whole::Report;

fn error() -> TestCaseStatus {
    TestCaseStatus::non_success(NonSuccessKind::Error)
}

fn case(name: String, mut status: TestCaseStatus, message: &str, description: String) -> TestCase {
    status.set_message(message).set_description(description);
    let mut case = TestCase::new(name, status);
    case.set_classname("rtlmon");
    case
}

impl Report {
    fn case_of(&self, property: &PropertyResult) -> TestCase {
        let status = match property.status {
            status if self.counts_as_failed(status) => {
                TestCaseStatus::non_success(NonSuccessKind::Failure)
            }
            Status::Undecided => error(),
            Status::Vacuous | Status::Uncovered => TestCaseStatus::skipped(),
            _ => TestCaseStatus::success(),
        };
        case(
            property.title(),
            status,
            property.status.name(),
            property.details().join("\n"),
        )
    }

    pub(super) fn junit(&self, title: &str) -> String {
        let mut suite = TestSuite::new(title);
        suite.add_test_cases(
            self.properties
                .iter()
                .map(|property| self.case_of(property)),
        );
        for stop in &self.stops {
            suite.add_test_case(case(
                format!("seed {}", stop.seed),
                error(),
                "stopped",
                stop.to_string(),
            ));
        }
        if self.run.is_interrupted() {
            suite.add_test_case(case(
                "the run".to_owned(),
                error(),
                "interrupted",
                String::new(),
            ));
        }

        let mut report = quick_junit::Report::new(MARKER);
        report
            .add_test_suite(suite)
            .to_string()
            .expect("it is written to memory")
    }
}
