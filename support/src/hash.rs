//! A hash that may be stored or put in a file's name.

/// Hexadecimal digits that are the same on every machine and under every Rust release, which
/// those of `DefaultHasher` are not.
pub fn stable_hash(bytes: impl AsRef<[u8]>) -> String {
    blake3::hash(bytes.as_ref()).to_hex().to_string()
}
