//! Finds the status block's words in what a user has captured.

use itertools::Itertools;

use super::words::MAGIC;

fn hex_words(text: &str) -> impl Iterator<Item = u32> {
    // Debuggers put an address before a colon.
    let values = text
        .lines()
        .map(|line| line.rsplit(':').next().unwrap_or(line))
        .flat_map(|line| line.split([' ', '\t', ',', ';', '\r']));
    values.filter_map(|word| {
        u32::from_str_radix(word.trim_start_matches("0x").trim_start_matches("0X"), 16).ok()
    })
}

/// A line of the UART's stream, if it is whole and its sum is right.
fn uart_frame(line: &str) -> Option<Vec<u32>> {
    let (words, sum) = line[line.rfind(&format!("{MAGIC:08x}"))?..].split_once('=')?;

    // A `0` and a space differ in one bit. Such an error adds or drops a word, and can keep the
    // sum.
    if words.split_whitespace().any(|word| word.len() != 8) {
        return None;
    }

    let words: Vec<u32> = words
        .split_whitespace()
        .map(|word| u32::from_str_radix(word, 16).ok())
        .collect::<Option<_>>()?;
    let total = words.iter().copied().fold(0, u32::wrapping_add);
    (total == hex_words(sum).next()?).then_some(words)
}

/// The last reading in a UART stream, in a dump of hexadecimal words, or in a binary dump.
pub(super) fn last_reading(data: &[u8]) -> Result<Vec<u32>, &'static str> {
    if data.starts_with(&MAGIC.to_le_bytes()) {
        return Ok(data
            .as_chunks()
            .0
            .iter()
            .map(|word| u32::from_le_bytes(*word))
            .collect());
    }

    let text = encoding_rs::UTF_8.decode(data).0;
    let is_frame_end = |pair: (&str, &str)| {
        [pair.0.bytes().last(), pair.1.bytes().next()]
            .iter()
            .all(|c| c.is_some_and(|c| c.is_ascii_hexdigit()))
    };
    if text.split('=').tuple_windows().any(is_frame_end) {
        return text
            .lines()
            .rev()
            .find_map(uart_frame)
            .ok_or("it holds no whole line with the right sum; is the baud rate right?");
    }

    let words = hex_words(&text).collect_vec();
    Ok(words[words
        .iter()
        .rposition(|&word| word == MAGIC)
        .ok_or("the block's first word, 52544c4d, is not in it")?..]
        .to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "52544c4d 00000001 fffffffe=52544c4c\r\n";
    const NEW: &str = "52544c4d 00000002 00000010=52544c5f\r\n";
    const NEW_WORDS: [u32; 3] = [MAGIC, 2, 16];

    #[test]
    fn a_stream_that_is_cut_anywhere_gives_its_last_whole_line() {
        let whole = NEW.trim_end().len();
        for end in 0..NEW.len() {
            let stream = format!("{}{OLD}{}", &NEW[12..], &NEW[..end]);
            let expected = if end < whole {
                [MAGIC, 1, !1]
            } else {
                NEW_WORDS
            };
            assert_eq!(
                last_reading(stream.as_bytes()).unwrap(),
                expected,
                "{stream}"
            );
        }
    }

    #[test]
    fn a_line_with_a_wrong_digit_is_passed_over() {
        let digits = NEW.bytes().positions(|byte| byte.is_ascii_hexdigit());
        for (position, digit) in digits.cartesian_product(*b"0123456789abcdef") {
            let mut stream = [OLD, NEW].concat().into_bytes();
            if std::mem::replace(&mut stream[OLD.len() + position], digit) != digit {
                assert_eq!(last_reading(&stream).unwrap(), [MAGIC, 1, !1]);
            }
        }
    }

    #[test]
    fn a_line_with_one_flipped_bit_gives_no_other_reading() {
        let line = "52544c4d 00000000 00000000 00000010=52544c5d\r\n";
        let readings = [vec![MAGIC, 1, !1], vec![MAGIC, 0, 0, 16]];
        for (position, bit) in (0..line.len()).cartesian_product(0..8) {
            let mut stream = [OLD, line].concat().into_bytes();
            stream[OLD.len() + position] ^= 1 << bit;
            let reading = last_reading(&stream).unwrap();
            assert!(
                readings.contains(&reading),
                "byte {position}, bit {bit}: {reading:x?}"
            );
        }
    }

    #[test]
    fn dumps_are_read_with_or_without_addresses() {
        let binary = NEW_WORDS.map(u32::to_le_bytes).concat();
        let dumps: [&[u8]; 3] = [
            &binary,
            b"0x4000: 0x52544C4D 0x2\n0x4008: 0X10\n",
            b"52544c4d,1,1\n52544c4d,2,10",
        ];
        for dump in dumps {
            assert_eq!(last_reading(dump).unwrap(), NEW_WORDS);
        }
    }

    #[test]
    fn what_is_no_reading_is_refused() {
        assert!(
            last_reading(b"52544c4d 1=2\n")
                .unwrap_err()
                .contains("baud rate")
        );
        assert!(last_reading(b"1 2 3").unwrap_err().contains("first word"));
    }
}
