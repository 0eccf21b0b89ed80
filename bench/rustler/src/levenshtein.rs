#[rustler::nif(schedule = "DirtyCpu")]
fn levenshtein(input: (&str, Vec<&str>)) -> Vec<usize> {
    let (query, candidates) = input;
    let query: Vec<char> = query.chars().collect();
    candidates.iter().map(|candidate| distance(candidate, &query)).collect()
}

fn distance(source: &str, target: &[char]) -> usize {
    let mut row: Vec<usize> = (1..=target.len()).collect();
    let mut left = target.len();
    for (index, letter) in source.chars().enumerate() {
        let mut diagonal = index;
        left = index + 1;
        for (cell, &other) in row.iter_mut().zip(target) {
            left = (diagonal + usize::from(letter != other)).min(left.min(*cell) + 1);
            diagonal = std::mem::replace(cell, left);
        }
    }
    left
}
