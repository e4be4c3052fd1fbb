//! Random VCD and CSV text reads as the values that it was written from, with any instructions and
//! threads, and a fault in it gets the same message with any.

use std::fmt::Write;

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;
use rtlmon_frontend::{Type, Value};
use rtlmon_trace_check::{Instructions, Resources, Wanted, Waveform};

use crate::{Random, histories, in_four_states, in_memory, note, seeds};

const WIDTHS: [u32; 12] = [1, 1, 1, 1, 2, 7, 8, 32, 63, 64, 65, 200];

type Histories = Vec<Vec<(u64, String)>>;

fn read_every_way(name: &str, text: &[u8], wanted: &[Wanted]) -> Result<Histories, String> {
    let read = |(instructions, threads)| {
        let all = Waveform::of(&in_memory(name, text)).and_then(|waveform| {
            histories(
                waveform,
                wanted,
                Resources {
                    threads,
                    instructions,
                },
            )
        });

        let digits = |history: Vec<(u64, Value)>| {
            history
                .iter()
                .map(|(time, value)| (*time, value.digits(1).unwrap()))
                .collect()
        };
        all.map(|all| all.into_iter().map(digits).collect())
            .map_err(|error| error.message)
    };

    let mut results = Instructions::available()
        .zip([1, 3, 2])
        .chain([(Instructions::default(), 1)])
        .map(read)
        .collect_vec();

    assert!(
        results.iter().all_equal(),
        "the ways differ: {:?}",
        results
            .iter()
            .map(|result| result.as_ref().err())
            .collect_vec()
    );
    results.remove(0)
}

fn digits(random: &mut Random, width: u32, oddity: f64) -> String {
    let choices: &[u8] = if random.random_bool(oddity) {
        b"01xzXZUWLH-"
    } else {
        b"01"
    };
    let zeros = random.random_range(0..width);
    (0..width)
        .map(|bit| {
            if bit < zeros {
                '0'
            } else {
                char::from(*choices.choose(random).unwrap())
            }
        })
        .collect()
}

fn meaning(digits: &str) -> String {
    digits.chars().map(in_four_states).collect()
}

fn random_vcd(random: &mut Random) -> (String, Vec<Wanted>, Histories) {
    let oddity = *[0.0, 0.0002, 0.02].choose(random).unwrap();
    let longest_code = *[1, 2, 3, 6].choose(random).unwrap();
    let code = |_| {
        (0..random.random_range(1..=longest_code))
            .map(|_| random.random_range('!'..='~'))
            .collect::<String>()
    };

    let codes = (0..40)
        .map(code)
        .filter(|code| code != "$end")
        .unique()
        .collect_vec();
    let widths = codes
        .iter()
        .map(|_| *WIDTHS.choose(random).unwrap())
        .collect_vec();

    let mut text = String::new();
    codes
        .iter()
        .zip(&widths)
        .enumerate()
        .for_each(|(at, (code, width))| {
            writeln!(text, "$var wire {width} {code} s{at} $end").unwrap()
        });
    text += "$enddefinitions $end\n";

    let mut time = *[0, 99_990_000, 1 << 60].choose(random).unwrap();
    let mut expected = vec![Vec::new(); codes.len()];
    writeln!(text, "#{time}").unwrap();

    while text.len() < 700_000 {
        let at = random.random_range(0..codes.len() + 8);
        let Some((code, &width)) = codes.get(at).zip(widths.get(at)) else {
            time += random.random_range(0..7u64);
            writeln!(text, "#{time}").unwrap();
            continue;
        };
        let value = digits(random, width, oddity);
        note(&mut expected[at], time, meaning(&value));

        let short = value
            .find('1')
            .filter(|&one| value[..one].bytes().all(|digit| digit == b'0') && random.random());
        let value = &value[short.unwrap_or(0)..];
        match if random.random_bool(oddity) {
            random.random_range(0..6)
        } else {
            6
        } {
            0 => write!(text, "b{value} {code} "),
            1 => writeln!(text, "\n  B{value}\t\n{code}"),
            2 => {
                writeln!(
                    text,
                    "b{value} {code}\n$comment\n{}$end",
                    "#0\n1!\n".repeat(random.random_range(0..3) * 300)
                )
            }
            3 => writeln!(text, "$dumpall\nb{value} {code}\n$end"),
            4 => writeln!(text, "b{value} {code}"),
            _ if value.len() == 1 && width == 1 => writeln!(text, "{value}{code}"),
            _ => writeln!(text, "b{value} {code}"),
        }
        .unwrap();
    }

    let wanted = (0..codes.len()).step_by(2).map(|at| Wanted {
        code: at as u32,
        ty: Type::vector(widths[at], false, true),
    });
    (
        if random.random() {
            text.replace('\n', "\r\n")
        } else {
            text
        },
        wanted.collect(),
        expected.into_iter().step_by(2).collect(),
    )
}

#[test]
fn a_vcd_reads_the_same_on_every_path() {
    for (seed, mut random) in seeds(16) {
        let (text, wanted, expected) = random_vcd(&mut random);
        assert!(
            read_every_way("t.vcd", text.as_bytes(), &wanted).unwrap() == expected,
            "seed {seed}"
        );

        // A comment would hide the fault.
        let plain_lines = text
            .match_indices("\n#")
            .map(|found| found.0 + 1)
            .filter(|&at| !text[at..].starts_with("#0"))
            .collect_vec();

        let at = *plain_lines[plain_lines.len() / 2..]
            .choose(&mut random)
            .unwrap();
        let (fault, cause) = *[
            ("q!", "expected a time"),
            ("#0", "goes back"),
            ("1~~~~~~~", "no declared"),
            ("#1x", "not a whole number"),
        ]
        .choose(&mut random)
        .unwrap();

        let broken = format!("{}{fault}\n{}", &text[..at], &text[at..]);
        let line = text[..at].matches('\n').count() + 1;
        let message = read_every_way("t.vcd", broken.as_bytes(), &wanted).unwrap_err();
        assert!(
            message.starts_with(&format!("t.vcd:{line}: ")) && message.contains(cause),
            "seed {seed}: {message}"
        );

        let mut damaged = text.into_bytes();
        let at = random.random_range(3_000..damaged.len());
        damaged[at] = *b" \n\r#b1x$\0\xff".choose(&mut random).unwrap();
        _ = read_every_way("t.vcd", &damaged, &wanted);
    }
}

#[test]
fn a_csv_file_reads_the_same_on_every_path() {
    for (seed, mut random) in seeds(8) {
        let separator = *[",", ";", "\t"].choose(&mut random).unwrap();
        let oddity = *[0.0, 0.0002, 0.02].choose(&mut random).unwrap();
        let widths = (0..5)
            .map(|_| *WIDTHS[..10].choose(&mut random).unwrap())
            .collect_vec();
        let has_time = random.random();
        let names = (0..widths.len()).map(|at| format!("s{at}"));
        let mut text = names
            .chain(bool::then(has_time, || "time".to_owned()))
            .join(separator)
            + "\n";

        let mut expected = vec![Vec::new(); widths.len()];
        let mut time = 0;
        while text.len() < 400_000 {
            let mut cells = Vec::new();
            for (&width, history) in widths.iter().zip(&mut expected) {
                let value = digits(&mut random, width, 0.0);
                let number = u64::from_str_radix(&value, 2).unwrap();
                cells.push(
                    match if random.random_bool(oddity) {
                        random.random_range(0..5)
                    } else {
                        random.random_range(5..7)
                    } {
                        0 => format!("0x{number:X}"),
                        1 => format!(" {number} "),
                        2 => format!("\"{number}\""),
                        3 => format!("{width}'b{value}"),
                        4 => value.clone(),
                        5 if width == 1 => ["False", "TRUE"][number as usize].to_owned(),
                        _ => number.to_string(),
                    },
                );
                note(history, time, value);
            }

            cells.extend(has_time.then(|| time.to_string()));
            text += &(cells.join(separator)
                + if random.random_bool(oddity) {
                    "\n\n# a comment\n"
                } else {
                    "\n"
                });
            time += if has_time {
                random.random_range(1..9)
            } else {
                1
            };
        }

        let text = if random.random() {
            text.replace('\n', "\r\n")
        } else {
            text
        };

        let wanted = widths
            .iter()
            .zip(0..)
            .map(|(&width, code)| Wanted {
                code,
                ty: Type::vector(width, false, true),
            })
            .collect_vec();
        assert!(
            read_every_way("t.csv", text.as_bytes(), &wanted).unwrap() == expected,
            "seed {seed}"
        );

        let at = text[..random.random_range(100_000..text.len())]
            .rfind('\n')
            .unwrap()
            + 1;
        let broken = format!("{}1{separator}1\n{}", &text[..at], &text[at..]);
        let message = read_every_way("t.csv", broken.as_bytes(), &wanted).unwrap_err();
        assert!(
            message.starts_with(&format!(
                "t.csv:{}: the header has ",
                text[..at].matches('\n').count() + 1
            )),
            "seed {seed}: {message}"
        );
    }
}
