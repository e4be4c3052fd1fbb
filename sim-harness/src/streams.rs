//! A bench's `[[stream]]` entries, tied to a design.

use itertools::Itertools;
use rtlmon_frontend::Design;
use rtlmon_frontend::ast::Name;
use rtlmon_support::Result;
use toml::Spanned;

use crate::bench::StreamEntry;
use crate::pcap::read_packets;
use crate::plan::Resolver;
use crate::stimulus::{Distribution, Stream, Traffic};

/// With more symbols than this, a repeat count cannot depend on the symbol.
const MAX_INDEXED_SYMBOLS: u64 = 1 << 16;

/// What AXI-Stream sends with a beat, beside its data and its framing.
const AXIS_SIDE_SIGNALS: [&str; 4] = ["tuser", "tdest", "tid", "tstrb"];

/// The prefix of a port that is named as AXI-Stream's `signal` is, such as `s_axis` of
/// `s_axis_tvalid_i`.
pub(crate) fn axis_prefix<'n>(port: &'n str, signal: &str) -> Option<&'n str> {
    let lower = port.to_ascii_lowercase();
    let prefix = ["", "_i", "_o"]
        .iter()
        .find_map(|ending| lower.strip_suffix(ending)?.strip_suffix(signal))?;
    Some(port[..prefix.len()].trim_end_matches('_'))
}

fn axis_port(design: &Design, prefix: &Spanned<String>, signal: &str) -> Option<Spanned<String>> {
    let is_it =
        |name: &Name| axis_prefix(name, signal) == Some(prefix.get_ref().trim_end_matches('_'));
    design
        .top_ports()
        .into_iter()
        .map(|port| port.name)
        .find(is_it)
        .map(|name| Spanned::new(prefix.span(), name.into()))
}

/// The inputs that go with the AXI-Stream port of a prefix: its usual side signals, and with
/// `is_wide` all others that begin with it, unless they belong to a port with a longer prefix.
fn axis_side_signals(design: &Design, prefix: &str, is_wide: bool) -> Vec<Name> {
    let is_under = |name: &str, prefix: &str| {
        name.strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with('_'))
    };
    let ports = design.top_ports();
    let others = ports
        .iter()
        .filter_map(|port| axis_prefix(&port.name, "tvalid"));
    let longer = others.filter(|other| is_under(other, prefix)).collect_vec();

    let is_side = |name: &Name| {
        let is_usual = AXIS_SIDE_SIGNALS
            .iter()
            .any(|signal| axis_prefix(name, signal) == Some(prefix));
        let is_other = !prefix.is_empty()
            && is_under(name, prefix)
            && !longer.iter().any(|other| is_under(name, other));
        is_usual || is_wide && is_other
    };
    crate::clocking::inputs(design).filter(is_side).collect()
}

impl Resolver<'_, '_> {
    /// The bench's streams. `timing` are the clocks and resets, which go with no stream whatever
    /// their names.
    pub fn streams(&mut self, timing: &[&Name]) -> Result<Vec<Stream<Name>>> {
        let entries = &self.bench.contents.stream;
        let mut streams: Vec<_> = entries
            .iter()
            .map(|entry| self.stream(entry))
            .try_collect()?;
        let mut taken = streams
            .iter()
            .flat_map(Stream::inputs)
            .chain(timing.iter().copied())
            .cloned()
            .collect_vec();

        for (stream, entry) in streams.iter_mut().zip(entries) {
            let Some(prefix) = axis_prefix(&stream.valid, "tvalid") else {
                continue;
            };
            let mut found = axis_side_signals(
                self.elaborator.design(),
                prefix,
                entry.get_ref().side.is_none(),
            );
            found.retain(|name| !taken.contains(name));
            taken.extend_from_slice(&found);
            stream.side.extend(found);
        }

        Ok(streams)
    }

    fn stream(&mut self, spanned: &Spanned<StreamEntry>) -> Result<Stream<Name>> {
        let bench = self.bench;
        let entry = spanned.get_ref();
        let fault = |message: &str| bench.file.place(spanned).error(message);
        let [valid, ready, data, last, keep] = [
            (&entry.valid, "tvalid"),
            (&entry.ready, "tready"),
            (&entry.data, "tdata"),
            (&entry.last, "tlast"),
            (&entry.keep, "tkeep"),
        ]
        .map(|(stated, signal)| {
            stated
                .clone()
                .or_else(|| axis_port(self.elaborator.design(), entry.axis.as_ref()?, signal))
        });
        let (Some(valid), Some(data)) = (valid, data) else {
            return Err(fault(
                "a stream needs `valid` and `data`, or `axis` with the start of ports' names that \
                 end in `tvalid` and `tdata`",
            ));
        };

        let (data, data_width) = self.input(&data)?;
        let keep = keep.map(|keep| self.input(&keep)).transpose()?;
        let is_of_bytes = entry.axis.is_some() || entry.pcap.is_some() || keep.is_some();
        if is_of_bytes
            && (data_width % 8 != 0 || keep.as_ref().is_some_and(|keep| keep.1 != data_width / 8))
        {
            return Err(fault(&format!(
                "`{data}` must have whole bytes, and `keep` a bit for each"
            )));
        }

        let repeats = entry.packet.iter().any(|packet| packet.repeat.is_some());
        if entry.pcap.is_some() == entry.length.is_some() {
            return Err(fault("a stream needs either `length` or `pcap`"));
        }

        if [
            entry.pcap.is_some(),
            entry.values.is_some(),
            entry.symbols.is_some() || repeats,
        ]
        .iter()
        .filter(|&&is| is)
        .count()
            > 1
        {
            return Err(fault(
                "give only one of `pcap`, `values`, and `symbols` with `repeat`",
            ));
        }

        let symbol_width = if is_of_bytes { 8 } else { data_width };
        let alphabet = 1u64 << symbol_width.min(63);
        let symbols = entry
            .symbols
            .as_ref()
            .map(|symbols| self.constant_count(symbols, 1, alphabet))
            .transpose()?;

        let mut packets = Vec::new();
        for packet in &entry.packet {
            let count =
                Some(symbols.unwrap_or(alphabet)).filter(|&count| count <= MAX_INDEXED_SYMBOLS);
            let indices = count.map_or(vec![None], |count| (0..count).map(Some).collect());
            let counts = packet
                .repeat
                .iter()
                .cartesian_product(indices)
                .map(|(repeat, index)| self.distribution(repeat, index, 64));
            packets.push((packet.weight.unwrap_or(1), counts.try_collect()?));
        }

        if packets.iter().all(|packet| packet.0 == 0) {
            packets = vec![(1, Vec::new())];
        }

        let capture = |path: &Spanned<String>| {
            read_packets(&bench.existing(path)?).map_err(|error| error.at(&bench.file.place(path)))
        };
        let mut count = |amount: &Option<_>, least| {
            amount
                .as_ref()
                .map_or(Ok(Distribution::Exactly(least)), |amount| {
                    self.count(amount, least, u32::MAX.into())
                })
        };

        if let Some(idle) = entry.idle.as_ref().filter(|idle| *idle.get_ref() == 1.0) {
            return Err(bench
                .file
                .place(idle)
                .error("a stream that always idles sends nothing")
                .help("give a chance below 1"));
        }

        let traffic = Traffic {
            data_width,
            is_of_bytes,
            length: count(&entry.length, 1)?,
            gap: count(&entry.gap, 0)?,
            symbols,
            values: entry
                .values
                .as_ref()
                .map(|values| self.distribution(values, None, symbol_width))
                .transpose()?,
            idle: entry
                .idle
                .as_ref()
                .map_or(Ok(0), |idle| self.chance(*idle.get_ref(), idle))?,
            packets,
            captured: entry.pcap.as_ref().map_or(Ok(Vec::new()), capture)?.into(),
        };

        let side = entry
            .side
            .iter()
            .flatten()
            .map(|name| self.input(name).map(|input| input.0))
            .try_collect()?;

        let mut bit = |name: Spanned<String>| match self.input(&name)? {
            (port, 1) => Ok(port),
            (port, width) => Err(bench
                .file
                .place(&name)
                .error(format!("`{port}` has {width} bits, not 1"))),
        };

        Ok(Stream {
            valid: bit(valid)?,
            last: last.map(bit).transpose()?,
            ready: ready.map(|ready| self.output(&ready)).transpose()?,
            data,
            keep: keep.map(|keep| keep.0),
            side,
            traffic,
        })
    }
}
