//! Makes a test of each Rust snippet in the README and under `docs/`. One that includes a file by
//! a relative path must be marked `standalone_crate`, or else no doctests are merged. No page may be left out:
//!
//! ```
//! let read = |path: &str| std::fs::read_to_string(path).unwrap();
//! for page in std::fs::read_dir("docs").unwrap() {
//!     let path = format!("docs/{}", page.unwrap().file_name().display());
//!     if path.ends_with(".md") && read(&path).contains("```rust") {
//!         assert!(read("src/manual.rs").contains(&path), "src/manual.rs lacks {path}");
//!     }
//! }
//! ```

#[doc = include_str!("../README.md")]
struct Readme;
#[doc = include_str!("../docs/firmware.md")]
struct Firmware;
#[doc = include_str!("../docs/flash.md")]
struct Flash;
#[doc = include_str!("../docs/i-theory.md")]
struct ITheory;
#[doc = include_str!("../docs/kernels.md")]
struct Kernels;
#[doc = include_str!("../docs/locate.md")]
struct Locate;
#[doc = include_str!("../docs/own-preset.md")]
struct OwnPreset;
#[doc = include_str!("../docs/pictures.md")]
struct Pictures;
#[doc = include_str!("../docs/scenes.md")]
struct Scenes;
#[doc = include_str!("../docs/search.md")]
struct Search;
#[doc = include_str!("../docs/sequences.md")]
struct Sequences;
#[doc = include_str!("../docs/signals.md")]
struct Signals;
