use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

type Graph = HashMap<u64, Vec<(u64, u64)>>;

#[rustler::nif(schedule = "DirtyCpu")]
fn bench_dijkstra(input: (Graph, u64)) -> HashMap<u64, u64> {
    let (graph, source) = input;
    let mut distances = HashMap::from([(source, 0)]);
    let mut queue = BinaryHeap::from([Reverse((0, source))]);
    while let Some(Reverse((distance, node))) = queue.pop() {
        if distance > distances[&node] {
            continue;
        }
        for &(to, weight) in graph.get(&node).into_iter().flatten() {
            let known = distances.entry(to).or_insert(u64::MAX);
            if distance + weight < *known {
                *known = distance + weight;
                queue.push(Reverse((*known, to)));
            }
        }
    }
    distances
}
