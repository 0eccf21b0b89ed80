use std::cmp::Reverse;
use std::collections::HashMap;

#[rustler::nif(schedule = "DirtyCpu")]
fn word_freq(text: &str) -> (Vec<(String, u64)>, HashMap<String, u64>) {
    let mut counts = HashMap::new();
    for word in text.split([' ', '\n', ',', '.', '?']).filter(|word| !word.is_empty()) {
        *counts.entry(word.to_lowercase()).or_insert(0) += 1;
    }
    let mut ranked: Vec<_> = counts.iter().collect();
    ranked.sort_unstable_by_key(|&(word, count)| (Reverse(count), word));
    let top = ranked.into_iter().take(20).map(|(word, &count)| (word.clone(), count)).collect();
    (top, counts)
}
