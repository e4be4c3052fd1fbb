//! Writes a waveform as FST. Reals and strings are left out.

use std::io::Cursor;

use fst_writer::{
    FstFileType, FstHeaderWriter, FstInfo, FstScopeType, FstSignalId, FstSignalType,
    FstVarDirection, FstVarType, FstWriteError,
};
use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_support::{Diagnostic, Result};

use crate::wave::{Block, Header, Holds, Resources, Wanted, Waveform};

fn unwritable(cause: FstWriteError) -> Diagnostic {
    Diagnostic::new(format!("cannot write FST: {cause}"))
}

/// Gives a signal for each stream of values, by its code.
fn declare(
    header: &mut FstHeaderWriter<Cursor<Vec<u8>>>,
    of: &Header,
) -> Result<IndexMap<u32, (FstSignalId, Wanted)>, FstWriteError> {
    let mut open = Vec::new();
    let mut signals = IndexMap::<u32, (FstSignalId, Wanted)>::new();
    for variable in of
        .variables
        .iter()
        .filter(|variable| variable.holds == Holds::Bits)
    {
        let mut scopes = variable.path.split('.').collect_vec();
        let name = scopes.pop().unwrap_or("");
        let shared = open.iter().zip(&scopes).take_while(|(a, b)| a == b).count();
        (shared..open.len()).try_for_each(|_| header.up_scope())?;
        scopes[shared..]
            .iter()
            .try_for_each(|scope| header.scope(scope, "", FstScopeType::Module))?;
        open = scopes;

        let name = variable.range.map_or(name.to_owned(), |(left, right)| {
            format!("{name} [{left}:{right}]")
        });
        let ty = FstSignalType::bit_vec(variable.width);
        let alias = signals.get(&variable.code).map(|signal| signal.0);
        let id = header.var(name, ty, FstVarType::Wire, FstVarDirection::Implicit, alias)?;
        signals
            .entry(variable.code)
            .or_insert((id, variable.as_bits()));
    }

    open.iter().try_for_each(|_| header.up_scope())?;

    Ok(signals)
}

/// `writer` names the program, near the start of the file.
pub fn to_fst(waveform: Waveform, writer: &str) -> Result<Vec<u8>> {
    let timescale_exponent = waveform
        .header
        .timescale
        .map_or(-9, |femtoseconds| femtoseconds.ilog10() as i8 - 15);
    let info = FstInfo {
        start_time: 0,
        timescale_exponent,
        version: writer.to_owned(),
        date: String::new(),
        file_type: FstFileType::Verilog,
    };
    let mut header = FstHeaderWriter::new(Cursor::new(Vec::new()), &info).map_err(unwritable)?;
    let signals = declare(&mut header, &waveform.header).map_err(unwritable)?;
    let (ids, wanted): (Vec<_>, Vec<_>) = signals.into_values().unzip();
    let mut body = header.finish().map_err(unwritable)?;
    let mut write = |block: &Block| {
        let of_slot = |slot: usize| block.changes[slot].iter().map(move |change| (slot, change));
        let mut changes = (0..ids.len())
            .flat_map(of_slot)
            .sorted_by_key(|(_, change)| change.step)
            .peekable();

        for (&time, step) in block.times.iter().zip(0..) {
            body.time_change(time).map_err(unwritable)?;
            while let Some((slot, change)) = changes.next_if(|(_, change)| change.step == step) {
                let digits = block
                    .value(change, wanted[slot].ty.width)
                    .digits(1)
                    .unwrap_or_default();
                body.signal_change(ids[slot], digits.as_bytes())
                    .map_err(unwritable)?;
            }
        }

        Ok(true)
    };
    waveform.read(&wanted, Resources::default(), &mut write)?;
    body.finish().map(Cursor::into_inner).map_err(unwritable)
}
