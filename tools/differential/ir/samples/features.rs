// Meant to make rustc emit as many kinds of IR as it can.
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    Number(i128),
    Word(String),
    Pair { größe: f32, flag: Option<bool> },
}

static CALLS: AtomicU64 = AtomicU64::new(0);
thread_local!(static DEPTH: std::cell::Cell<u8> = const { std::cell::Cell::new(1) });

pub fn describe(tokens: &[Token], weigh: &dyn Fn(&Token) -> u32) -> String {
    CALLS.fetch_add(u64::from(DEPTH.get()), Ordering::AcqRel);
    let total: u32 = tokens.iter().map(weigh).sum();
    format!("{:?} → {total}", tokens.first())
}

pub fn lookup(table: &BTreeMap<u8, i128>, key: u8, samples: &mut [f32]) -> Option<i128> {
    samples.iter_mut().for_each(|sample| *sample = sample.mul_add(0.1, 2.0));
    table.get(&key)?.checked_mul(1 << 100)
}
