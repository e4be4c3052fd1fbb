//! Failed rounds against the number of moves, as SVG with both axes logarithmic.

use itertools::Itertools;
use maud::{Markup, html};

/// The edges of the plotting area. The lines' names stand to its right.
const LEFT: f64 = 64.0;
const TOP: f64 = 16.0;
const RIGHT: f64 = 560.0;
const BOTTOM: f64 = 336.0;
const LINE_HEIGHT: f64 = 15.0;
const COLOURS: [&str; 3] = ["#1f77d0", "#d9730d", "#2a9d63"];
const QUIET: &str = "#848b94";
/// A mean below this is drawn at it.
const LEAST: f64 = 0.5;

/// A name, a mean for each count of moves, and a colour.
type Line<'l> = (&'l str, &'l [f64], &'static str);

/// The ends of both axes, as powers of two.
struct Axes {
    fewest: f64,
    most: f64,
    low: f64,
    high: f64,
}

impl Axes {
    fn new(moves: &[f64], lines: &[Line]) -> Self {
        let means = lines.iter().flat_map(|(_, means, _)| *means);
        let exponents = means.map(|mean| mean.max(LEAST).log2());
        let (low, high) = exponents.minmax().into_option().unwrap_or((0.0, 0.0));
        Self {
            fewest: moves[0].log2(),
            most: moves[moves.len() - 1].log2(),
            low: low.floor(),
            high: high.floor() + 1.0,
        }
    }

    fn x(&self, count: f64) -> f64 {
        let share = (count.log2() - self.fewest) / (self.most - self.fewest).max(1.0);
        (LEFT + share * (RIGHT - LEFT)).round()
    }

    fn y(&self, mean: f64) -> f64 {
        let share = (mean.max(LEAST).log2() - self.low) / (self.high - self.low);
        (BOTTOM - share * (BOTTOM - TOP)).round()
    }

    fn grid(&self, moves: &[f64]) -> Markup {
        let ticks = (self.low as i32..=self.high as i32).map(|exponent| 2f64.powi(exponent));
        let upright = format!("translate(14 {}) rotate(-90)", (TOP + BOTTOM) / 2.0);
        html! {
            @for tick in ticks {
                @let y = self.y(tick);
                line x1=(LEFT) x2=(RIGHT) y1=(y) y2=(y) stroke=(QUIET) stroke-opacity="0.25" {}
                text x=(LEFT - 8.0) y=(y + 4.0) text-anchor="end" { (tick) }
            }
            @for &count in moves {
                text x=(self.x(count)) y=(BOTTOM + 20.0) text-anchor="middle" { (count) }
            }
            text x=((LEFT + RIGHT) / 2.0) y=(BOTTOM + 42.0) text-anchor="middle" { "Moves, m" }
            text transform=(upright) text-anchor="middle" { "Mean failed rounds" }
        }
    }

    /// A reference is dashed, and a measured line has dots.
    fn line(&self, moves: &[f64], &(name, means, colour): &Line) -> Markup {
        let is_measured = colour != QUIET;
        let points = moves.iter().zip(means);
        let corners = points
            .clone()
            .map(|(&count, &mean)| format!("{},{}", self.x(count), self.y(mean)))
            .join(" ");
        html! {
            polyline points=(corners) fill="none" stroke=(colour) stroke-width="2"
                stroke-dasharray=[(!is_measured).then_some("5 4")] {}
            @for (&count, &mean) in points.filter(|_| is_measured) {
                circle cx=(self.x(count)) cy=(self.y(mean)) r="3.5" fill=(colour) {
                    title { (format!("{name}, {count} moves: {mean:.2}")) }
                }
            }
        }
    }

    /// They are pushed apart where lines end together.
    fn names(&self, lines: &[Line]) -> Markup {
        let ends = lines
            .iter()
            .map(|&(name, means, colour)| (self.y(means[means.len() - 1]), name, colour));
        let mut above = f64::MIN;
        let names = ends
            .sorted_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(wanted, name, colour)| {
                above = wanted.max(above + LINE_HEIGHT);
                html! { text x=(RIGHT + 10.0) y=(above + 4.0) fill=(colour) { (name) } }
            });
        html! { @for name in names { (name) } }
    }
}

/// `measured` has a name, and a mean for each of the `counts`, which rise.
pub fn scaling(counts: &[usize], measured: &[(&str, Vec<f64>)]) -> Markup {
    let moves = counts.iter().map(|&count| count as f64).collect_vec();
    let logarithms = moves.iter().map(|count| count.log2()).collect_vec();
    let mut lines: Vec<Line> = vec![("m", &moves, QUIET), ("log₂ m", &logarithms, QUIET)];
    for ((name, means), colour) in measured.iter().zip(COLOURS) {
        lines.push((name, means, colour));
    }

    let axes = Axes::new(&moves, &lines);
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 384" width="640"
            style="max-width: 100%" font-family="sans-serif" font-size="13" fill=(QUIET)
            role="img" aria-label="Mean failed rounds against the number of moves" {
            (axes.grid(&moves))
            @for line in &lines { (axes.line(&moves, line)) }
            (axes.names(&lines))
        }
    }
}
