//! The patterns of `--skip` and `--assume`.

/// Whether `text` fits a pattern in which `*` stands for anything.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text
        .strip_prefix(first)
        .and_then(|text| text.strip_suffix(last));
    inner.is_some_and(|inner| {
        middle
            .split('*')
            .try_fold(inner, |text, part| Some(text.split_once(part)?.1))
            .is_some()
    })
}

/// A pattern may match the whole name or any tail of it.
pub fn is_among(patterns: &[String], name: &str) -> bool {
    let mut tails =
        std::iter::once(name).chain(name.match_indices('.').map(|(at, _)| &name[at + 1..]));
    tails.any(|tail| patterns.iter().any(|pattern| fits(pattern, tail)))
}
