// Three threads take turns at one lock, and do nothing else.
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

static TOTAL: Mutex<u32> = Mutex::new(0);

fn add() {
    for _ in 0..10 {
        let mut total = TOTAL.lock().unwrap();
        *total += 1;
        thread::sleep(Duration::from_millis(5));
    }
}

fn main() {
    let threads: Vec<_> = (0..3).map(|_| thread::spawn(add)).collect();
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}
