// As contended.cpp, with Rust's own Mutex. It also leaks 32 MB.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{mpsc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

static LEDGER: Mutex<u64> = Mutex::new(0);
static IS_OVER: AtomicBool = AtomicBool::new(false);

#[inline(never)]
fn hold_long() -> u64 {
    let mut guard = LEDGER.lock().unwrap();
    thread::sleep(Duration::from_millis(20));
    *guard += 1;
    drop(guard);
    IS_OVER.load(Ordering::SeqCst) as u64
}

#[inline(never)]
fn wait_often() -> Duration {
    let mut waited = Duration::ZERO;
    while !IS_OVER.load(Ordering::Relaxed) {
        let start = Instant::now();
        let guard = LEDGER.lock().unwrap();
        waited += start.elapsed();
        drop(guard);
        thread::sleep(Duration::from_millis(5));
    }
    waited
}

#[inline(never)]
fn leak() -> usize {
    let mut sum = 0;
    for _ in 0..8192 {
        sum ^= Vec::<u8>::with_capacity(4096).leak().as_ptr() as usize;
    }
    sum
}

fn main() {
    let (sender, receiver) = mpsc::channel::<()>();
    let idle = thread::spawn(move || receiver.recv());
    let waiter = thread::Builder::new().name("waiter".into()).spawn(wait_often).unwrap();
    let holder = thread::Builder::new().name("holder".into()).spawn(|| {
        for _ in 0..20 {
            thread::sleep(Duration::from_millis(10 + hold_long()));
        }
    });
    holder.unwrap().join().unwrap();
    IS_OVER.store(true, Ordering::Relaxed);
    drop(sender);
    let _ = idle.join();
    println!("{} {}", waiter.join().unwrap().as_nanos(), leak());
}
