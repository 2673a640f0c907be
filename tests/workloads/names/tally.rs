// A method, a closure and some of the standard library. The argument is the number of turns.
mod tally {
    pub struct Counter(pub u64);

    impl Counter {
        #[inline(always)]
        fn twist(&self) -> u64 {
            (self.0 ^ self.0 >> 7).wrapping_mul(2654435761)
        }

        #[inline(never)]
        pub fn work_count(&mut self, turns: u64) {
            let spread = |turn: u64| turn.rotate_left(9) ^ turn >> 3;
            (0..turns).map(spread).for_each(|turn| self.0 = self.twist().wrapping_add(turn));
        }
    }
}

fn main() {
    let turns = std::env::args().nth(1).map_or(1, |word| word.parse().unwrap());
    let mut counter = tally::Counter(turns);
    counter.work_count(turns);
    let mut words: Vec<String> = (0..turns / 300).map(|i| (i ^ counter.0).to_string()).collect();
    words.sort();
    println!("{} {}", counter.0, words.len());
}
