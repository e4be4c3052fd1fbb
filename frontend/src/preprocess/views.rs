//! Lines up what a simulator, a synthesis tool and Verilator each see of the same files.

use std::path::PathBuf;

use rtlmon_support::Result;
use rustc_hash::FxHashMap;

use super::{Files, LeftOut, Preprocessor, Reader};
use crate::Sources;
use crate::lexer::Token;

/// Which tools see a token, besides a simulator that defines neither `SYNTHESIS` nor `VERILATOR`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Visibility {
    pub synthesis: bool,
    pub verilator: bool,
    /// It is hidden from synthesis by a `translate_off` comment.
    pub translated_off: bool,
}

impl Visibility {
    pub const ALL: Self = Self {
        synthesis: true,
        verilator: true,
        translated_off: false,
    };
}

/// Tokens that only synthesis, or only Verilator, sees.
#[derive(Debug)]
pub struct Variant {
    /// The index of the simulator's token that they precede.
    pub before: u32,
    pub for_synthesis: bool,
    pub tokens: Vec<Token>,
}

pub(crate) struct Views {
    pub tokens: Vec<Token>,
    pub visibility: Vec<Visibility>,
    pub variants: Vec<Variant>,
    pub left_out: Vec<LeftOut>,
}

pub(crate) fn preprocess(files: &mut Files, sources: &Sources, paths: &[PathBuf]) -> Result<Views> {
    let run = Preprocessor::run(files, sources, paths, Reader::Simulator)?;
    let visible = |&translated_off: &bool| Visibility {
        synthesis: !translated_off,
        verilator: true,
        translated_off,
    };
    let mut views = Views {
        visibility: run.translated_off.iter().map(visible).collect(),
        tokens: run.tokens,
        variants: Vec::new(),
        left_out: run.left_out,
    };

    if run.tests_reader {
        let index_of = views
            .tokens
            .iter()
            .enumerate()
            .map(|(index, token)| (token.identity, index))
            .collect();
        for reader in [Reader::Synthesis, Reader::Verilator] {
            let tokens = Preprocessor::run(files, sources, paths, reader)?.tokens;
            views.merge(tokens, &index_of, reader == Reader::Synthesis);
        }
        views.variants.sort_by_key(|variant| variant.before);
    }

    Ok(views)
}

impl Views {
    fn merge(&mut self, seen: Vec<Token>, index_of: &FxHashMap<u64, usize>, for_synthesis: bool) {
        let mut next = 0;
        let mut own = Vec::new();
        for token in seen {
            let shared = index_of
                .get(&token.identity)
                .filter(|&&at| at >= next && self.tokens[at].text == token.text);
            let Some(&index) = shared else {
                own.push(token);
                continue;
            };

            for hidden in &mut self.visibility[next..index] {
                if for_synthesis {
                    hidden.synthesis = false
                } else {
                    hidden.verilator = false
                }
            }

            if !own.is_empty() {
                self.variants.push(Variant {
                    before: index as u32,
                    for_synthesis,
                    tokens: std::mem::take(&mut own),
                });
            }
            next = index + 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use crate::Syntax;
    use crate::testing::{load, pick, seeded};

    /// Nested conditionals around words that often repeat.
    fn random_text(rng: &mut impl Rng, depth: u32) -> String {
        let mut text = String::new();
        for _ in 0..rng.random_range(0..4) {
            if depth == 0 || rng.random() {
                text += pick(rng, &["a ", "b ", "`W ", "`TWICE(a) "]);
                continue;
            }
            let test = pick(rng, &["ifdef", "ifndef"]);
            let name = pick(rng, &["SYNTHESIS", "VERILATOR", "OTHER"]);
            let then = random_text(rng, depth - 1);
            let otherwise = random_text(rng, depth - 1);
            text += &format!("\n`{test} {name}\n{then}\n`else\n{otherwise}\n`endif\n");
        }
        text
    }

    /// What one tool sees, put together from the simulator's tokens and the variants.
    fn view(syntax: &Syntax, for_synthesis: bool) -> Vec<&str> {
        let mut words = Vec::new();
        for (index, (token, seen)) in syntax.tokens.iter().zip(&syntax.visibility).enumerate() {
            let variants = syntax.variants.iter().filter(|variant| {
                variant.before as usize == index && variant.for_synthesis == for_synthesis
            });
            words.extend(
                variants
                    .flat_map(|variant| &variant.tokens)
                    .map(|token| &*token.text),
            );
            let is_seen = if for_synthesis {
                seen.synthesis
            } else {
                seen.verilator
            };
            words.extend(is_seen.then_some(&*token.text));
        }
        words
    }

    #[test]
    fn the_lined_up_readings_give_each_tool_its_own() {
        let macros =
            "`ifdef SYNTHESIS\n`define W s\n`else\n`define W w\n`endif\n`define TWICE(x) x x\n";
        let rng = &mut seeded();
        for _ in 0..200 {
            let text = format!("{macros}{}", random_text(rng, 3));
            let syntax = load(&text);
            for (name, for_synthesis) in [("SYNTHESIS", true), ("VERILATOR", false)] {
                let alone = load(&format!("`define {name}\n{text}"));
                let expected = Vec::from_iter(alone.tokens.iter().map(|token| &*token.text));
                assert_eq!(view(&syntax, for_synthesis), expected, "{text}");
            }
        }
    }
}
