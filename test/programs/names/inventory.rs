// Works for half a second in many inlined functions of the standard library.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

fn next_number(seed: &mut u32) -> u32 {
    *seed = seed.wrapping_mul(1664525).wrapping_add(1013904223);
    *seed >> 8
}

#[inline(never)]
fn deliver(seed: &mut u32) -> Vec<(String, u32)> {
    (0..500).map(|_| (format!("item {}", next_number(seed) % 300), next_number(seed) % 1000)).collect()
}

#[inline(never)]
fn count(items: &mut [(String, u32)]) -> usize {
    items.sort_by_key(|item| item.1);
    let mut by_name = BTreeMap::new();
    let mut by_price = HashMap::new();
    for (name, price) in items.iter() {
        *by_name.entry(name.clone()).or_insert(0) += price;
        *by_price.entry(*price).or_insert(0) += 1;
    }
    by_name.values().map(|sum| *sum as usize).sum::<usize>() + by_price.len()
}

fn main() {
    let start = Instant::now();
    let (mut seed, mut total) = (1, 0);
    while start.elapsed() < Duration::from_millis(500) {
        total += count(&mut deliver(&mut seed));
    }
    println!("{}", total);
}
