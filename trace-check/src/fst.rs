//! Writes a waveform as FST. Reals and strings are left out.

use std::io::Cursor;

use fst_writer::{
    FstBodyWriter, FstFileType, FstHeaderWriter, FstInfo, FstScopeType, FstSignalId, FstSignalType, FstVarDirection,
    FstVarType, FstWriteError,
};
use indexmap::IndexMap;
use itertools::Itertools;
use rtlmon_frontend::{Diagnostic, Result, Value};

use crate::{Sink, Waveform};

struct Converter {
    body: FstBodyWriter<Cursor<Vec<u8>>>,
    signals: Vec<(FstSignalId, Value)>,
    changed: Vec<usize>,
}

fn unwritable(cause: FstWriteError) -> Diagnostic {
    Diagnostic::new(format!("cannot write FST: {cause}"))
}

impl Converter {
    fn write_changes(&mut self) -> Result<()> {
        for (id, value) in self.changed.drain(..).map(|slot| &self.signals[slot]) {
            let digits = (0..value.width())
                .rev()
                .map(|index| value.slice(index.into(), 1).digits(1).unwrap_or_default())
                .join("");
            self.body.signal_change(*id, digits.as_bytes()).map_err(unwritable)?;
        }
        Ok(())
    }
}

impl Sink for Converter {
    fn advance(&mut self, time: u64) -> Result<bool> {
        self.write_changes()?;
        self.body.time_change(time).map(|()| true).map_err(unwritable)
    }

    fn change(&mut self, slot: usize) -> &mut Value {
        self.changed.push(slot);
        &mut self.signals[slot].1
    }

    fn set_recording(&mut self, _: bool) -> Result<()> {
        Ok(())
    }
}

/// `writer` names the program, near the start of the file.
pub fn to_fst(waveform: Waveform, writer: &str) -> Result<Vec<u8>> {
    let timescale_exponent = waveform.header.timescale.map_or(-9, |femtoseconds| femtoseconds.ilog10() as i8 - 15);
    let info = FstInfo {
        start_time: 0,
        timescale_exponent,
        version: writer.to_owned(),
        date: String::new(),
        file_type: FstFileType::Verilog,
    };
    let mut header = FstHeaderWriter::new(Cursor::new(Vec::new()), &info).map_err(unwritable)?;
    let (mut open, mut signals) = (Vec::new(), IndexMap::<u32, (FstSignalId, Value)>::new());
    for variable in waveform.header.variables.iter().filter(|variable| variable.is_bits) {
        let mut scopes = variable.path.split('.').collect_vec();
        let name = scopes.pop().unwrap_or("");
        let shared = open.iter().zip(&scopes).take_while(|(a, b)| a == b).count();
        (shared..open.len()).try_for_each(|_| header.up_scope()).map_err(unwritable)?;
        scopes[shared..]
            .iter()
            .try_for_each(|scope| header.scope(scope, "", FstScopeType::Module))
            .map_err(unwritable)?;
        open = scopes;
        let name = variable.range.map_or(name.to_owned(), |(left, right)| format!("{name} [{left}:{right}]"));
        let (ty, alias) = (FstSignalType::bit_vec(variable.width), signals.get(&variable.code).map(|signal| signal.0));
        let id = header.var(name, ty, FstVarType::Wire, FstVarDirection::Implicit, alias).map_err(unwritable)?;
        signals.entry(variable.code).or_insert((id, Value::new(variable.width, 0)));
    }
    open.iter().try_for_each(|_| header.up_scope()).map_err(unwritable)?;
    let (codes, signals): (Vec<u32>, _) = signals.into_iter().unzip();
    let mut converter = Converter { body: header.finish().map_err(unwritable)?, signals, changed: Vec::new() };
    waveform.read(&codes, &mut converter)?;
    converter.write_changes()?;
    converter.body.finish().map(Cursor::into_inner).map_err(unwritable)
}
