//! Mixing a readout with each class's likeness to its mean.
//!
//! Ridge scores add up to 1 for any input, so a stranger scores well in whichever class it is least
//! unlike. A likeness falls with the distance from the class.

use std::vec::Vec;

use super::Ridge;
use crate::error::Result;

/// The cosine to a class's mean at which the likeness is 0.
const UNRELATED: f64 = 0.55;
/// How much of its lead a class of long features gives up. Without this, thin symbols score low.
const LEVELLING: f64 = 0.5;

impl Ridge<u8> {
    /// With `share` of each score given to the likeness. It was fitted to these rows and classes.
    pub(in crate::host) fn with_likeness(
        self,
        rows: &[u8],
        classes: &[usize],
        share: f32,
    ) -> Result<Self> {
        if share <= 0.0 {
            return Ok(self);
        }
        let (share, len, examples) = (f64::from(share), rows.len() / classes.len(), classes.len());
        let mut sizes = std::vec![0.0; self.biases.len()];
        classes.iter().for_each(|class| sizes[*class] += 1.0);
        let (mut centres, mut means) = (std::vec![0.0; self.weights.len()], std::vec![0.0; len]);
        let mut usual_length = 0.0;
        for (row, &class) in rows.chunks(len).zip(classes) {
            let row = Vec::from_iter(row.iter().map(|feature| f64::from(*feature) / 255.0));
            usual_length += length(&row) / examples as f64;
            for ((feature, centre), mean) in
                row.iter().zip(&mut centres[class * len..]).zip(&mut means)
            {
                *centre += feature / sizes[class];
                *mean += feature / examples as f64;
            }
        }
        // A linear score cannot hold a query's length, but the sum of its features follows that closely.
        let length_per_sum = usual_length / means.iter().sum::<f64>().max(usual_length);
        let gain = 1.0 / (usual_length * (1.0 - UNRELATED));
        let usual_centre = centres.chunks(len).map(length).sum::<f64>() / sizes.len() as f64;

        let (unit, mut weights, mut at_means) = (f64::from(self.unit), Vec::new(), Vec::new());
        let mix = |fitted: f64, likeness: f64| (1.0 - share) * fitted / unit + share * likeness;
        for ((centre, fitted), &bias) in
            centres.chunks(len).zip(self.weights.chunks(len)).zip(&self.biases)
        {
            let own_length = length(centre);
            let mut at_mean = mix(bias.into(), LEVELLING * (1.0 - own_length / usual_centre));
            for ((centre, &fitted), mean) in centre.iter().zip(fitted).zip(&means) {
                let likeness = gain * (centre / own_length - UNRELATED * length_per_sum);
                let weight = mix(255.0 * f64::from(fitted), likeness);
                at_mean += weight * mean;
                weights.push(weight);
            }
            at_means.push(at_mean);
        }
        Self::rounded(weights, &means, &at_means)
    }
}

/// Never 0, so that it can divide.
fn length(vector: &[f64]) -> f64 {
    vector.iter().map(|element| element * element).sum::<f64>().sqrt().max(1e-9)
}
