#[rustler::nif(schedule = "DirtyCpu")]
fn bench_merge_sort(numbers: Vec<i64>) -> Vec<i64> {
    let mut numbers = numbers;
    numbers.sort();
    numbers
}
