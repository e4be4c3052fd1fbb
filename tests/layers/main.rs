//! Imports run downwards: no module of any crate is in a cycle.

mod imports;

use std::path::Path;

use imports::Crate;

#[test]
fn no_module_is_in_an_import_cycle() {
    let libraries = std::fs::read_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
    let libraries = libraries.map(|entry| entry.unwrap().path().join("src/lib.rs"));
    let program = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/main.rs");

    for root in libraries.filter(|root| root.exists()).chain([program]) {
        let cyclic = Crate::read(&root).cyclic_imports();
        assert!(cyclic.is_empty(), "in {}: {cyclic:#?}", root.display());
    }
}

#[test]
fn a_cycle_is_found_through_a_re_export_and_between_directories() {
    let cycles_among = |files: &[(&str, &str)]| {
        let directory = tempfile::tempdir().unwrap();
        std::fs::create_dir(directory.path().join("a")).unwrap();
        for (name, text) in files {
            std::fs::write(directory.path().join(name), text).unwrap();
        }
        Vec::from_iter(Crate::read(&directory.path().join("lib.rs")).cyclic_imports())
    };
    let root = ("lib.rs", "mod a; mod b; pub use b::B;");
    let a = ("a/mod.rs", "pub mod x; pub mod y;");
    let x = ("a/x.rs", "use crate::B;");
    let y = ("a/y.rs", "pub struct Y;");

    assert!(cycles_among(&[root, a, x, y, ("b.rs", "pub struct B;")]).is_empty());
    let b = ("b.rs", "pub struct B(crate::a::y::Y);");
    assert_eq!(cycles_among(&[root, a, x, y, b]), ["a -> b", "b -> a"]);
}
