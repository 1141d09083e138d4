//! A table for both the terminal and the page.

use std::fmt;

use comfy_table::{CellAlignment, presets::ASCII_MARKDOWN};
use maud::{Markup, Render, html};

/// Rows that each start with a name and go on with figures.
pub struct Table {
    title: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// A fraction in percent, without the sign.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}", 100.0 * fraction)
}

fn cells(name: impl ToString, rest: impl IntoIterator<Item: ToString>) -> Vec<String> {
    [name.to_string()].into_iter().chain(rest.into_iter().map(|cell| cell.to_string())).collect()
}

impl Table {
    pub fn new(
        title: impl ToString,
        corner: &str,
        columns: impl IntoIterator<Item: ToString>,
    ) -> Self {
        Self { title: title.to_string(), header: cells(corner, columns), rows: Vec::new() }
    }

    pub fn row(&mut self, name: impl ToString, figures: impl IntoIterator<Item: ToString>) {
        self.rows.push(cells(name, figures));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table.load_style(ASCII_MARKDOWN).set_header(&self.header).add_rows(&self.rows);
        for column in table.column_iter_mut().skip(1) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        write!(formatter, "{}\n{table}", self.title)
    }
}

impl Render for Table {
    fn render(&self) -> Markup {
        html! {
            div.table {
                table {
                    caption { (self.title) }
                    thead { tr { @for cell in &self.header { th { (cell) } } } }
                    tbody { @for row in &self.rows { tr { @for cell in row { td { (cell) } } } } }
                }
            }
        }
    }
}
