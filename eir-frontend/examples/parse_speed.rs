//! Measures the parser: `cargo run --release -p eir-frontend --example parse_speed FILE.core...`

use std::error::Error;
use std::time::{Duration, Instant};

fn main() -> Result<(), Box<dyn Error>> {
    let (mut bytes, mut time) = (0, Duration::ZERO);
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        let start = Instant::now();
        eir_frontend::parse(&text)
            .map_err(|error| format!("{path}, byte {}: {error}", error.span.start))?;
        time += start.elapsed();
        bytes += text.len();
    }
    if bytes == 0 {
        return Err("usage: parse_speed FILE.core...".into());
    }
    let (megabytes, seconds) = (bytes as f64 / 1e6, time.as_secs_f64());
    println!("{megabytes:.1} MB in {seconds:.2} s: {:.0} MB/s", megabytes / seconds);
    Ok(())
}
