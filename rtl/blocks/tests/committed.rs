//! Set `RTLMON_BLESS` to write the Verilog anew.

use rtlmon_blocks::{Random, Transmitter, modules};

#[test]
fn committed_verilog_matches_the_blocks() {
    for (name, text) in [
        modules(Random::default(), "rtlmon_random"),
        modules(Transmitter::default(), "rtlmon_uart"),
    ]
    .concat()
    {
        let path = format!("../../monitor-gen/verilog/blocks/{name}.v");
        if std::env::var_os("RTLMON_BLESS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        assert_eq!(
            std::fs::read_to_string(&path).unwrap(),
            text,
            "run `make bless`"
        );
    }
}
