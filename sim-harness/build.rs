fn main() {
    // `cc` needs the target's name when it runs outside a build script.
    println!(
        "cargo::rustc-env=TARGET={}",
        std::env::var("TARGET").expect("Cargo sets it")
    );
    println!("cargo::rerun-if-changed=build.rs");
}
