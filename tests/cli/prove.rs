//! `rtlmon prove`
