//! What a run found out about one assertion.

use rtlmon_frontend::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// No attempt got past its antecedent.
    Vacuous,
    /// A strong obligation was still open at the end.
    Pending,
    Covered,
    Uncovered,
    /// Attempts were lost for want of slots, and none of the rest failed.
    Undecided,
    /// It holds on every run.
    Proved,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["passed", "failed", "vacuous", "pending", "covered", "uncovered", "undecided", "proved"][self as usize]
    }
}

/// A cycle on which at least one attempt fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Failure {
    pub cycle: u64,
    /// When the oldest failing attempt began.
    pub start_cycle: Option<u64>,
    /// In the trace's units.
    pub time: u64,
    pub seed: Option<u64>,
}

/// A term that decided a failure.
#[derive(Debug, Clone)]
pub struct TermValue {
    pub text: String,
    /// `true`, `false` or `unknown`.
    pub truth: &'static str,
    /// Each signal that it reads, with its value.
    pub signals: Vec<(String, String)>,
}

/// One signal over the cycles up to a failure.
#[derive(Debug, Clone)]
pub struct Row {
    pub name: String,
    pub is_bit: bool,
    pub values: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Explanation {
    pub failure: Failure,
    pub terms: Vec<TermValue>,
    /// What the action block would print.
    pub message: Option<String>,
    /// Each row ends on the failing cycle.
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// The cycles on which an attempt fails, or on which a cover is hit.
    pub count: u64,
    /// The first of them.
    pub failures: Vec<Failure>,
    pub is_nonvacuous: bool,
    pub is_pending: bool,
    pub has_overflowed: bool,
    /// Of the first failure.
    pub explanation: Option<Explanation>,
    /// What a model checker found, and how, which no single run can tell.
    pub conclusion: Option<(Status, String)>,
}

impl Verdict {
    pub fn status(&self, kind: Kind) -> Status {
        if let Some((status, _)) = self.conclusion {
            return status;
        }
        match (kind.is_cover(), self.count > 0) {
            (true, true) => Status::Covered,
            (false, true) => Status::Failed,
            _ if self.has_overflowed => Status::Undecided,
            (true, false) => Status::Uncovered,
            _ if self.is_pending => Status::Pending,
            _ if self.is_nonvacuous => Status::Passed,
            _ => Status::Vacuous,
        }
    }
}
