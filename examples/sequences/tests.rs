//! Files as people save them give the records of a clean one.

use std::fs;
use std::io::Write;

use clap::Parser;
use flate2::{Compression, write::GzEncoder};

use crate::models::Model;
use crate::{SAMPLE, protocol, queries, records};

fn read(bytes: &[u8]) -> anyhow::Result<Vec<(String, String)>> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytes)?;
    Ok(records::read_labelled(file.path())?
        .records
        .into_iter()
        .map(|each| (each.label, each.text))
        .collect())
}

#[track_caller]
fn assert_reads(bytes: impl AsRef<[u8]>, expected: &[(&str, &str)]) {
    let found = read(bytes.as_ref()).unwrap();
    assert_eq!(found.iter().map(|(a, b)| (&**a, &**b)).collect::<Vec<_>>(), expected);
}

#[test]
fn tables_in_any_dress() {
    let expected = [("fr", "été, déjà"), ("uk", "право")];
    for table in [
        "fr\tété, déjà\nuk\tправо",
        "\u{feff}fr\tété, déjà\r\n\r\nuk\tправо\r\n\t\r\n",
        "fr,\"été, déjà\"\ruk,право\r",
        "fr,été, déjà\nuk,право\n",
        "sep=;\nfr;été, déjà;;\nuk ; право;;\n",
        "Exported, today\n\nID,Text,Label\n1,\"été,\ndéjà\",fr\n2,право,uk\n",
        "\tfr\te\u{301}te\u{301},\u{a0}déjà\n\tuk\tправо\n",
    ] {
        assert_reads(table, &expected);
        let utf16 =
            "\u{feff}".encode_utf16().chain(table.trim_start_matches('\u{feff}').encode_utf16());
        assert_reads(utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>(), &expected);
    }
    assert_reads("a\t\"Stop\nb\tnow\"\n", &[("a", "\"Stop"), ("b", "now\"")]);
    assert_reads("text,mood\nthe cat,en\n", &[("en", "the cat")]);
    assert_reads(">50\told\n<50\tyoung\n", &[(">50", "old"), ("<50", "young")]);
}

#[test]
fn fasta_wrapped_numbered_and_gzipped() {
    let fasta = "; notes\n>ei one, of two\r\nACGT\r\nnnRy\r\n\r\n> ie\n1 acg tac\n";
    let expected = [("ei", "ACGTnnRy"), ("ie", "acgtac")];
    assert_reads(fasta, &expected);
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(fasta.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    assert_reads(&packed, &expected);
    assert_reads([&packed[..], &[0; 512]].concat(), &expected);
    assert!(read(&packed[..packed.len() - 9]).is_err());
}

#[test]
fn fastq_whatever_its_qualities_look_like() {
    let fastq = "@ei 1:N\r\nACGT\r\n+\r\n>#,@\r\n\r\n@ie\nTT\n+ie\n#;\n@ei\nG\n+\n@";
    assert_reads(fastq, &[("ei", "ACGT"), ("ie", "TT"), ("ei", "G")]);
    assert_reads("@ann\thello\n+1\tyes\n", &[("@ann", "hello"), ("+1", "yes")]);
}

fn queries_after(labelled: &str, queries: &str) -> anyhow::Result<Vec<String>> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(queries.as_bytes())?;
    let queries = queries::read(file.path(), &(&records::parse(labelled)?).into())?;
    Ok(queries.into_iter().map(|query| query.text).collect())
}

#[test]
fn each_query_is_read_whole_and_in_order() {
    for labelled in ["en\tthe cat\nold French\tle chat\n", "en,the cat\nold French,le chat\n"] {
        for (file, expected) in [
            ("ACGT\n\nTTGA", &["ACGT", "TTGA"][..]),
            (
                "no comma\nWell, one\nall of it, really\n",
                &["no comma", "Well, one", "all of it, really"],
            ),
            ("你好,世界\n", &["你好,世界"]),
            ("one\t\ntwo\t\n", &["one", "two"]),
            ("Hello, world", &["Hello, world"]),
            ("text, if you can call\nmessage\n", &["text, if you can call", "message"]),
            ("\"Stop, now\nit cost 1,000\n", &["\"Stop, now", "it cost 1,000"]),
            ("Text\n\"one, two\"\nthree, four\n", &["one, two", "three, four"]),
            ("id,text,source\n1,one,a\n2,two,b\n", &["one", "two"]),
            ("Export\n\nlabel;text\n;one\n", &["one"]),
            ("en, one, two\nold French, three\n", &["one, two", "three"]),
            ("q1,one\nq2,two\n", &["one", "two"]),
            ("?\t\nen\t\nx\tone, two\n", &["", "", "one, two"]),
            ("en\ttext\nen\tone\n", &["text", "one"]),
            ("\tone\n\ttwo\n", &["one", "two"]),
            (">a\n>b\nAC\n>c", &["", "AC", ""]),
            ("@a\nAC\n+\nII\n@b\n\n+\n\n@c\nG\n+\nI\n", &["AC", "", "G"]),
        ] {
            assert_eq!(queries_after(labelled, file).unwrap(), expected, "{file:?}");
        }
    }
}

#[test]
fn a_first_line_without_a_label_is_a_title_only_if_the_examples_have_one() {
    for file in ["first\n?\tone\n?\ttwo\n", "first\n>a\none\n>b\ntwo\n"] {
        let error = queries_after("en\tthe cat\n", file).unwrap_err();
        assert!(format!("{error:#}").contains("line 1 could be a title"), "{error:#}");
        assert_eq!(queries_after("Examples\nen\tthe cat\n", file).unwrap(), ["one", "two"]);
    }
}

/// Runs a command line in which `@` stands for the folder, and returns what it printed.
fn sequences(folder: &tempfile::TempDir, arguments: &str) -> anyhow::Result<String> {
    let (line, mut out) = (format!("sequences {arguments}"), Vec::new());
    let words =
        line.split(' ').map(|word| word.replace('@', &format!("{}/", folder.path().display())));
    crate::run(crate::Arguments::try_parse_from(words)?, &mut out)?;
    Ok(String::from_utf8(out)?)
}

#[test]
fn a_saved_model_gives_the_same_answers_and_replaces_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sample"), SAMPLE).unwrap();
    fs::write(folder.path().join("notes"), "keep").unwrap();
    sequences(&folder, "--labelled @sample --save @model").unwrap();
    let direct = sequences(&folder, "--labelled @sample --save @model --query @sample").unwrap();
    assert_eq!(direct.lines().count(), SAMPLE.lines().count());
    assert_eq!(sequences(&folder, "--load @model --query @sample").unwrap(), direct);
    for (arguments, cause) in [
        ("--labelled @sample --save @sample", "it is the input"),
        ("--labelled @sample --save @notes", "left as it is"),
        ("--load @notes --query @sample", "not a ventral model"),
    ] {
        let message = format!("{:#}", sequences(&folder, arguments).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(fs::read(folder.path().join("notes")).unwrap(), b"keep");
}

#[test]
fn spaces_digits_and_punctuation_do_not_make_foreign_text_known() {
    let answers = |model, examples: &str, queries: &str| {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("examples"), examples)?;
        fs::write(folder.path().join("queries"), queries)?;
        let out =
            sequences(&folder, &format!("--labelled @examples --query @queries --model {model}"))?;
        anyhow::Ok(
            Vec::from_iter(out.lines().map(|line| line.split('\t').next().unwrap())).join(" "),
        )
    };
    for model in ["preset", "paper"] {
        let prose = "en\tthe cat, in 1948.\nde\tder Hund\n";
        let found = answers(model, prose, "?\tвсе люди, 1948.\n?\tthe cat\n?\t\n");
        assert_eq!(found.unwrap(), "unknown en unknown");
        let found = answers(model, "dots\t... ...\ndashes\t--- ---\n", "?\t--- --\n?\ta b\n");
        assert_eq!(found.unwrap(), "dashes unknown");
        assert!(answers(model, "unknown\tcat\n", "?\tcat\n").is_err());
    }
}

#[test]
fn faults_are_named() {
    for (bytes, cause) in [
        (&b""[..], "neither FASTA"),
        (b"fr\t\xe9t\xe9", "save it as UTF-8"),
        (b"a\tone\nb two\n", "line 2"),
        (b"a,\"one\nb,two\n", "line 1"),
        (b"1,a,x\n2,b,y\n3,c,z\n", "3 columns"),
        (b"1,a,x\n2,b,y, too\n3,c,z\n", "3 columns"),
        (b"id,mood,text\n1,a,x\n", "no column is named label"),
        (b"a\tx\nb\ty\ntype\tmessage\n", "line 3 looks like headings"),
        (b"a\t\na\tx\n", "a has no sequence"),
        (b"the text of the first row\ta\n", "before the label"),
        (b">a\nAC\n>b\n", "b has no sequence"),
        (b">a\nAC\n<html>\n", "line 3"),
        (b"\n\na\tone\n\n\nb two\n", "line 6"),
        (b"a,one\r\n\r\n\r\nb,\r\n", "line 4: b has no sequence"),
        (b"# by hand\n\n>a\n\nAC\n; remark\nA=\n", "line 7"),
        (b"@a\nAC\n+\nII\n\n@b\nAC\n+\nI\n", "line 6"),
        (b"@a\nAC\nGT\n+\nII\nII\n", "FASTQ record is four lines"),
    ] {
        let message = format!("{:#}", read(bytes).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn both_models_learn_the_sample() {
    let sample = records::parse(SAMPLE).unwrap().records;
    assert!(protocol::accuracy(Model::Preset, &sample, 10, true).unwrap() > 0.95);
    assert!(protocol::accuracy(Model::Paper, &sample, 25, true).unwrap() > 0.5);
    assert!(protocol::accuracy(Model::Preset, &sample, 51, false).is_err());
}
