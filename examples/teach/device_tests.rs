//! To devices and back: dumps of their flash, C arrays, and what a board needs.

use std::fs;
use std::ops::Range;

use ventral::flash::Flash;
use ventral::host::ModelBuf;
use ventral::{FlashError, Recogniser};

use crate::tests::{taught, teach};

struct Sectors(Vec<u8>);

impl Flash for Sectors {
    fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn write_size(&self) -> usize {
        8
    }

    fn erase_size(&self) -> usize {
        2048
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<(), FlashError> {
        self.0[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn erase(&mut self, range: Range<usize>) -> Result<(), FlashError> {
        self.0[range].fill(0xff);
        Ok(())
    }
}

#[test]
fn a_dump_is_read_as_the_model_that_the_device_has() {
    let folder = taught();
    let path = |name: &str| folder.path().join(name);
    let file = ModelBuf::read(&fs::read(path("model")).unwrap()[..]).unwrap();
    let mut flash = Sectors(vec![0xff; 32 << 10]);
    fs::write(path("erased"), &flash.0).unwrap();
    <Recogniser>::open(&file).unwrap().in_flash(&mut flash).unwrap();
    let chip = [&[0x5a; 4096], &flash.0[..]].concat();
    for (name, bytes) in [("region", &flash.0[..]), ("chip", &chip), ("cut", &flash.0[..9000])] {
        fs::write(path(name), bytes).unwrap();
    }

    for command in ["info", "evaluate @/classes", "export --c"] {
        let from = |name| teach(&folder, &format!("{command} --model @/{name}")).unwrap();
        assert!(from("region") == from("model") && from("chip") == from("model"), "{command}");
    }
    teach(&folder, "export --model @/chip --out @/fleet").unwrap();
    assert!(fs::read(path("fleet")).unwrap() == *file);
    for (line, cause) in [
        ("info --model @/erased", "nor a binary dump"),
        ("info --model @/cut", "cut short"),
        ("add @/classes --model @/chip", "left as it is"),
        ("export --model @/model --out @/chip", "left as it is"),
        ("export --model @/model --c @/chip", "left as it is"),
        ("export --model @/model --out @/model", "is the input"),
    ] {
        let refusal = format!("{:#}", teach(&folder, line).unwrap_err());
        assert!(refusal.contains(cause), "{line}: {refusal}");
    }
    assert!(fs::read(path("chip")).unwrap() == chip);
}

#[cfg(unix)]
#[test]
fn the_c_array_is_the_model_at_a_multiple_of_four_bytes() {
    use std::process::Command;

    let folder = taught();
    for _ in 0..2 {
        teach(&folder, "export --model @/model --c @/arrows.c --name arrows").unwrap();
    }
    let program = "#include <stdio.h>\n#include \"arrows.c\"\n\
        int main(void) { return (size_t)arrows % 4 || !fwrite(arrows, arrows_len, 1, stdout); }\n";
    fs::write(folder.path().join("main.c"), program).unwrap();
    let line = "cc -std=c99 -Wall -Werror main.c && ./a.out";
    let run = Command::new("sh").args(["-c", line]).current_dir(&folder).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    assert!(run.stdout == fs::read(folder.path().join("model")).unwrap());
}

#[test]
fn info_has_the_flash_and_ram_of_each_board() {
    let folder = taught();
    let bytes = fs::metadata(folder.path().join("model")).unwrap().len();
    let info = teach(&folder, "info --model @/model").unwrap();
    for board in ["m4", "m55", "rv32"] {
        let row = info.lines().find(|line| line.starts_with(&format!("| {board} "))).unwrap();
        let sizes: Vec<u64> = row.split('|').filter_map(|it| it.trim().parse().ok()).collect();
        assert!(sizes[0] > bytes + 10_000 && (10_000..=32_768).contains(&sizes[1]), "{row}");
    }
}
