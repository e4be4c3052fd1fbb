//! A labelled transition system in CADP's AUT format.

use std::sync::Arc;

use indexmap::IndexSet;
use rtlmon_support::{Place, Result, SourceFile};
use rustc_hash::FxBuildHasher;

const INTERNAL: &[u8] = b"i";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub from: u32,
    pub label: u32,
    pub to: u32,
}

pub struct Model {
    /// The `des` line.
    pub(super) place: Place,
    pub(super) initial: u32,
    /// Sorted, each once.
    pub(super) edges: Vec<Edge>,
    /// The first is `i`.
    pub(super) labels: IndexSet<Vec<u8>, FxBuildHasher>,
}

fn within_parentheses(text: &str) -> Option<&str> {
    text.trim().strip_prefix('(')?.strip_suffix(')')
}

fn number(text: &str) -> Option<u32> {
    text.trim().parse().ok()
}

fn header(line: &str) -> Option<[u32; 3]> {
    let fields: Option<Vec<u32>> = within_parentheses(line.strip_prefix("des")?)?
        .split(',')
        .map(number)
        .collect();
    fields?.try_into().ok()
}

/// A quoted label runs from the first quote to the last, so it may hold commas and quotes.
fn transition(line: &str) -> Option<(u32, &str, u32)> {
    let (from, rest) = within_parentheses(line)?.split_once(',')?;
    let (label, to) = rest.rsplit_once(',')?;
    let label = match label.trim().strip_prefix('"') {
        Some(quoted) => quoted.strip_suffix('"')?,
        None => Some(label.trim()).filter(|bare| !bare.is_empty() && !bare.contains('"'))?,
    };
    Some((number(from)?, label, number(to)?))
}

impl Model {
    pub(super) const INTERNAL: u32 = 0;

    pub fn read(file: &Arc<SourceFile>) -> Result<Self> {
        let text = file.text();
        let place = |line: &str| {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            file.place(start..start + line.len())
        };

        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let first = lines.next().unwrap_or(text);
        let malformed =
            || place(first).error("an .aut file must begin `des (INITIAL, TRANSITIONS, STATES)`");
        let [initial, count, states] = header(first).ok_or_else(malformed)?;
        let check_state = |state: u32, line: &str| match state < states {
            true => Ok(state),
            false => Err(place(line).error(format!(
                "there is no state {state}: the first line declares {states}, numbered from 0"
            ))),
        };

        let labels = IndexSet::from_iter([INTERNAL.to_vec()]);
        let mut model = Self {
            place: place(first),
            initial: check_state(initial, first)?,
            edges: Vec::new(),
            labels,
        };

        for line in lines {
            let malformed = || {
                place(line).error(
                    "a transition must read `(FROM, LABEL, TO)`, with a label such as `READ` or \
                     `\"READ !1\"`",
                )
            };

            let (from, label, to) = transition(line).ok_or_else(malformed)?;
            let label = model
                .labels
                .get_index_of(label.as_bytes())
                .unwrap_or_else(|| model.labels.insert_full(label.into()).0);
            model.edges.push(Edge {
                from: check_state(from, line)?,
                label: label as u32,
                to: check_state(to, line)?,
            });
        }

        if model.edges.len() != count as usize {
            return Err(model.place.error(format!(
                "this declares {count} transitions, but the file has {}",
                model.edges.len()
            )));
        }

        model.edges.sort_unstable();
        model.edges.dedup();
        Ok(model)
    }

    /// The transitions with a label from any of some states, each with its position.
    pub(super) fn leaving<'m>(
        &'m self,
        states: &'m [u32],
        label: u32,
    ) -> impl Iterator<Item = (usize, Edge)> {
        states.iter().flat_map(move |&from| {
            let first = self
                .edges
                .partition_point(|edge| (edge.from, edge.label) < (from, label));
            (first..)
                .zip(self.edges[first..].iter().copied())
                .take_while(move |(_, edge)| (edge.from, edge.label) == (from, label))
        })
    }

    pub(super) fn label(&self, label: u32) -> String {
        String::from_utf8_lossy(&self.labels[label as usize]).into_owned()
    }
}
