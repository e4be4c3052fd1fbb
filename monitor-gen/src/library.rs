//! The Verilog modules that are written by hand or in rust-hdl, and are copied into the output as they are needed.

macro_rules! modules {
    ($($directory:literal $name:literal,)*) => {
        [$(($name, include_str!(concat!("../verilog/", $directory, $name, ".v")))),*]
    };
}

/// Each comes before those that it instantiates.
const MODULES: [(&str, &str); 13] = modules![
    "" "rtlmon_learner",
    "" "rtlmon_status_domain",
    "" "rtlmon_status_map",
    "" "rtlmon_status_axi",
    "" "rtlmon_status_uart",
    "blocks/" "rtlmon_random",
    "blocks/" "rtlmon_random_state",
    "blocks/" "rtlmon_uart",
    "blocks/" "rtlmon_uart_shift",
    "blocks/" "rtlmon_uart_bits_left",
    "blocks/" "rtlmon_uart_count",
    "blocks/" "rtlmon_uart_is_low",
    "" "rtlmon_two_state",
];

/// The name and text of each module that the texts instantiate, directly or not.
pub(crate) fn needed_by<'t>(texts: impl IntoIterator<Item = &'t str>) -> Vec<(&'static str, &'static str)> {
    let (mut texts, mut needed) = (Vec::from_iter(texts), Vec::new());
    for (name, text) in MODULES {
        let instance = format!("  {name} ");
        if texts.iter().any(|text| text.contains(&instance)) {
            texts.push(text);
            needed.push((name, text));
        }
    }
    needed
}
