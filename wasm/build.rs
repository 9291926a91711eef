//! Sets the stack size of the WebAssembly module.

/// Suffices for the deepest syntax tree that the parser accepts. The linker's default of 1 MiB does not.
const STACK_SIZE: usize = 16 << 20;

fn main() {
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "wasm32") {
        println!("cargo::rustc-link-arg-cdylib=-zstack-size={STACK_SIZE}");
    }
}
