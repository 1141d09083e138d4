//! Bar charts of fractions.

use maud::{Markup, html};

use super::percent;
use crate::statistics::Estimate;

/// A panel with one bar per row, from 0 to 100%, and a line across its confidence interval.
pub fn bars(title: &str, rows: &[(String, Estimate)]) -> Markup {
    html! {
        div.panel.chart {
            h3 { (title) }
            div.bars {
                @for (name, Estimate { mean, margin }) in rows {
                    span { (name) }
                    div {
                        b style={ "width: " (percent(*mean)) "%" } {}
                        i style={ "left: " (percent(mean - margin)) "%; width: " (percent(2.0 * margin)) "%" } {}
                    }
                    span { (percent(*mean)) "%" }
                }
            }
        }
    }
}
