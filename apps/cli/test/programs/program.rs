//! Generics, trait objects, panics and unwinding, threads, statics and thread-locals.
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{mpsc, Mutex, OnceLock};
use std::thread;

static DROPS: AtomicUsize = AtomicUsize::new(0);
static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());
static SQUARES: OnceLock<Vec<u64>> = OnceLock::new();
static NAMES: [&str; 3] = ["zero", "one", "two"];
thread_local!(static SEEN: RefCell<Vec<u64>> = RefCell::new(vec![100]));

struct Guard(&'static str);

impl Drop for Guard {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Ordering::SeqCst);
        LOG.lock().unwrap().push(format!("{} {}", self.0, thread::panicking()));
    }
}

trait Shape: Debug {
    fn area(&self) -> f64;
}

#[derive(Debug)]
struct Square<Side>(Side);

impl<Side: Copy + Debug + Into<f64>> Shape for Square<Side> {
    fn area(&self) -> f64 {
        self.0.into() * self.0.into()
    }
}

fn tally<Key: Ord>(items: impl Iterator<Item = Key>) -> BTreeMap<Key, usize> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_insert(0) += 1;
    }
    counts
}

#[inline(never)]
fn scramble(value: u64) -> u64 {
    value.wrapping_mul(1_000_003) % 977
}

#[inline(never)]
fn name_of(index: usize) -> &'static str {
    let _inner = Guard("inner");
    NAMES[index]
}

fn main() {
    panic::set_hook(Box::new(|info| println!("panic at line {}", info.location().unwrap().line())));
    let shapes: Vec<Box<dyn Shape>> = vec![Box::new(Square(3u8)), Box::new(Square(1.5f32))];
    println!("{:?} {}", shapes, shapes.iter().map(|shape| shape.area()).sum::<f64>());
    println!("{:?}", tally("a rose is a rose".split(' ')));

    for index in [1, 7] {
        let caught = panic::catch_unwind(|| {
            let _outer = Guard("outer");
            name_of(index)
        });
        println!("{:?}", caught.map_err(|error| error.downcast_ref::<String>().cloned()));
    }

    let (sender, receiver) = mpsc::channel();
    let workers: Vec<_> = (0..3u64)
        .map(|number| {
            let sender = sender.clone();
            thread::spawn(move || {
                let squares = SQUARES.get_or_init(|| (0..9).map(|side| side * side).collect());
                SEEN.with_borrow_mut(|seen| seen.push(scramble(squares[number as usize + 2])));
                sender.send(SEEN.with_borrow(|seen| seen.iter().sum::<u64>())).unwrap();
                assert!(number != 1);
            })
        })
        .collect();
    drop(sender);
    let failed = workers.into_iter().filter_map(|worker| worker.join().err()).count();
    println!("{} failed, sum {}", failed, receiver.iter().sum::<u64>());
    println!("{} {:?} {:?}", DROPS.load(Ordering::SeqCst), LOG.lock().unwrap(), SEEN.take());
}
