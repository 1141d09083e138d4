//! Files as people save them give the records of a clean one.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::models::Model;
use crate::{SAMPLE, protocol, records};

fn read(bytes: &[u8]) -> anyhow::Result<Vec<(String, String)>> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytes)?;
    Ok(records::read_labelled(file.path())?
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
    assert!(read(&packed[..packed.len() - 9]).is_err());
}

#[test]
fn faults_are_named() {
    for (bytes, cause) in [
        (&b""[..], "neither FASTA nor rows"),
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
    ] {
        let message = format!("{:#}", read(bytes).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn both_models_learn_the_sample() {
    let sample = records::parse(SAMPLE).unwrap();
    assert!(protocol::accuracy(Model::Preset, &sample, 10, true).unwrap() > 0.95);
    assert!(protocol::accuracy(Model::Paper, &sample, 25, true).unwrap() > 0.5);
    assert!(protocol::accuracy(Model::Preset, &sample, 51, false).is_err());
}
