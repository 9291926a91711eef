//! Runs tasks in parallel on a lazily created thread pool. No thread is started for `--jobs 1` or for a single task.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fencepost_core::format;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The stack size of a worker thread, in bytes. It suffices for the core's maximum call depth, and unused pages are never
/// committed.
pub const STACK_SIZE: usize = 128 << 20;

#[derive(Debug, Default)]
pub struct Executor {
    /// The value of `--jobs`. `None` means one thread for each CPU core.
    max_thread_count: Option<NonZeroUsize>,
    /// The stack size of a worker thread, if it is not [`STACK_SIZE`].
    stack_size: Option<usize>,
    /// The worker threads, excluding the calling thread. They are reused, since the OS scheduler can take many milliseconds
    /// to move a new thread to an idle core.
    pool: Mutex<Option<ThreadPool>>,
}

impl Executor {
    pub fn new(max_thread_count: Option<NonZeroUsize>) -> Self {
        Self { max_thread_count, ..Self::default() }
    }

    /// Returns an executor with as many threads, whose stacks have `stack_size` bytes.
    pub fn with_stack_size(&self, stack_size: usize) -> Self {
        Self { stack_size: Some(stack_size), ..Self::new(self.max_thread_count) }
    }

    /// Returns the result of `task` for each of `items`, in order. Each thread takes the next item when it becomes idle.
    pub fn map_items<I: Sync, T: Send>(&self, items: &[I], task: impl Fn(&I) -> T + Sync) -> Vec<T> {
        let next_index = AtomicUsize::new(0);
        let results = Mutex::new(BTreeMap::new());
        self.run_workers(items.len(), || {
            let indices = std::iter::repeat_with(|| next_index.fetch_add(1, Ordering::Relaxed));
            let thread_results = Vec::from_iter(indices.map_while(|index| Some((index, task(items.get(index)?)))));
            lock_mutex(&results).extend(thread_results);
        });
        std::mem::take(&mut *lock_mutex(&results)).into_values().collect()
    }

    /// Calls `worker` once on each thread, including the calling one. The pool grows to at most `task_count` threads in
    /// total. `worker` must not use this executor, which is locked during the call.
    pub fn run_workers(&self, task_count: usize, worker: impl Fn() + Sync) {
        let thread_count = if task_count > 1 { self.get_max_thread_count().min(task_count) } else { 1 };
        let pool_size = thread_count - 1;
        if pool_size == 0 {
            return worker();
        }
        let mut pool = lock_mutex(&self.pool);
        // If the OS can't create the threads, the previous pool is kept.
        if pool.as_ref().map_or(0, ThreadPool::current_num_threads) < pool_size
            && let Ok(larger_pool) = ThreadPoolBuilder::new()
                .num_threads(pool_size)
                .stack_size(self.stack_size.unwrap_or(STACK_SIZE))
                .build()
        {
            *pool = Some(larger_pool);
        }
        match &*pool {
            Some(pool) => pool.in_place_scope(|scope| {
                scope.spawn_broadcast(|_, _| worker());
                worker();
            }),
            None => worker(),
        }
    }

    fn get_max_thread_count(&self) -> usize {
        self.max_thread_count.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }
}

impl format::Jobs for Executor {
    fn pieces(&self, count: usize, render_piece: &(dyn Fn(usize) -> String + Sync)) -> Vec<String> {
        self.map_items(&Vec::from_iter(0..count), |&index| render_piece(index))
    }
}

/// Locks `mutex`, even if it is poisoned.
pub fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
