//! The README's chart: a bar for each program, on a logarithmic axis.

use super::report::{factor, geometric_mean};
use super::speed::Row;
use std::fmt::{Error, Write};

const WIDTH: f64 = 760.0;
const LEFT: f64 = 150.0;
const RIGHT: f64 = 680.0;
const TOP: f64 = 88.0;
const LINE: f64 = 20.0;

/// It paints its own background, as a page's theme need not be the one that the browser reports.
const STYLE: &str = "\
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.strong { font-weight: 600 } .title { font-size: 16px } .end { text-anchor: end }
.tick { text-anchor: middle; fill: #59636e }
.page { fill: #ffffff } .grid { stroke: #d1d9e0 } .base { stroke: #59636e }
.native { fill: #8250df } .rustler { fill: #f0883e; stroke: #ffffff } .heap { stroke: #1f2328; stroke-width: 2 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .tick { fill: #9198a1 }
  .page { fill: #0d1117 } .grid { stroke: #3d444d } .base { stroke: #9198a1 }
  .rustler { stroke: #0d1117 } .heap { stroke: #f0f6fc }
}";

struct Chart {
    body: String,
    /// The speed-ups at the two ends of the axis.
    least: f64,
    most: f64,
}

pub fn draw(rows: &[Row], release: u8) -> Result<String, Error> {
    let figures =
        || rows.iter().flat_map(|it| [it.speed_up, it.over_large_heap, it.rustler.unwrap_or(1.0)]);
    let (least, most) = (figures().fold(1.0, f64::min), figures().fold(2.0, f64::max));
    let mut chart = Chart { body: String::new(), least: least / 1.05, most: most * 1.05 };
    let classes: Vec<_> = rows.chunk_by(|a, b| a.program.class == b.program.class).collect();
    let bottom = TOP + LINE * (rows.len() as f64 + 1.4 * classes.len() as f64 - 0.6);

    let mean = |rows: &[Row]| factor(geometric_mean(rows.iter().map(|it| it.speed_up)));
    let title = format!("Speed-up over the OTP {release} JIT: {} (geometric mean)", mean(rows));
    chart.text(16.0, 24.0, "strong title", &title)?;
    chart.legend(52.0)?;
    chart.axis(bottom)?;
    let mut y = TOP;
    for class in classes {
        chart.text(16.0, y, "strong", &class[0].program.class.to_string())?;
        chart.text(WIDTH - 16.0, y, "strong end", &mean(class))?;
        for row in class {
            y += LINE;
            chart.row(y, row)?;
        }
        y += 1.4 * LINE;
    }
    let (height, body) = (bottom + 32.0, chart.body);
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height:.0}" viewBox="0 0 {WIDTH} {height:.0}" role="img">
<title>{title}</title>
<style>
{STYLE}
</style>
<rect class="page" width="100%" height="100%" rx="8"/>
{body}</svg>
"#
    ))
}

impl Chart {
    fn x(&self, speed_up: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * (speed_up / self.least).log(self.most / self.least)
    }

    fn legend(&mut self, y: f64) -> Result<(), Error> {
        self.bar(16.0, 40.0, y)?;
        self.text(48.0, y, "", "niffy")?;
        self.line(120.0, y - 8.0, y + 8.0, "heap")?;
        self.text(130.0, y, "", "niffy, if the JIT is given a large heap")?;
        self.diamond(410.0, y)?;
        self.text(423.0, y, "", "a hand-written Rustler NIF")
    }

    fn axis(&mut self, bottom: f64) -> Result<(), Error> {
        for decade in -2..=3 {
            for tick in [1.0, 2.0, 5.0].map(|it| it * 10_f64.powi(decade)) {
                if (self.least..=self.most).contains(&tick) {
                    let class = if tick == 1.0 { "base" } else { "grid" };
                    self.line(self.x(tick), TOP - 8.0, bottom, class)?;
                    self.text(self.x(tick), bottom + 14.0, "tick", &format!("{tick}x"))?;
                }
            }
        }
        Ok(())
    }

    fn row(&mut self, y: f64, row: &Row) -> Result<(), Error> {
        self.text(28.0, y, "", row.program.label())?;
        self.bar(self.x(row.speed_up.min(1.0)), self.x(row.speed_up.max(1.0)), y)?;
        self.line(self.x(row.over_large_heap), y - 8.0, y + 8.0, "heap")?;
        if let Some(rustler) = row.rustler {
            self.diamond(self.x(rustler), y)?;
        }
        self.text(WIDTH - 16.0, y, "end", &factor(row.speed_up))
    }

    fn text(&mut self, x: f64, middle: f64, class: &str, text: &str) -> Result<(), Error> {
        let (y, text) = (middle + 4.5, text.replace('&', "&amp;").replace('<', "&lt;"));
        writeln!(self.body, r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{text}</text>"#)
    }

    fn bar(&mut self, left: f64, right: f64, middle: f64) -> Result<(), Error> {
        let top = middle - 6.0;
        writeln!(
            self.body,
            r#"<path class="native" d="M{left:.1} {top:.1}H{right:.1}v12H{left:.1}z"/>"#
        )
    }

    fn line(&mut self, x: f64, top: f64, bottom: f64, class: &str) -> Result<(), Error> {
        writeln!(self.body, r#"<path class="{class}" d="M{x:.1} {top:.1}V{bottom:.1}"/>"#)
    }

    fn diamond(&mut self, x: f64, middle: f64) -> Result<(), Error> {
        writeln!(self.body, r#"<path class="rustler" d="M{x:.1} {middle:.1}m0-7l7 7-7 7-7-7z"/>"#)
    }
}
