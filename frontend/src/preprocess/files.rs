//! The files that have been read, each lexed once for all the readings.

const MAX_FILE_TOKENS: usize = 6_000_000;

/// Room for the widest value in binary, with underscores.
const MAX_TOKEN_BYTES: usize = 2 * crate::MAX_WIDTH as usize;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rtlmon_support::{Diagnostic, Place, Result, SourceFile};
use rustc_hash::FxHashMap;

use crate::lexer::{Kind, Span, Token, tokens};

#[derive(Default)]
pub(crate) struct Files {
    pub files: Vec<Arc<SourceFile>>,
    lexed: FxHashMap<PathBuf, Rc<[Token]>>,
}

impl Files {
    pub fn add(&mut self, file: Arc<SourceFile>) -> Result<Rc<[Token]>> {
        let tokens = tokens(file.text(), self.files.len() as u32, 0)
            .take(MAX_FILE_TOKENS + 1)
            .collect::<Vec<_>>();
        check_limits(&file, &tokens)?;

        let tokens: Rc<[Token]> = tokens.into();
        self.lexed.insert(file.path.clone(), tokens.clone());
        self.files.push(file);
        Ok(tokens)
    }

    pub fn load(&mut self, path: &Path) -> Result<Rc<[Token]>> {
        match self.lexed.get(path) {
            Some(tokens) => Ok(tokens.clone()),
            None => self.add(SourceFile::read(path)?),
        }
    }

    pub(super) fn place(&self, span: Span) -> Place {
        self.files[span.file as usize].place(span.start as usize..span.end as usize)
    }
}

pub(crate) fn check_limits(file: &Arc<SourceFile>, tokens: &[Token]) -> Result<()> {
    if tokens.len() > MAX_FILE_TOKENS {
        return Err(Diagnostic::new(format!(
            "{} has more than the limit of {MAX_FILE_TOKENS} tokens",
            file.path.display()
        )));
    }

    if let Some(long) = tokens
        .iter()
        .find(|token| token.kind != Kind::Label && token.text.len() > MAX_TOKEN_BYTES)
    {
        let place = file.place(long.span.start as usize..long.span.end as usize);
        return Err(place.error(format!(
            "this word is longer than the limit of {MAX_TOKEN_BYTES} bytes"
        )));
    }

    Ok(())
}
