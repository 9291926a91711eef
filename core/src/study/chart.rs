//! A bar chart of percentages, as inline SVG.

use std::fmt::{self, Display};

use super::format_percentage;
use crate::format::markup::Escaped;

pub struct Chart {
    pub title: &'static str,
    pub series: Vec<String>,
    /// The name of each group of bars, with one value for each series.
    pub groups: Vec<(String, Vec<Option<f64>>)>,
}

/// The colour of each series. They are distinguishable with the common colour vision deficiencies, and every bar is
/// also labelled.
const COLOURS: [&str; 4] = ["#999999", "#e69f00", "#56b4e9", "#009e73"];
/// The height of one row, in pixels.
const ROW_HEIGHT: usize = 20;
/// The x coordinate at which the bars start.
const BAR_START_X: usize = 170;
const PIXELS_PER_PERCENT: usize = 5;

impl Display for Chart {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rows_per_group = self.series.len() + 2;
        let (width, height) = (
            BAR_START_X + 100 * PIXELS_PER_PERCENT + 60,
            (self.groups.len() * rows_per_group).saturating_sub(1) * ROW_HEIGHT,
        );
        writeln!(out, "<figure><figcaption>{}</figcaption>", self.title)?;
        write!(out, r#"<svg role="img" aria-label="{}" viewBox="0 0 {width} {height}" "#, self.title)?;
        writeln!(out, r#"style="max-width: {width}px" fill="currentColor" font-size="13">"#)?;
        for (group_index, (name, values)) in self.groups.iter().enumerate() {
            let group_y = group_index * rows_per_group * ROW_HEIGHT;
            writeln!(out, r#"<text y="{}" font-weight="600">{}</text>"#, group_y + 14, Escaped(name))?;
            for (index, ((series, value), colour)) in self.series.iter().zip(values).zip(COLOURS).enumerate() {
                let (y, length) =
                    (group_y + (index + 1) * ROW_HEIGHT, value.unwrap_or(0.0) * PIXELS_PER_PERCENT as f64);
                let (baseline, value_label_x) = (y + 13, BAR_START_X + 100 * PIXELS_PER_PERCENT + 6);
                write!(
                    out,
                    r#"<text x="{}" y="{baseline}" text-anchor="end">{}</text>"#,
                    BAR_START_X - 8,
                    Escaped(series)
                )?;
                write!(
                    out,
                    r#"<rect x="{BAR_START_X}" y="{y}" width="{}" height="16" opacity="0.08"/>"#,
                    100 * PIXELS_PER_PERCENT
                )?;
                write!(out, r#"<rect x="{BAR_START_X}" y="{y}" width="{length:.1}" height="16" fill="{colour}"/>"#)?;
                writeln!(out, r#"<text x="{value_label_x}" y="{baseline}">{}</text>"#, format_percentage(*value))?;
            }
        }
        writeln!(out, "</svg></figure>")
    }
}
