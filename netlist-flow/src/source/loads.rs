//! `$readmemh` and `$readmemb`, as an assignment to each word.
//!
//! `read_slang` misplaces the rows of an array of several dimensions, and the words around an
//! address within a line. A call's file and bounds may come from parameters, so a first reading has
//! each call print them, as one number.

use std::path::Path;

use itertools::Itertools;
use rtlmon_frontend::Syntax;
use rtlmon_frontend::ast::{Expr, ExprKind, Extent, ItemKind, StatementKind};
use rtlmon_support::{Diagnostic, Result};

use super::patch::Patch;
use super::walk::statements;

const MAX_DIMENSIONS: usize = 6;
const NAME_BITS: usize = 8 * 1024;
const NAME_TYPE: &str = "rtlmon_file_name";
/// A word that begins with X is extended with X, to this width at least.
const UNKNOWN_BITS: usize = 1024;

/// A call in the source.
struct Call<'s> {
    at: Extent,
    radix: Radix,
    file: &'s Expr,
    memory: &'s Expr,
    /// The start and the finish, as far as they are given.
    limits: Vec<&'s Expr>,
}

#[derive(Clone, Copy)]
enum Radix {
    Binary = 2,
    Hexadecimal = 16,
}

/// One elaboration of a call.
pub struct MemoryLoad {
    /// The binary digits that it printed.
    key: String,
    /// The call's first token.
    call: u32,
    /// The indices and the value of each word.
    words: Vec<(Vec<i64>, String)>,
    /// Whether it goes downwards, or into a memory with negative addresses.
    is_unusual: bool,
}

fn calls(syntax: &Syntax) -> impl Iterator<Item = Call<'_>> {
    statements(syntax).filter_map(|statement| {
        let StatementKind::Expr(
            call @ Expr {
                kind: ExprKind::SystemCall(task, _),
                ..
            },
        ) = &statement.kind
        else {
            return None;
        };

        let radix = match &**task {
            "$readmemb" => Radix::Binary,
            "$readmemh" => Radix::Hexadecimal,
            _ => return None,
        };

        let [file, memory, ref limits @ ..] = call.operands()[..] else {
            return None;
        };
        Some(Call {
            at: statement.at,
            radix,
            file,
            memory,
            limits: limits.to_vec(),
        })
    })
}

pub(super) fn has_calls(syntax: &Syntax) -> bool {
    calls(syntax).next().is_some()
}

/// `read_slang` may work out a function's value as a constant, and then steps over the system tasks
/// in it.
pub(super) fn refuse_in_functions(syntax: &Syntax) -> Result<()> {
    let functions = syntax.all_items().filter_map(|item| match &item.kind {
        ItemKind::Function(function)
            if syntax
                .tokens_at(item.at)
                .iter()
                .any(|token| token.is("function")) =>
        {
            Some((item.at, function))
        }
        _ => None,
    });
    let functions = functions.collect_vec();

    for (at, function) in functions
        .iter()
        .filter(|(at, _)| calls(syntax).any(|call| at.contains(call.at)))
    {
        let mut others = functions
            .iter()
            .filter(|other| other.0 != *at)
            .flat_map(|other| syntax.tokens_at(other.0));
        if syntax.text(function.result.at) != "void"
            || others.any(|token| token.text == function.name)
        {
            let message = format!(
                "the function `{}` loads a memory file, which Yosys would skip",
                function.name
            );
            return Err(
                Diagnostic::new(message).help("load the file in an `initial` block or a task")
            );
        }
    }

    Ok(())
}

/// Has each call print its key in place of loading.
pub(super) fn ask(patch: &mut Patch) {
    for call in calls(patch.syntax) {
        let print = format!("$display(\"%b\", {});", call.key(patch));
        call.replace(patch, &print);
    }
}

pub(super) fn spell_out(patch: &mut Patch, loads: &[MemoryLoad]) {
    calls(patch.syntax).for_each(|call| call.spell_out(patch, loads));
}

/// Leaves to Verilator the files that it can read, so that the cross-check has a second opinion on
/// them.
pub(super) fn spell_out_unusual(patch: &mut Patch, loads: &[MemoryLoad]) {
    let is_unusual = |call: &Call| {
        loads
            .iter()
            .any(|load| load.call == call.at.start && load.is_unusual)
    };
    calls(patch.syntax)
        .filter(is_unusual)
        .for_each(|call| call.spell_out(patch, loads));
}

impl Call<'_> {
    fn spell_out(&self, patch: &mut Patch, loads: &[MemoryLoad]) {
        let key = self.key(patch);
        let memory = patch.original(self.memory.at);
        let assign = |(indices, value): &(Vec<i64>, String)| {
            let selects = indices
                .iter()
                .map(|index| format!("[64'({index})]"))
                .join("");
            format!("{memory}{selects} = {value};")
        };

        let branch = |load: &MemoryLoad| {
            let digits = load.key.trim_start_matches('0');
            let assignments = load.words.iter().map(assign).join("\n");
            format!(
                "if ({key} == {}'b0{digits}) begin\n{assignments}\nend",
                load.key.len()
            )
        };

        let branches = loads
            .iter()
            .filter(|load| load.call == self.at.start)
            .map(branch)
            .join("\n");
        self.replace(patch, &branches);
    }

    /// The file's name, and then 32 bits each for the call, the start, the finish, the count of
    /// dimensions and their bounds.
    fn key(&self, patch: &Patch) -> String {
        let memory = patch.original(self.memory.at);
        let count = format!("$unpacked_dimensions({memory})");
        let limit = |position: usize| {
            self.limits
                .get(position)
                .map_or("0".to_owned(), |limit| patch.original(limit.at))
        };
        let bounds = (1..=MAX_DIMENSIONS)
            .cartesian_product(["$low", "$high"])
            .map(|(number, query)| {
                format!("{query}({memory}, {number} <= {count} ? {number} : 1)")
            });

        let numbers = [self.at.start.to_string(), limit(0), limit(1), count.clone()]
            .into_iter()
            .chain(bounds);
        let numbers = numbers.map(|number| format!("32'({number})")).join(", ");
        format!(
            "{{{NAME_TYPE}'({}), {numbers}}}",
            patch.original(self.file.at)
        )
    }

    fn replace(&self, patch: &mut Patch, statements: &str) {
        patch.replace(
            self.at,
            format!(
                "begin typedef bit [{}:0] {NAME_TYPE}; {statements} end",
                NAME_BITS - 1
            ),
        );
    }
}

impl MemoryLoad {
    /// Reads the file that a key names.
    pub(super) fn new(syntax: &Syntax, key: String, directory: &Path) -> Result<Self> {
        let unclear = || {
            Diagnostic::new(
                "the file and the addresses of a `$readmemh` or `$readmemb` must be constant",
            )
        };
        let (name, numbers) = decode(&key).ok_or_else(unclear)?;
        let [position, start, finish, count, ref bounds @ ..] = numbers[..] else {
            return Err(unclear());
        };
        let call = calls(syntax)
            .find(|call| i64::from(call.at.start) == position)
            .ok_or_else(unclear)?;

        let memory = syntax.text(call.memory.at);
        let refusal =
            |fault: String| Diagnostic::new(format!("cannot load `{memory}` from {name}: {fault}"));
        if !(1..=MAX_DIMENSIONS as i64).contains(&count) {
            return Err(refusal(format!(
                "it must have from 1 to {MAX_DIMENSIONS} unpacked dimensions"
            )));
        }

        let mut dimensions = bounds
            .iter()
            .copied()
            .tuples()
            .take(count as usize)
            .collect_vec();

        let (low, high) = dimensions.remove(0);
        let start = if call.limits.is_empty() { low } else { start };
        let finish = if call.limits.len() < 2 { high } else { finish };
        if start.min(finish) < low || start.max(finish) > high {
            return Err(refusal(format!(
                "the addresses {start} to {finish} go beyond its bounds"
            )));
        }

        let path = [directory.join(&name), name.clone().into()]
            .into_iter()
            .find(|path| path.exists());
        let bytes = std::fs::read(path.unwrap_or_else(|| name.clone().into()));
        let bytes = bytes.map_err(|cause| refusal(cause.to_string()))?;
        let layout = Layout {
            start,
            finish,
            inner: dimensions,
        };

        let words = layout
            .place(&String::from_utf8_lossy(&bytes), call.radix)
            .map_err(refusal)?;
        Ok(Self {
            key,
            call: call.at.start,
            words,
            is_unusual: start > finish || low < 0,
        })
    }
}

/// The name and the numbers in a key, unless a bit of it is not constant.
fn decode(key: &str) -> Option<(String, Vec<i64>)> {
    let (name, numbers) = key.as_bytes().split_at_checked(NAME_BITS)?;
    let number = |digits: &[u8]| u32::from_str_radix(std::str::from_utf8(digits).ok()?, 2).ok();

    let mut name: Vec<u8> = name
        .chunks(8)
        .map(|digits| Some(number(digits)? as u8))
        .collect::<Option<_>>()?;
    name.retain(|&byte| byte != 0);
    let numbers = numbers
        .chunks(32)
        .map(|digits| Some(i64::from(number(digits)? as i32)))
        .collect::<Option<_>>()?;
    Some((String::from_utf8_lossy(&name).into_owned(), numbers))
}

/// Where a file's words go. Addresses count in the first dimension.
struct Layout {
    start: i64,
    finish: i64,
    /// The lowest and the highest index of each other dimension.
    inner: Vec<(i64, i64)>,
}

impl Layout {
    fn place(&self, text: &str, radix: Radix) -> Result<Vec<(Vec<i64>, String)>, String> {
        let mut words = Vec::new();
        let mut address = self.start;
        let mut offset = 0;
        for word in without_comments(text)
            .replace('@', " @")
            .replace('_', "")
            .split_whitespace()
        {
            if let Some(digits) = word.strip_prefix('@') {
                let given = u32::from_str_radix(digits, 16)
                    .map_err(|_| format!("`{word}` is not an address"))?;
                address = i64::from(given as i32);
                offset = 0;
                if !self.holds(address) {
                    return Err(format!(
                        "`{word}` is not among the addresses {} to {}",
                        self.start, self.finish
                    ));
                }
            } else {
                let value = radix
                    .literal(word)
                    .ok_or_else(|| format!("`{word}` is not a number"))?;
                words.extend(
                    self.indices(address, offset)
                        .map(|indices| (indices, value)),
                );
                offset += 1;
            }
        }

        Ok(words)
    }

    fn holds(&self, address: i64) -> bool {
        (self.start.min(self.finish)..=self.start.max(self.finish)).contains(&address)
    }

    /// Of the word that comes `offset` words after an address. None past the finish.
    fn indices(&self, address: i64, mut offset: i64) -> Option<Vec<i64>> {
        let mut indices = Vec::new();
        for (low, high) in self.inner.iter().rev() {
            indices.push(low + offset % (high - low + 1));
            offset /= high - low + 1;
        }

        let row = if self.start <= self.finish {
            address + offset
        } else {
            address - offset
        };
        indices.push(row);
        indices.reverse();
        self.holds(row).then_some(indices)
    }
}

impl Radix {
    fn literal(self, word: &str) -> Option<String> {
        let digits = word.to_ascii_lowercase().replace(['z', '?'], "x");
        let (letter, digit_bits) = match self {
            Radix::Binary => ('b', 1),
            Radix::Hexadecimal => ('h', 4),
        };

        let width = (digits.len() * digit_bits).max(if digits.starts_with('x') {
            UNKNOWN_BITS
        } else {
            1
        });
        let is_number = digits
            .chars()
            .all(|digit| digit == 'x' || digit.is_digit(self as u32));
        is_number.then(|| format!("{width}'{letter}{digits}"))
    }
}

fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = text.split_once('/') {
        kept += before;
        let closing = match after.chars().next() {
            Some('/') => "\n",
            Some('*') => "*/",
            _ => return kept + "/" + after,
        };
        kept.push(' ');
        text = after[1..].split_once(closing).map_or("", |(_, rest)| rest);
    }
    kept + text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(layout: &Layout, text: &str) -> Result<String, String> {
        let words = layout.place(text, Radix::Hexadecimal)?;
        Ok(words
            .iter()
            .map(|(at, value)| format!("{at:?}={value}"))
            .join(" "))
    }

    #[test]
    fn words_fill_the_last_dimension_first_and_follow_addresses() {
        let layout = Layout {
            start: 0,
            finish: 2,
            inner: vec![(4, 5)],
        };
        assert_eq!(
            placed(&layout, "a // 1\nB /* 2 */ c@2 d_0 e f").unwrap(),
            "[0, 4]=4'ha [0, 5]=4'hb [1, 4]=4'hc [2, 4]=8'hd0 [2, 5]=4'he"
        );
    }

    #[test]
    fn a_load_may_go_downwards_but_not_outside() {
        let layout = Layout {
            start: 3,
            finish: 2,
            inner: Vec::new(),
        };
        assert_eq!(placed(&layout, "1 2 3").unwrap(), "[3]=4'h1 [2]=4'h2");
        assert_eq!(
            placed(&layout, "@1 0").unwrap_err(),
            "`@1` is not among the addresses 3 to 2"
        );
        assert_eq!(placed(&layout, "g").unwrap_err(), "`g` is not a number");
    }
}
