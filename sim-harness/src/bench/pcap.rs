//! Reads the packets of a pcap file.
//!
//! A packet that was captured only in part is an error. Sent as it is, it would be a packet that
//! was never on the wire.

use std::path::Path;

use rtlmon_support::{Diagnostic, Result};

const FILE_HEADER: usize = 24;
/// A packet's time in two words, its included length and its original length.
const PACKET_HEADER: usize = 16;
/// For times in microseconds, and in nanoseconds.
const MAGIC_NUMBERS: [u32; 2] = [0xa1b2_c3d4, 0xa1b2_3c4d];

fn unreadable(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot read this as a pcap file: {cause}"))
}

pub(crate) fn read_packets(path: &Path) -> Result<Vec<Vec<u8>>> {
    let bytes = std::fs::read(path).map_err(Diagnostic::io("read", path))?;
    let orders = [u32::from_le_bytes, u32::from_be_bytes];
    let order = bytes.first_chunk().and_then(|magic| {
        orders
            .iter()
            .find(|order| MAGIC_NUMBERS.contains(&order(*magic)))
    });
    let (Some(order), Some(mut rest)) = (order, bytes.get(FILE_HEADER..)) else {
        return Err(
            unreadable("it does not begin as one").help("`editcap -F pcap` converts pcapng")
        );
    };

    let mut packets = Vec::new();
    while !rest.is_empty() {
        // Wireshark numbers packets from 1 too.
        let number = packets.len() + 1;
        let header = rest.split_off(..PACKET_HEADER);
        let header = header
            .ok_or_else(|| unreadable(format!("it ends inside the header of packet {number}")))?;
        let words = header.as_chunks().0;
        let included = order(words[2]) as usize;
        let original = order(words[3]) as usize;

        let Some(packet) = rest.split_off(..included) else {
            let whole = original.max(included);
            return Err(unreadable(format!(
                "it ends inside packet {number}, after {} of its {whole} bytes",
                rest.len()
            )));
        };

        if included < original {
            return Err(Diagnostic::new(format!(
                "packet {number} has only {included} of its {original} bytes"
            ))
            .help("the capture cut it short; capture whole packets, as `tcpdump -s 0` does"));
        }
        packets.push(packet.to_vec());
    }

    packets.retain(|packet| !packet.is_empty());
    if packets.is_empty() {
        Err(unreadable("it has no packets"))
    } else {
        Ok(packets)
    }
}
