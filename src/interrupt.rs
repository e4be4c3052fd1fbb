//! The first Ctrl-C ends the work, and its report follows. The second ends the process.

use std::sync::atomic::{AtomicBool, Ordering};

pub static HAS_COME: AtomicBool = AtomicBool::new(false);

pub fn catch() {
    // It fails only if a handler is set already, as in a sweep.
    _ = ctrlc::set_handler(|| {
        if HAS_COME.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    });
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}
