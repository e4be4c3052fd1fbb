//! The declarations of a VCD file.

use rtlmon_frontend::{MAX_WIDTH, Result, parse_time};
use rustc_hash::FxHashMap;

use super::tokens::{Tokens, quoted};

const WINDOW: &str = "rtlmon window:";
const BEGINS: &str = " begins at cycle ";

#[derive(Debug, Clone)]
pub struct Variable {
    /// The scopes and the name, joined by dots. A single index is part of it.
    pub path: String,
    /// The `[left:right]` after the name.
    pub range: Option<(i64, i64)>,
    pub width: u32,
    /// Reals and strings are not.
    pub is_bits: bool,
    /// Which identifier code it has. Aliases share one.
    pub code: u32,
}

#[derive(Debug, Default)]
pub struct Header {
    /// The path of each scope, once.
    pub scopes: indexmap::IndexSet<String>,
    pub variables: Vec<Variable>,
    /// One unit of time, in femtoseconds.
    pub timescale: Option<u64>,
    /// If the file is a window of a longer run: the number of each clock's first cycle in it.
    pub first_cycles: FxHashMap<String, u64>,
    pub(super) codes: indexmap::IndexSet<Vec<u8>>,
}

/// The comment by which a window of a longer run says where it begins.
pub fn window_comment(clock: &str, first_cycle: u64) -> String {
    format!("$comment {WINDOW} {}{BEGINS}{first_cycle} $end\n", clock.replace("$end", "end"))
}

fn plain(name: &str) -> String {
    name.trim_matches('\\').replace('(', "[").replace(')', "]")
}

impl Header {
    pub(super) fn read(tokens: &mut Tokens) -> Result<Self> {
        let (mut header, mut open) = (Self::default(), vec![String::new()]);
        loop {
            let keyword =
                tokens.next_text()?.ok_or_else(|| tokens.error_here("the file ends before `$enddefinitions`"))?;
            if !keyword.starts_with('$') {
                let error =
                    tokens.error_here(format!("expected a VCD declaration such as `$var`, found {}", quoted(&keyword)));
                return Err(if header.scopes.is_empty() { error.help("is this a VCD file?") } else { error });
            }
            if keyword == "$end" {
                continue;
            }
            let mut words = Vec::new();
            loop {
                let word = tokens
                    .next_text()?
                    .ok_or_else(|| tokens.error_here(format!("the file ends inside {}", quoted(&keyword))))?;
                if word == "$end" {
                    break;
                }
                words.push(word);
            }
            let scope = &open[open.len() - 1];
            match keyword.as_str() {
                "$enddefinitions" => return Ok(header),
                "$scope" => {
                    let name = plain(&words[words.len().min(1)..].concat());
                    let path = if scope.is_empty() || name.is_empty() {
                        format!("{scope}{name}")
                    } else {
                        format!("{scope}.{name}")
                    };
                    header.scopes.insert(path.clone());
                    open.push(path);
                }
                "$upscope" if open.len() > 1 => drop(open.pop()),
                "$var" => {
                    let malformed = || tokens.error_here("a `$var` must read `$var TYPE WIDTH CODE NAME $end`");
                    header.declare(scope, &words).ok_or_else(malformed)?;
                }
                "$timescale" => header.timescale = parse_time(&words.concat()),
                "$comment" => {
                    let text = words.join(" ");
                    let window = text.strip_prefix(WINDOW).and_then(|rest| rest.rsplit_once(BEGINS));
                    header
                        .first_cycles
                        .extend(window.and_then(|(clock, cycle)| Some((clock.trim().to_owned(), cycle.parse().ok()?))));
                }
                _ => {}
            }
        }
    }

    fn declare(&mut self, scope: &str, words: &[String]) -> Option<()> {
        let [kind, width, code, name, rest @ ..] = words else { return None };
        if rest.iter().any(|word| word == "$var") {
            return None;
        }
        let width = width.parse().ok().filter(|&width| width <= MAX_WIDTH)?;
        let mut name = plain(name) + &rest.concat();
        let bounds = name.strip_suffix(']').and_then(|name| name.rsplit_once('[')).and_then(|(stem, range)| {
            let (left, right) = range.split_once(':')?;
            Some((stem.len(), (left.parse().ok()?, right.parse().ok()?)))
        });
        name.truncate(bounds.map_or(name.len(), |bounds| bounds.0));
        let name = name.trim_end_matches('\\');
        self.variables.push(Variable {
            path: if scope.is_empty() { name.to_owned() } else { format!("{scope}.{name}") },
            range: bounds.map(|bounds| bounds.1),
            width,
            is_bits: width > 0 && !kind.contains("real") && kind != "string",
            code: self.codes.insert_full(code.clone().into_bytes()).0 as u32,
        });
        Some(())
    }
}
