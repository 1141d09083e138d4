//! What the theory guarantees must come out of the experiments.

use serde_json::Value;

use crate::tests::{mnist, results};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn row<'a>(rows: &'a Value, key: &str, name: &str) -> &'a Value {
    rows.as_array().unwrap().iter().find(|row| row[key] == name).unwrap()
}

#[test]
fn the_seven_experiments_show_invariance_with_selectivity() {
    let out = mnist("invariance --precision u8").unwrap();
    let page = std::fs::read_to_string(out.path().join("index.html")).unwrap();
    assert_eq!(page.matches("<figure>").count(), 7);
    let results = &results(&out)["invariance"];

    for group in ["cyclic shifts", "quarter turns and flips"] {
        let distances = row(&results["orbit"], "group", group);
        assert_eq!(distances["transformed"], 0.0);
        assert!(number(&distances["other_class"]) > number(&distances["same_class"]));
    }

    let shifted = row(&results["labels"]["conditions"], "digits", "shifted, r = 2");
    let with_16 = |features: &str| number(&shifted[features]["accuracy"][4]);
    assert!(with_16("signature") > with_16("pixels") + 0.15);

    let templates = &results["templates"];
    assert!((number(&templates["exponent"]) + 0.5).abs() < 0.15);
    assert!(number(&templates["worst_error"][7]) < number(&templates["bound"][7]));

    let waved = |name| number(&row(&results["transfer"], "features", name)["accuracy"][4]);
    assert!(waved("videos of other classes") > waved("stills of other classes") + 0.05);

    let moved = |name| number(&row(&results["hierarchy"], "layer", name)["change"][8]);
    assert!(moved("layer 3, pooling all") < 1e-3 && moved("layer 1, pooling 3×3") > 0.5);

    let rotated = |name| number(&row(&results["robustness"], "features", name)["accuracy"]);
    assert!(rotated("1-bit templates") > rotated("pixels"));

    let both = |name| number(&row(&results["tolerance"], "templates", name)["change"]["both"]);
    assert!(both("Gabor") < both("white noise"));
}
