//! Figures, Markdown tables, and their places in the docs.

use crate::otp::Otp;
use anyhow::{Context, Result};
use std::ops::Range;
use std::{fmt, fs};

const PAGE: &str = "docs/performance.md";

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

pub fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), it| (sum + it.ln(), count + 1.0));
    (count > 0.0).then(|| (sum / count).exp())
}

/// Three significant digits, from 1 up.
pub fn figure(value: f64) -> String {
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}")
}

/// A speed-up, or an empty cell.
pub fn factor(value: impl Into<Option<f64>>) -> String {
    value.into().map_or(String::new(), |it| figure(it) + "x")
}

/// The first column is text, and the others are figures.
pub struct Table {
    rows: Vec<Vec<String>>,
    /// How many programs are missing from it.
    pub failures: usize,
}

impl Table {
    pub fn new(headings: impl IntoIterator<Item = impl Into<String>>) -> Table {
        Table { rows: vec![headings.into_iter().map(Into::into).collect()], failures: 0 }
    }

    pub fn row(&mut self, name: &str, figures: impl IntoIterator<Item = String>) {
        self.rows.push([name.to_owned()].into_iter().chain(figures).collect());
    }

    pub fn with_failures(self, failures: usize) -> Table {
        Table { failures, ..self }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| {
            self.rows.iter().filter_map(|row| Some(row.get(column)?.len())).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..self.rows[0].len()).map(width).collect();
        for (index, row) in self.rows.iter().enumerate() {
            write!(f, "| {:1$} |", row[0], widths[0])?;
            for (column, width) in widths.iter().enumerate().skip(1) {
                write!(f, " {:>width$} |", row.get(column).map_or("", String::as_str))?;
            }
            if index == 0 {
                write!(f, "\n|-{:-<1$}-|", "", widths[0])?;
                widths[1..].iter().try_for_each(|width| write!(f, "-{:-<width$}:|", ""))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// What was run, and on what.
pub fn caption(otp: &Otp) -> String {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--write").collect();
    let about = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = about.lines().find_map(|it| it.strip_prefix("model name")?.split_once(": "));
    let processor = model.map_or(std::env::consts::ARCH, |it| it.1);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let command = arguments.join(" ");
    format!("`cargo xtask {command}`: OTP {}, {processor}, {cores} cores.", otp.release)
}

/// The lines of the page between `<!-- NAME -->` and `<!-- end -->`.
pub struct Section(String);

impl Section {
    /// Fails now, and not after a long run, if the page has no such section.
    pub fn find(name: &str) -> Result<Section> {
        let section = Section(format!("<!-- {name} -->"));
        section.range(&fs::read_to_string(PAGE)?)?;
        Ok(section)
    }

    pub fn replace(&self, text: &str) -> Result<()> {
        Ok(fs::write(PAGE, self.replaced(fs::read_to_string(PAGE)?, text)?)?)
    }

    fn replaced(&self, mut page: String, text: &str) -> Result<String> {
        page.replace_range(self.range(&page)?, &format!("\n\n{text}\n"));
        Ok(page)
    }

    fn range(&self, page: &str) -> Result<Range<usize>> {
        let find = || {
            let start = page.find(&self.0)? + self.0.len();
            let end = start + page[start..].find("<!--")?;
            page[end..].starts_with("<!-- end -->").then_some(start..end)
        };
        find().with_context(|| format!("{PAGE} needs the lines `{}` and `<!-- end -->`", self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_a_table() {
        let mut table = Table::new(["Name", "Gain", "More"]);
        table.row("fib", [factor(geometric_mean([2.0, 50.0].into_iter()))]);
        let lines = "| Name |  Gain | More |\n|------|------:|-----:|\n| fib  | 10.0x |      |\n";
        assert_eq!(table.to_string(), lines);
    }

    #[test]
    fn replaces_only_its_own_section() -> Result<()> {
        let page = "<!-- a -->\n1\n<!-- end -->\n<!-- b -->\n2\n<!-- c -->\n<!-- end -->\n";
        let replace = |name| Section(format!("<!-- {name} -->")).replaced(page.into(), "new\n");
        assert_eq!(replace("a")?, page.replace("1\n", "\nnew\n\n"));
        assert!(replace("b").is_err() && replace("d").is_err());
        Ok(())
    }
}
