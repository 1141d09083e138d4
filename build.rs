//! Names the backends that the target can run, and whether the build is optimised, as `cfg`s.

use std::env::var;

fn main() {
    let architecture = var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
    let features = var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let has = |name| features.split(',').any(|feature| feature == name);
    let vectors = has("sse2") || has("simd128") || (architecture == "aarch64" && has("neon"));
    let cfgs = [
        ("portable_backend", vectors),
        ("x86_backends", vectors && architecture == "x86_64"),
        ("scalar_backend", !vectors || var("CARGO_FEATURE_SCALAR_BACKEND").is_ok()),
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
