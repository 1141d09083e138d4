//! Tables and sound files as users save them.

use super::*;

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Recording> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join(name), bytes)?;
    Recording::read(&folder.path().join(name))
}

fn sensor(recording: &Recording) -> &Sensor {
    let Format::Sensor(sensor) = &recording.format else { panic!("it is sound") };
    sensor
}

/// Twelve readings of two channels.
fn readings() -> impl Iterator<Item = (usize, f32, f32)> {
    (0..12).map(|at| (at, (at * 7 % 5) as f32 - 1.25, (at * 3 % 7) as f32 * 0.5))
}

fn table(top: &str, row: impl Fn(usize, f32, f32) -> String) -> String {
    readings().fold(top.to_owned(), |text, (at, x, y)| text + &row(at, x, y))
}

#[test]
fn every_way_of_saving_a_table_gives_its_readings() {
    let commas = |text: String| text.replace('.', ",");
    let plain = table("x,y\n", |_, x, y| format!("{x},{y}\n"));
    let tables = [
        (plain.clone(), None),
        (table("", |_, x, y| format!("{x},{y}\n")), None),
        (table("\u{feff}x;y\r\n", |_, x, y| commas(format!("{x};{y}\r\n"))), None),
        (table("x,y\r", |_, x, y| commas(format!("\"{x}\",\"{y}\"\r"))), None),
        (table("# x y\n", |_, x, y| format!("  {x:8.3} {y:8.3}\n")), None),
        (table("", |_, x, y| commas(format!("{x:.2} {y:.2}\n"))), None),
        (
            table("Run 3, left hand\n\nrate,50\nx\ty\n(g)\t(g)\n", |_, x, y| {
                format!("{x}\t{y}\n\t\n")
            }),
            None,
        ),
        (table("x, y\n", |_, x, y| format!("{x}, {y}\n")), None),
        (table("", |at, x, y| format!("2024-03-01 12:00:{at:02} {x} {y}\n")), Some(1.0)),
        (table("", |at, x, y| format!("2024-03-01 12:00:{at:02}, {x}, {y}\n")), Some(1.0)),
        (table(",0,1\n", |at, x, y| format!("{at},{x},{y}\n")), None),
        (table("", |at, x, y| format!("{},{x},{y}\n", 900 + 10 * at + at % 3)), None),
        (
            table("x,y,label,subject\n", |_, x, y| format!("{x},{y},wave,7\n")) + "End of log\n",
            None,
        ),
        (table("x|y|Time (s)\n", |at, x, y| format!("{x}|{y}|{}\n", at as f32 / 4.0)), Some(4.0)),
        (table("n,timeMs,x,y\n", |at, x, y| format!("{at},{},{x},{y}\n", 20 * at)), Some(50.0)),
        (table("", |at, x, y| format!("{},{x},{y}\n", 1_700_000_000_000 + 10 * at)), Some(100.0)),
        (
            table("when,x,y\n", |at, x, y| format!("2024-03-01T12:00:{at:02}.5Z,{x},{y}\n")),
            Some(1.0),
        ),
    ];
    let expected: Vec<_> = readings().flat_map(|(_, x, y)| [x, y]).collect();
    for (text, rate) in tables {
        let found = read("a.CSV", &text).unwrap_or_else(|error| panic!("{error:#}\n{text}"));
        assert_eq!(found.samples, expected, "{text}");
        assert_eq!(found.format.rate().map(f64::round), rate, "{text}");
    }
    let wide = "\u{feff}".encode_utf16().chain(plain.encode_utf16()).flat_map(u16::to_le_bytes);
    assert_eq!(read("a.txt", Vec::from_iter(wide)).unwrap().samples, expected);
}

#[test]
fn hundreds_of_numbered_columns_are_headings() {
    let numbers = Vec::from_iter((0..300).map(|at| at.to_string())).join(",");
    let text = format!("{numbers}\n{}\n", ["0.5"; 300].join(","));
    assert_eq!(read("a.csv", text).unwrap().samples, [0.5; 300]);
}

#[test]
fn one_column_with_decimal_commas_is_one_channel() {
    for text in [
        "g\n0,5\n-1,25\n2\n3,5\n",
        "Motor\n\ng;\n0,5;\n-1,25;\n2;\n3,5;\n",
        "2024-03-01\nx1\n0.5\n\n-1.25\n2\n3.5\n",
        "0,50\n-1,25\n2,00\n3,50\n",
    ] {
        assert_eq!(read("a.csv", text).unwrap().samples, [0.5, -1.25, 2.0, 3.5], "{text}");
    }
    assert_eq!(read("a.csv", "a,b\n7,5\n1,25\n").unwrap().samples, [7.0, 5.0, 1.0, 25.0]);
}

#[test]
fn faults_are_named_with_their_file_and_line() {
    let with = |bad: &'static str| {
        table(
            "t,x,y\n",
            move |at, x, y| if at == 4 { bad.into() } else { format!("{at},{x},{y}\n") },
        )
    };
    let faults = [
        (with("4,,1\n"), "line 6: there is a gap: column \"x\" is empty"),
        (with("4,1\n"), "line 6: there is a gap: column \"y\" is empty"),
        (with("4,NaN,1\n"), "line 6: there is a gap: column \"x\" has \"NaN\""),
        (with("4,1,2,3\n"), "line 6: it has 4 fields"),
        (with("4,1e60,2\n"), "line 6: 1e60 is too large"),
        (
            table("time,x,y\n", |at, x, y| format!("{},{x},{y}\n", at + at / 6 * 30)),
            "line 8: there is a gap",
        ),
        (table("time,x,y\n", |at, x, y| format!("{},{x},{y}\n", 20 - at)), "goes backwards"),
        ("12,5\n7,25\n9,75\n".into(), "two channels or one with a decimal comma"),
        ("g\n0.5\n\"\"\n1.5\n2.5\n".into(), "line 3: there is a gap: column \"g\" is empty"),
        ("g\n0.5.1\n1.5\n2.5\n".into(), "line 2: there is a gap: column \"g\" has \"0.5.1\""),
        ("0.5x\n1.5\n2.5\n".into(), "line 1: there is a gap"),
        ("x,y\n".into(), "no rows of numbers"),
    ];
    for (text, cause) in faults {
        let message = format!("{:#}", read("walk.csv", &text).err().expect(&text));
        assert!(message.contains("walk.csv") && message.contains(cause), "{message}");
    }
}

#[test]
fn channels_are_matched_by_name_and_brought_to_the_examples_rate() {
    let model = read("a.csv", "ms,x,y\n0,1,2\n10,2,1\n20,0,0\n").unwrap();
    let conformed = |text: &str| {
        let (file, mut samples) = (read("b.csv", text)?, Vec::new());
        let mut conform = Conform::new(sensor(&file), sensor(&model))?;
        file.samples.chunks(file.format.channels()).for_each(|one| conform.push(one, &mut samples));
        anyhow::Ok(samples)
    };
    assert_eq!(conformed("Y (g),z,X (g)\n1,9,2\n3,8,4\n").unwrap(), [2.0, 1.0, 4.0, 3.0]);
    assert_eq!(conformed("ms,x,y\n0,0,8\n20,2,4\n").unwrap(), [0.0, 8.0, 1.0, 6.0, 2.0, 4.0]);
    assert!(conformed("x,z\n1,2\n3,4\n").unwrap_err().to_string().contains("\"y\" is missing"));
    assert!(conformed("1.5\n0.5\n").unwrap_err().to_string().contains("it has 1 channel"));
}

/// A WAV file at 8 kHz, with a chunk of odd length before its samples.
fn wav(is_float: bool, bits: u16, channels: u16, data: &[u8]) -> Vec<u8> {
    let (block, len) = (channels * bits / 8, data.len() as u32);
    let format = [if is_float { 3 } else { 1 }, channels, 8000, 0, 8000 * block, 0, block, bits];
    let format = format.map(u16::to_le_bytes);
    let (whole, len) = ((46 + len).to_le_bytes(), len.to_le_bytes());
    let chunks: [&[u8]; 7] = [
        b"RIFF",
        &whole,
        b"WAVEfmt \x10\0\0\0",
        format.as_flattened(),
        b"note\x01\0\0\0!\0data",
        &len,
        data,
    ];
    chunks.concat()
}

#[test]
fn every_depth_of_sound_gives_its_samples() {
    let floats = [0.5f32, -0.25].map(f32::to_le_bytes);
    let doubles = [0.5f64, -0.25].map(f64::to_le_bytes);
    let files = [
        wav(false, 8, 1, &[192, 96]),
        wav(false, 16, 1, &[0, 0x40, 0, 0xe0]),
        wav(false, 16, 2, &[0, 0x60, 0, 0x20, 0, 0xc0, 0, 0]),
        wav(false, 24, 1, &[0, 0, 0x40, 0, 0, 0xe0]),
        wav(false, 32, 1, &[0, 0, 0, 0x40, 0, 0, 0, 0xe0]),
        wav(true, 32, 1, floats.as_flattened()),
        wav(true, 64, 1, doubles.as_flattened()),
    ];
    for file in files {
        let found = read("a.WAV", file).unwrap();
        assert_eq!((found.format, found.samples), (Format::Sound(8000), vec![0.5, -0.25]));
    }
    assert!(format!("{:#}", read("a.wav", "<html>").err().unwrap()).contains("no whole WAV file"));
}
