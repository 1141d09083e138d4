//! Names, as `cfg`s, the backends that the target can run and how their kernels are compiled.

use std::env::var;

fn main() {
    let architecture = var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
    let features = var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let has = |name| features.split(',').any(|feature| feature == name);
    // The variable gives a host a microcontroller's one lane and small buffers, to test them there.
    let vectors = (has("sse2") || has("simd128") || (architecture == "aarch64" && has("neon")))
        && var("VENTRAL_AS_CHIP").is_err();
    // The smallest cores are those without atomics, and come with the least RAM.
    let small = var("VENTRAL_AS_CHIP").is_ok_and(|chip| chip == "m0")
        || (!vectors && var("CARGO_CFG_TARGET_HAS_ATOMIC").unwrap_or_default().is_empty());
    let target = var("TARGET").unwrap_or_default();
    let flags = Flags(var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().replace('_', "-"));
    let (dsp, helium) = cortex_m_extensions(&target, &flags);
    // Position-independent data keeps its base in r9, and the assembly tiles need every register.
    let has_r9 = !flags.enables("reserve-r9") && !flags.last("relocation-model=").contains("rwpi");
    let optimised = var("OPT_LEVEL").is_ok_and(|level| level != "0");
    let debug_program = var("PROFILE").is_ok_and(|profile| profile == "debug");
    let cfgs = [
        ("chip", !vectors),
        ("small_chip", small),
        ("portable_backend", vectors),
        ("x86_backends", vectors && architecture == "x86_64"),
        ("neon_backend", vectors && architecture == "aarch64"),
        ("arm_dsp", dsp),
        ("arm_dsp_tiles", dsp && has_r9),
        ("arm_helium", helium && has_r9),
        ("arm_fpu", dsp && target.ends_with("eabihf")),
        ("arm_strict_align", flags.enables("strict-align")),
        // Without optimisation, inlined functions share no stack slots, and a kernel takes 200 KB.
        ("optimised", optimised),
        // A kernel is compiled by the crate that names it, unless that crate may optimise less than
        // this one: a debug program, or firmware and wasm, which optimise for size.
        ("on_demand", !optimised || (vectors && architecture != "wasm32" && !debug_program)),
    ];
    for (name, enabled) in cfgs {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if enabled {
            println!("cargo::rustc-cfg={name}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=VENTRAL_AS_CHIP");
}

/// The compiler's flags. Stable Rust has no `cfg` for Arm's features, so they are read from these.
struct Flags(String);

impl Flags {
    fn values(&self, key: &'static str) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('\x1f').filter_map(move |flag| Some(flag.split_once(key)?.1))
    }

    fn last(&self, key: &'static str) -> &str {
        self.values(key).next_back().unwrap_or_default()
    }

    fn features(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.values("target-feature=").flat_map(|list| list.split(','))
    }

    fn enables(&self, name: &str) -> bool {
        let last = self.features().rfind(|feature| feature.get(1..) == Some(name));
        last.is_some_and(|feature| feature.starts_with('+'))
    }
}

/// Whether the CPU has the DSP extension, and Helium with floating point.
fn cortex_m_extensions(target: &str, flags: &Flags) -> (bool, bool) {
    if !target.starts_with("thumbv8m.main") {
        return (target.starts_with("thumbv7em"), false);
    }
    let cpu = flags.last("target-cpu=");
    let mut helium = matches!(cpu, "cortex-m52" | "cortex-m55" | "cortex-m85");
    let mut dsp = helium || matches!(cpu, "cortex-m33" | "cortex-m35p");
    for feature in flags.features() {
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
