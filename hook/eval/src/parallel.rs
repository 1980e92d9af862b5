//! Spreading a long list over the machine's cores.

use std::thread;

/// The judge recurses, and counts on as much stack as a main thread has.
const STACK_BYTES: usize = 8 << 20;
const SMALLEST_SHARE: usize = 256;

/// `work` on each item, in the items' order.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let do_share = |share: &[T]| share.iter().map(&work).collect::<Vec<U>>();
    thread::scope(|scope| {
        let start = |share| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, move || do_share(share)).map_err(|_| share)
        };
        let shares = items.chunks(items.len().div_ceil(cores).max(SMALLEST_SHARE));
        let started: Vec<_> = shares.map(start).collect();
        let mut results = Vec::with_capacity(items.len());
        for worker in started {
            results.extend(match worker {
                Ok(worker) => {
                    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }
                Err(share) => do_share(share),
            });
        }
        results
    })
}
