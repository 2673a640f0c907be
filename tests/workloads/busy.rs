// Sorts, hashes and formats on two threads.
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

#[inline(never)]
fn churn(mut seed: u64) -> u64 {
    let mut counts: HashMap<String, u64> = HashMap::new();
    for _ in 0..5000 {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        *counts.entry(format!("{}", seed >> 52)).or_default() += 1;
    }
    let sorted: BTreeMap<_, _> = counts.into_iter().collect();
    seed + sorted.len() as u64
}

fn work() -> u64 {
    let (start, mut seed) = (Instant::now(), 1);
    while start.elapsed() < Duration::from_secs(1) {
        seed = churn(seed) >> 1;
    }
    seed
}

fn main() {
    let other = std::thread::spawn(work);
    println!("{}", work() != other.join().unwrap());
}
