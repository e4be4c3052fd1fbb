//! Ranges of seeds.

use std::ops::RangeInclusive;

pub fn parse_seeds(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let seeds = first
        .parse()
        .ok()
        .zip(last.trim_start_matches('=').parse().ok())
        .map(|(first, last)| first..=last);
    seeds
        .filter(|seeds| !seeds.is_empty())
        .ok_or("expected a seed such as 7, or a range such as 1..8")
}

pub fn show_seeds(seeds: &RangeInclusive<u64>) -> String {
    if seeds.start() == seeds.end() {
        format!("seed {}", seeds.start())
    } else {
        format!("seeds {}..{}", seeds.start(), seeds.end())
    }
}
