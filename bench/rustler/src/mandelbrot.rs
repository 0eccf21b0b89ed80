use rustler::{Binary, Env, NewBinary};

#[rustler::nif(schedule = "DirtyCpu")]
fn mandelbrot(env: Env<'_>, input: (usize, usize, u8)) -> Binary<'_> {
    let (width, height, limit) = input;
    let mut image = NewBinary::new(env, width * height);
    for (row, pixels) in image.chunks_mut(width).enumerate() {
        let ci = 2.0 * row as f64 / height as f64 - 1.0;
        for (column, pixel) in pixels.iter_mut().enumerate() {
            *pixel = escape_time(3.0 * column as f64 / width as f64 - 2.0, ci, limit);
        }
    }
    image.into()
}

fn escape_time(cr: f64, ci: f64, limit: u8) -> u8 {
    let (mut zr, mut zi) = (0.0, 0.0);
    for n in 0..limit {
        let (zr2, zi2) = (zr * zr, zi * zi);
        if zr2 + zi2 > 4.0 {
            return n;
        }
        (zr, zi) = (zr2 - zi2 + cr, 2.0 * zr * zi + ci);
    }
    limit
}
