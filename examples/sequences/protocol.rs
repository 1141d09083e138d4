//! The few-shot protocol: five disjoint draws from the first half of each class.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::exit::note;
use crate::models::Model;
use crate::records::Record;

const DRAWS: usize = 5;

/// The mean accuracy over the draws: on the classes' second halves, or, to `validate`, on what a
/// draw leaves of their first. A file too small for five draws gets as many as fit.
pub fn accuracy(model: Model, records: &[Record], shots: usize, validate: bool) -> Result<f64> {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    records.iter().for_each(|record| classes.entry(&record.label).or_default().push(record));
    let mut draws = DRAWS;
    for (label, members) in &classes {
        let (found, needed) =
            (members.len(), shots.saturating_add(validate.into()).saturating_mul(2));
        ensure!(
            found >= needed,
            "{shots} shots need {needed} of each class, and {label} has {found}"
        );
        draws = draws.min(found / 2 / shots);
    }
    if draws < DRAWS {
        note(format!("The smallest class allows only {draws} of {DRAWS} draws of {shots}."));
    }

    let mut sum = 0.0;
    for draw in 0..draws {
        let (mut examples, mut queries) = (Vec::new(), Vec::new());
        for members in classes.values() {
            let (pool, test) = members.split_at(members.len() / 2);
            let drawn = draw * shots..(draw + 1) * shots;
            examples.extend(&pool[drawn.clone()]);
            if validate {
                queries.extend(pool[..drawn.start].iter().chain(&pool[drawn.end..]));
            } else {
                queries.extend(test);
            }
        }
        let answers = model.label(&examples, &queries)?;
        let right = answers.iter().zip(&queries).filter(|(answer, query)| {
            answer.as_ref().is_some_and(|(label, _)| *label == query.label)
        });
        sum += right.count() as f64 / queries.len() as f64;
    }
    Ok(sum / draws as f64)
}
