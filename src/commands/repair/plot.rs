//! Failed rounds against the number of moves, as SVG with both axes logarithmic.

use itertools::Itertools;
use maud::{Markup, html};

/// The corners of the plotting area: left, top, right and bottom. The lines' names stand to its
/// right.
const AREA: [f64; 4] = [64.0, 16.0, 560.0, 336.0];
const LINE_HEIGHT: f64 = 15.0;
const COLOURS: [&str; 3] = ["#1f77d0", "#d9730d", "#2a9d63"];
const QUIET: &str = "#848b94";
/// A mean below this is drawn at it.
const LEAST: f64 = 0.5;

/// `measured` has a name, and a mean for each of the `counts`, which rise.
pub fn scaling(counts: &[usize], measured: &[(&str, Vec<f64>)]) -> Markup {
    let [left, top, right, bottom] = AREA;
    let moves = counts.iter().map(|&count| count as f64).collect_vec();
    let references = [
        ("m", moves.clone()),
        ("log₂ m", moves.iter().map(|count| count.log2()).collect()),
    ];
    let lines = references
        .iter()
        .zip([QUIET; 2])
        .chain(measured.iter().zip(COLOURS))
        .collect_vec();

    let exponents = lines
        .iter()
        .flat_map(|line| &line.0.1)
        .map(|mean| mean.max(LEAST).log2());
    let (low, high) = exponents
        .minmax()
        .into_option()
        .map_or((0.0, 1.0), |(low, high)| (low.floor(), high.floor() + 1.0));

    let fewest = moves[0].log2();
    let most = moves[moves.len() - 1].log2();
    let x = |count: f64| {
        (left + (count.log2() - fewest) / (most - fewest).max(1.0) * (right - left)).round()
    };
    let y = |mean: f64| {
        (bottom - (mean.max(LEAST).log2() - low) / (high - low) * (bottom - top)).round()
    };

    // Names are pushed apart where lines end together.
    let ends = lines
        .iter()
        .map(|((name, means), colour)| (y(means[means.len() - 1]), *name, *colour));
    let names = ends.sorted_by(|a, b| a.0.total_cmp(&b.0)).scan(
        f64::MIN,
        |above, (wanted, name, colour)| {
            *above = wanted.max(*above + LINE_HEIGHT);
            Some((*above + 4.0, name, colour))
        },
    );

    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 384" width="640" style="max-width: 100%" font-family="sans-serif"
            font-size="13" fill=(QUIET) role="img" aria-label="Mean failed rounds against the number of moves" {
            @for tick in (low as i32..=high as i32).map(|exponent| 2f64.powi(exponent)) {
                line x1=(left) x2=(right) y1=(y(tick)) y2=(y(tick)) stroke=(QUIET) stroke-opacity="0.25" {}
                text x=(left - 8.0) y=(y(tick) + 4.0) text-anchor="end" { (tick) }
            }
            @for &count in &moves { text x=(x(count)) y=(bottom + 20.0) text-anchor="middle" { (count) } }
            text x=((left + right) / 2.0) y=(bottom + 42.0) text-anchor="middle" { "Moves, m" }
            text transform={ "translate(14 " ((top + bottom) / 2.0) ") rotate(-90)" } text-anchor="middle" { "Mean failed rounds" }
            @for ((name, means), colour) in &lines {
                @let points = moves.iter().zip(means).map(|(&count, &mean)| (x(count), y(mean), count, mean)).collect_vec();
                polyline points=(points.iter().map(|point| format!("{},{}", point.0, point.1)).join(" ")) fill="none"
                    stroke=(colour) stroke-width="2" stroke-dasharray=[(*colour == QUIET).then_some("5 4")] {}
                @for (x, y, count, mean) in points.into_iter().filter(|_| *colour != QUIET) {
                    circle cx=(x) cy=(y) r="3.5" fill=(colour) { title { (format!("{name}, {count} moves: {mean:.2}")) } }
                }
            }
            @for (y, name, colour) in names { text x=(right + 10.0) y=(y) fill=(colour) { (name) } }
        }
    }
}
