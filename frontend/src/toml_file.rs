//! TOML files that hold SystemVerilog expressions: bench files and repair tables.

use std::path::Path;
use std::sync::Arc;

use rtlmon_support::{Diagnostic, Place, Result, SourceFile};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::{Snippet, Syntax};

const VERSION: i64 = 1;

/// A number, a Boolean, or an expression in a string.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "expected a number, or an expression in quotes")]
pub enum TomlExpr {
    Integer(i64),
    Boolean(bool),
    Text(String),
}

impl TomlExpr {
    pub fn text(&self) -> String {
        match self {
            TomlExpr::Integer(number) => number.to_string(),
            TomlExpr::Boolean(holds) => u8::from(*holds).to_string(),
            TomlExpr::Text(text) => text.clone(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct TomlFile(pub Arc<SourceFile>);

impl TomlFile {
    pub fn read<T: DeserializeOwned>(path: &Path) -> Result<(Self, T)> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<Spanned<i64>>,
        }
        let file = Self(SourceFile::read(path)?);

        // A newer file's unknown keys must not hide the real cause.
        if let Some(version) = file
            .parse::<Versioned>()?
            .version
            .filter(|version| *version.get_ref() != VERSION)
        {
            return Err(file.place(&version).error(format!(
                "this rtlmon reads version {VERSION} of the format only"
            )));
        }
        let contents = file.parse()?;
        Ok((file, contents))
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.0.text()).map_err(|error| {
            let diagnostic = Diagnostic::new(error.message().trim())
                .at(&self.0.place(error.span().unwrap_or(0..0)));
            let mut quoted = error.message().split('`').skip(1).step_by(2);
            match quoted
                .next()
                .filter(|_| error.message().starts_with("unknown "))
            {
                Some(unknown) => diagnostic.suggest(unknown, quoted),
                None => diagnostic,
            }
        })
    }

    pub fn place<T>(&self, value: &Spanned<T>) -> Place {
        self.0.place(value.span())
    }

    pub fn snippet(&self, syntax: &mut Syntax, formula: &Spanned<TomlExpr>) -> Result<Snippet> {
        syntax.snippet(&formula.get_ref().text(), &self.place(formula))
    }
}
