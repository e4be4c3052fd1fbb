//! `rtlmon decode`

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use rtlmon_monitor_gen::decode;
use rtlmon_support::Diagnostic;

use crate::outcome::{Errors, Outcome};
use crate::report::{Forms, Report};

/// A serial port never ends, so only this many lines are read from one. The first may be partial.
const LINES_FROM_A_PORT: usize = 3;

/// Turn a status block's register dump or UART stream into names, source lines and messages
#[derive(clap::Args)]
#[command(
    after_help = "Example: stty -F /dev/ttyUSB1 115200 raw && rtlmon decode monitored /dev/ttyUSB1"
)]
pub struct Arguments {
    /// The build's monitors.json, or its directory
    build: PathBuf,
    /// A file or serial port with the data, or - for standard input
    data: PathBuf,
    /// Print one JSON object in the place of the report
    #[arg(long)]
    json: bool,
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut data = Vec::new();
    if path == Path::new("-") {
        std::io::stdin().read_to_end(&mut data)?;
    } else if path.metadata()?.file_type().is_char_device() {
        let mut port = BufReader::new(std::fs::File::open(path)?.take(1 << 22));
        (0..LINES_FROM_A_PORT).try_for_each(|_| port.read_until(b'\n', &mut data).map(drop))?;
    } else {
        data = std::fs::read(path)?;
    }
    Ok(data)
}

pub fn run(arguments: &Arguments) -> Result<Outcome, Errors> {
    let mut manifest = arguments.build.clone();
    if manifest.is_dir() {
        manifest.push("monitors.json");
    }
    let data = read(&arguments.data).map_err(Diagnostic::io("read", &arguments.data))?;
    let decoded = decode(&manifest, &data)?;
    for silence in &decoded.silences {
        eprintln!("warning: {silence}");
    }

    let forms = Forms {
        json: arguments.json,
        ..Forms::default()
    };
    let report = Report::from(decoded);
    report.print(forms, Report::chip_text)?;
    report.conclude("rtlmon decode", forms)
}
