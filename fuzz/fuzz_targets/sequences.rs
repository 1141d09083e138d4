//! Any table, list, FASTA or FASTQ file, gzipped or not, gives an error or records in their order.
#![no_main]

#[path = "../../examples/sequences/fastx.rs"]
mod fastx;
#[path = "../../examples/support/gzip.rs"]
mod gzip;
#[path = "../../examples/sequences/queries.rs"]
mod queries;
#[path = "../../examples/sequences/records.rs"]
mod records;
mod saved;
#[path = "../../examples/sequences/table.rs"]
mod table;

mod exit {
    pub fn note(_line: String) {}
}

use records::Record;

fn check(records: &[Record]) {
    assert!(!records.is_empty());
    assert!(records.is_sorted_by_key(|record| record.line));
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let file = saved::saved(file, "");
    let labelled = records::read_labelled(file.path()).inspect(|found| check(&found.records));
    if let Ok(queries) = queries::read(file.path(), &(&labelled.unwrap_or_default()).into()) {
        check(&queries);
    }
});
