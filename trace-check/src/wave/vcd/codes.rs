//! From an identifier code to its slot.

use indexmap::IndexSet;
use rtlmon_frontend::Type;
use rustc_hash::FxHashMap;

use crate::wave::Wanted;

/// What a code is: its kind in the low byte, and above that the slot of a wanted one.
pub(super) type Entry = u32;

pub(super) const UNDECLARED: u8 = 0;
/// A code has no control character, so these stand at their own index in the table, for lines that
/// have no short code.
pub(super) const TIME: u8 = 1;
pub(super) const LONG: u8 = 2;
pub(super) const UNWANTED: u8 = 3;
/// The bits below this one say how many digits of 0 and 1 make a plain value.
pub(super) const WANTED: u8 = 0x80;

/// Codes of up to three bytes are their own index.
pub(super) const SHORT: u32 = 3;
pub(super) const SHORT_CODES: usize = 1 << (8 * SHORT);

pub(super) struct Codes {
    /// Mostly never touched, so it takes addresses but little memory.
    pub short: Box<[Entry; SHORT_CODES]>,
    long: FxHashMap<Vec<u8>, Entry>,
    pub types: Vec<Type>,
}

#[inline(always)]
pub(super) fn slot_of(entry: Entry) -> usize {
    entry as usize >> 8
}

fn short_index(code: &[u8]) -> Option<usize> {
    (code.len() <= SHORT as usize).then(|| {
        code.iter()
            .rfold(0, |index, &byte| index << 8 | usize::from(byte))
    })
}

impl Codes {
    pub fn new(declared: &IndexSet<Vec<u8>>, wanted: &[Wanted]) -> Self {
        let mut this = Self {
            short: vec![UNDECLARED.into(); SHORT_CODES]
                .try_into()
                .expect("it has that length"),
            long: FxHashMap::default(),
            types: wanted.iter().map(|wanted| wanted.ty.clone()).collect(),
        };
        [TIME, LONG]
            .into_iter()
            .for_each(|kind| this.short[usize::from(kind)] = kind.into());

        let entry = |(Wanted { code, ty }, slot): (&Wanted, u32)| {
            (
                *code,
                slot << 8 | Entry::from(WANTED) | if ty.is_real() { 0 } else { ty.width.min(64) },
            )
        };

        let entries: FxHashMap<u32, Entry> = wanted.iter().zip(0..).map(entry).collect();
        for (code, number) in declared.iter().zip(0..) {
            let entry = entries.get(&number).copied().unwrap_or(UNWANTED.into());
            match short_index(code) {
                Some(index) => this.short[index] = entry,
                None => _ = this.long.insert(code.clone(), entry),
            }
        }
        this
    }

    #[inline]
    pub fn entry(&self, code: &[u8]) -> Entry {
        match short_index(code) {
            Some(index) => self.short[index],
            None => self.long.get(code).copied().unwrap_or(UNDECLARED.into()),
        }
    }
}
