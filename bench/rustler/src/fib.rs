#[rustler::nif(schedule = "DirtyCpu")]
fn fib(n: u32) -> u64 {
    nth(n)
}

fn nth(n: u32) -> u64 {
    if n < 2 { n.into() } else { nth(n - 1) + nth(n - 2) }
}
