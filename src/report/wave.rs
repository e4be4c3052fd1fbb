//! The cycles around a failure, drawn in text.

use itertools::Itertools;
use rtlmon_automata::{Failure, Row, Wave};

/// The columns that a drawing may take.
const WIDTH: usize = 100;
const MOST_CYCLES: usize = 16;
const CYCLES_AFTER: usize = 2;
const MOST_ROWS: usize = 12;
/// Longer names and values are cut. The lines above the drawing have them whole.
const LONGEST_TEXT: usize = 34;

fn cut(text: &str) -> String {
    let length = text.chars().count();
    if length <= LONGEST_TEXT {
        return text.to_owned();
    }
    let ends = text
        .chars()
        .take(8)
        .chain(['…'])
        .chain(text.chars().skip(length - (LONGEST_TEXT - 9)));
    ends.collect()
}

/// At most `room` cycles, as offsets into the wave. `None` stands for those left out of the middle
/// of a long attempt.
fn choose(start: Option<usize>, failing: usize, length: usize, room: usize) -> Vec<Option<usize>> {
    let end = (failing + 1 + if room > 6 { CYCLES_AFTER } else { 0 }).min(length);
    match start.filter(|&start| end - start > room && room >= 4) {
        Some(start) => {
            let head = if room > 8 {
                start.saturating_sub(1)..start + 2
            } else {
                start..start + 1
            };
            let tail = end - (room - head.len() - 1)..end;
            head.map(Some).chain([None]).chain(tail.map(Some)).collect()
        }
        None => (end.saturating_sub(room)..end).map(Some).collect(),
    }
}

fn draw_row(row: &Row, columns: &[Option<usize>], cell: usize) -> String {
    let draw = |(before, column): (Option<usize>, Option<usize>)| match column
        .map(|offset| row.at(offset))
    {
        None => " ".repeat(cell),
        Some("0") if row.is_bit => "_".repeat(cell),
        Some("1") if row.is_bit => "▔".repeat(cell),
        Some(value @ ("x" | "z")) if row.is_bit => value.repeat(cell),
        Some(value) if before.is_some_and(|before| row.at(before) == value) => {
            format!("{:<cell$}", "·")
        }
        Some(value) => format!("{:<cell$}", cut(value)),
    };

    [None]
        .into_iter()
        .chain(columns.iter().copied())
        .tuple_windows()
        .map(draw)
        .collect()
}

pub fn draw(wave: &Wave, failure: &Failure) -> Vec<String> {
    let rows = &wave.rows[..wave.rows.len().min(MOST_ROWS)];
    let (Some(failing), false) = (wave.offset(failure.cycle), rows.is_empty()) else {
        return Vec::new();
    };

    let start = failure
        .start_cycle
        .and_then(|start| wave.offset(start))
        .filter(|&start| start < failing);
    let label = rows
        .iter()
        .map(|row| cut(&row.name).chars().count())
        .fold(5, usize::max);

    let number = |column: &Option<usize>| {
        column.map_or("…".to_owned(), |at| {
            (wave.first_cycle + at as u64).to_string()
        })
    };
    let layout = |room: usize| {
        let columns = choose(start, failing, wave.times.len(), room);
        let values = columns
            .iter()
            .flatten()
            .flat_map(|&offset| rows.iter().map(move |row| cut(row.at(offset))));
        let cell = values
            .chain(columns.iter().map(number))
            .map(|text| text.chars().count())
            .fold(2, usize::max)
            + 1;
        (columns, cell)
    };
    let fitting = (3..=MOST_CYCLES)
        .rev()
        .map(layout)
        .find(|(columns, cell)| label + columns.len() * cell <= WIDTH);
    let (columns, cell) = fitting.unwrap_or_else(|| layout(2));

    let numbers = columns
        .iter()
        .map(|column| format!("{:<cell$}", number(column)))
        .join("");
    let mut lines = vec![format!("{:>label$}  {numbers}", "cycle")];
    lines.extend(rows.iter().map(|row| {
        format!(
            "{:>label$}  {}",
            cut(&row.name),
            draw_row(row, &columns, cell)
        )
    }));

    let place = |offset| {
        columns
            .iter()
            .position(|&column| column == Some(offset))
            .map(|column| column * cell)
    };

    let end = place(failing).unwrap_or(0);
    let lead_in = match start.and_then(place) {
        Some(begin) if end - begin > 9 => format!(
            "{:begin$}{:─<length$}",
            "",
            "^ begins ",
            length = end - begin
        ),
        Some(begin) => format!("{:begin$}{:─<length$}", "", "^", length = end - begin),
        None => " ".repeat(end),
    };
    lines.push(format!("{:label$}  {lead_in}^ fails", ""));
    lines
}
