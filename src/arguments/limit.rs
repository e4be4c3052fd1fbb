//! A flag's value that may be no limit at all.

/// A number, or a word that stands for no limit.
pub fn number_or<T: std::str::FromStr>(text: &str, word: &str) -> Result<Option<T>, String> {
    (text != word)
        .then(|| {
            text.parse()
                .map_err(|_| format!("expected a number or `{word}`"))
        })
        .transpose()
}
