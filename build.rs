//! Names the backends that the target can run, and whether the build is optimised, as `cfg`s.

use std::env::var;

fn main() {
    let architecture = var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
    let features = var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let has = |name| features.split(',').any(|feature| feature == name);
    let vectors = has("sse2") || has("simd128") || (architecture == "aarch64" && has("neon"));
    let target = var("TARGET").unwrap_or_default();
    let (dsp, helium) = cortex_m_extensions(&target);
    let cfgs = [
        ("portable_backend", vectors),
        ("x86_backends", vectors && architecture == "x86_64"),
        ("scalar_backend", !vectors || var("CARGO_FEATURE_SCALAR_BACKEND").is_ok()),
        ("neon_backend", vectors && architecture == "aarch64"),
        ("arm_dsp", dsp),
        ("arm_helium", helium),
        ("arm_fpu", dsp && target.ends_with("eabihf")),
        // Without optimisation, inlined functions share no stack slots, and a kernel takes 200 KB.
        ("optimised", var("OPT_LEVEL").is_ok_and(|level| level != "0")),
    ];
    for (name, enabled) in cfgs {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if enabled {
            println!("cargo::rustc-cfg={name}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}

/// Whether the CPU has the DSP extension, and Helium with floating point. Stable Rust has no `cfg`
/// for either, so they are read from the target's name and the compiler's flags.
fn cortex_m_extensions(target: &str) -> (bool, bool) {
    if !target.starts_with("thumbv8m.main") {
        return (target.starts_with("thumbv7em"), false);
    }
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().replace('_', "-");
    let values = |key| flags.split('\x1f').filter_map(move |flag| Some(flag.split_once(key)?.1));
    let cpu = values("target-cpu=").next_back().unwrap_or_default();
    let mut helium = matches!(cpu, "cortex-m52" | "cortex-m55" | "cortex-m85");
    let mut dsp = helium || matches!(cpu, "cortex-m33" | "cortex-m35p");
    for feature in values("target-feature=").flat_map(|list| list.split(',')) {
        match feature {
            "+dsp" | "+mve" => dsp = true,
            "+mve.fp" => (dsp, helium) = (true, true),
            "-dsp" => (dsp, helium) = (false, false),
            "-mve" | "-mve.fp" => helium = false,
            _ => {}
        }
    }
    // Start-up code turns the vector unit on only for the hard-float ABI.
    (dsp, helium && target.ends_with("eabihf"))
}
