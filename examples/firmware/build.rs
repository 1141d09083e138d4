//! Names the chosen model as a `cfg`, and hands the linker the board's memory map.

use std::{env, fs, path::Path};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=memory");
    println!(
        "cargo::rustc-check-cfg=cfg(fitted)\ncargo::rustc-check-cfg=cfg(board, model, values(any()))"
    );
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    if features.contains(',') {
        return Err(format!("choose one of the features {features}").into());
    }
    let model = if features.is_empty() { "tiny" } else { &features };
    println!("cargo::rustc-cfg=model=\"{model}\"");
    if matches!(model, "tiny" | "paper") {
        println!("cargo::rustc-cfg=fitted");
    }
    if env::var("CARGO_CFG_TARGET_OS")? != "none" {
        return Ok(());
    }
    let board = match env::var("TARGET")?.as_str() {
        "thumbv6m-none-eabi" => "m0",
        "thumbv7em-none-eabihf" => "m4",
        "thumbv8m.main-none-eabihf" => "m55",
        "riscv32imac-unknown-none-elf" => "rv32",
        other => return Err(format!("add a memory map for {other} to memory/ and build.rs").into()),
    };
    println!("cargo::rustc-cfg=board=\"{board}\"");
    let out = env::var("OUT_DIR")?;
    fs::copy(format!("memory/{board}.x"), Path::new(&out).join("memory.x"))?;
    // A chip's own crate would name its interrupts here.
    fs::write(Path::new(&out).join("device.x"), "")?;
    println!("cargo::rustc-link-search={out}");
    // cortex-m-rt's script includes the map, and riscv-rt's does not.
    if board == "rv32" {
        println!("cargo::rustc-link-arg=-Tmemory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");
    Ok(())
}
