//! Memoises the long calls of one test, so that a mutant's run repeats only the calls that the mutant can affect.
//!
//! A call is a function of its arguments, its depth and the memory. So a run may skip a call that the original program made
//! with the same three, unless that call reached the mutated function. Saving the memory at every call would cost more than
//! the test, so the cache is built in two runs: a [`CallProfile`] selects the calls, and a [`CallRecorder`] saves them.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use fencepost_solver::domain::Domain;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use crate::exec::call::Argument;
use crate::exec::{Interpreter, State, Value};
use crate::ir::{Definition, FunctionId};

/// Executing a call with fewer statements costs about as much as comparing and restoring the memory.
const MIN_STATEMENT_COUNT: u64 = 256;
/// The maximum number of calls in a cache.
const MAX_CALL_COUNT: usize = 1024;
/// The number of objects and cells that a cache may copy, for each statement of its test and in total.
const MAX_COPY_COUNT_PER_STATEMENT: u64 = 4;
const MAX_COPY_COUNT: u64 = 1 << 21;

/// What a run does with the calls of the test.
pub enum CallCaching<'c, I> {
    Profile(&'c mut CallProfile),
    Record(&'c mut CallRecorder<I>),
    Reuse(CallLookup<'c, I>),
}

/// A long call. Its ordinal is its index among all calls of the run, in the order in which they start.
struct ProfiledCall {
    ordinal: u64,
    statement_count: u64,
    /// The called function, and those that it calls directly or not.
    functions: FxHashSet<FunctionId>,
}

#[derive(Default)]
pub struct CallProfile {
    call_count: u64,
    /// For each function, the ordinal of its last call.
    last_ordinals: FxHashMap<FunctionId, u64>,
    /// In the order in which they return.
    calls: Vec<ProfiledCall>,
}

impl CallProfile {
    fn add_call(&mut self, ordinal: u64, statement_count: u64) {
        let last_calls = self.last_ordinals.iter().filter(|&(_, &last_ordinal)| last_ordinal >= ordinal);
        let functions = FxHashSet::from_iter(last_calls.map(|(&function, _)| function));
        // A nested call that reaches the same functions can't be skipped for any further mutant.
        while self.calls.pop_if(|call| call.ordinal > ordinal && call.functions.len() == functions.len()).is_some() {}
        self.calls.push(ProfiledCall { ordinal, statement_count, functions });
        if self.calls.len() == 2 * MAX_CALL_COUNT {
            self.retain_longest_calls();
        }
    }

    fn retain_longest_calls(&mut self) {
        let mut ranks = Vec::from_iter(self.calls.iter().map(|call| (Reverse(call.statement_count), call.ordinal)));
        if ranks.len() > MAX_CALL_COUNT {
            let limit = *ranks.select_nth_unstable(MAX_CALL_COUNT).1;
            self.calls.retain(|call| (Reverse(call.statement_count), call.ordinal) < limit);
        }
    }
}

pub struct CallRecorder<I> {
    call_count: u64,
    /// The selected calls that have not started, by descending ordinal.
    pending_calls: Vec<ProfiledCall>,
    /// The state that was saved last.
    last_state: Option<State<I>>,
    remaining_copy_count: u64,
    pub cache: CallCache<I>,
}

impl<I: Copy> CallRecorder<I> {
    /// Prepares to save the longest calls of `profile`, which is that of a test with `statement_count` statements.
    pub fn new(mut profile: CallProfile, statement_count: u64) -> Self {
        profile.retain_longest_calls();
        profile.calls.sort_unstable_by_key(|call| Reverse(call.ordinal));
        Self {
            call_count: 0,
            pending_calls: profile.calls,
            last_state: None,
            remaining_copy_count: MAX_COPY_COUNT.min(MAX_COPY_COUNT_PER_STATEMENT * statement_count),
            cache: CallCache(IndexMap::default()),
        }
    }

    /// Returns a copy of `state`, unless the memory that it doesn't share with the previous copy exceeds the limit.
    fn save_state(&mut self, state: &State<I>) -> Option<State<I>> {
        let changed_objects = self.last_state.as_ref().map_or_default(|last| last.list_changed_objects(state));
        let cell_count: usize = changed_objects.into_iter().map(|object| state.get_cells(object).len()).sum();
        self.remaining_copy_count = self.remaining_copy_count.checked_sub((state.objects.len() + cell_count) as u64)?;
        Some(self.last_state.insert(state.clone()).clone())
    }
}

struct CachedCall<I> {
    profile: ProfiledCall,
    arguments: Vec<Argument<I>>,
    entry_state: State<I>,
    exit_state: State<I>,
    result: Value<I>,
}

#[derive(PartialEq, Eq, Hash)]
struct CallKey {
    function: FunctionId,
    /// The addresses of a call's locals depend on its depth.
    depth: usize,
    argument_hash: u64,
}

impl CallKey {
    fn new<I: Hash>(function: FunctionId, depth: usize, arguments: &[Argument<I>]) -> Self {
        let mut hasher = FxHasher::default();
        arguments.iter().for_each(|(value, _)| value.bits.hash(&mut hasher));
        Self { function, depth, argument_hash: hasher.finish() }
    }
}

/// The calls with each key, by ascending ordinal.
pub struct CallCache<I>(IndexMap<CallKey, Vec<CachedCall<I>>, FxBuildHasher>);

/// The use of a cache by one run of a mutant.
pub struct CallLookup<'c, I> {
    cache: &'c CallCache<I>,
    mutated_function: FunctionId,
    /// For each key, the index of the next call to try. Each is tried once, which bounds the cost of comparing memory.
    next_indexes: Vec<usize>,
    /// The ordinal of the last skipped call.
    min_ordinal: u64,
}

impl<'c, I: Copy + Eq> CallLookup<'c, I> {
    pub fn new(cache: &'c CallCache<I>, mutated_function: FunctionId) -> Self {
        Self { cache, mutated_function, next_indexes: vec![0; cache.0.len()], min_ordinal: 0 }
    }

    /// Returns a cached call with `key` that has the effect of a call with `arguments` in `state`.
    fn find_call(&mut self, key: CallKey, arguments: &[Argument<I>], state: &State<I>) -> Option<&'c CachedCall<I>> {
        let (key_index, _, calls) = self.cache.0.get_full(&key)?;
        let earlier_count = calls.partition_point(|call| call.profile.ordinal < self.min_ordinal);
        let index = self.next_indexes[key_index].max(earlier_count);
        let call = calls.get(index)?;
        self.next_indexes[key_index] = index + 1;
        if call.profile.functions.contains(&self.mutated_function)
            || call.arguments != arguments
            || call.entry_state.objects != state.objects
        {
            return None;
        }
        self.min_ordinal = call.profile.ordinal;
        Some(call)
    }
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Executes `definition`, the body of `function`, in a test program, or applies the cached effect of that call.
    pub(in crate::exec) fn execute_cacheable_function(
        &mut self,
        function: FunctionId,
        definition: &'a Definition,
        arguments: &[Argument<D::Int>],
    ) -> Value<D::Int> {
        let depth = self.call_stack.get_depth();
        let caching = self.test_run.as_mut().and_then(|run| run.get_call_caching());
        match caching.filter(|_| self.speculation.is_none()) {
            Some(CallCaching::Profile(profile)) => {
                let ordinal = profile.call_count;
                profile.call_count += 1;
                profile.last_ordinals.insert(function, ordinal);
                return self.profile_call(ordinal, function, definition, arguments);
            }
            Some(CallCaching::Record(recorder)) => {
                let ordinal = recorder.call_count;
                recorder.call_count += 1;
                if recorder.pending_calls.last().is_some_and(|call| call.ordinal == ordinal) {
                    return self.record_call(function, definition, arguments);
                }
            }
            Some(CallCaching::Reuse(lookup)) => {
                if let Some(call) = lookup.find_call(CallKey::new(function, depth, arguments), arguments, &self.state) {
                    self.state.objects = Rc::clone(&call.exit_state.objects);
                    self.trace.statement_count += call.profile.statement_count;
                    return call.result;
                }
            }
            None => {}
        }
        self.execute_function(function, definition, arguments)
    }

    #[inline(never)]
    fn profile_call(
        &mut self,
        ordinal: u64,
        function: FunctionId,
        definition: &'a Definition,
        arguments: &[Argument<D::Int>],
    ) -> Value<D::Int> {
        let initial_count = self.trace.statement_count;
        let result = self.execute_function(function, definition, arguments);
        let statement_count = self.trace.statement_count - initial_count;
        if statement_count >= MIN_STATEMENT_COUNT
            && self.is_alive()
            && let Some(CallCaching::Profile(profile)) = self.test_run.as_mut().and_then(|run| run.get_call_caching())
        {
            profile.add_call(ordinal, statement_count);
        }
        result
    }

    /// Executes the next pending call of the recorder, and adds it to the cache.
    #[inline(never)]
    fn record_call(
        &mut self,
        function: FunctionId,
        definition: &'a Definition,
        arguments: &[Argument<D::Int>],
    ) -> Value<D::Int> {
        let entry =
            self.update_recorder(|recorder, state| recorder.pending_calls.pop().zip(recorder.save_state(state)));
        let result = self.execute_function(function, definition, arguments);
        let key = CallKey::new(function, self.call_stack.get_depth(), arguments);
        self.update_recorder(|recorder, state| {
            let ((profile, entry_state), exit_state) = (entry?, recorder.save_state(state)?);
            let call = CachedCall { profile, arguments: arguments.to_vec(), entry_state, exit_state, result };
            recorder.cache.0.entry(key).or_default().push(call);
            Some(())
        });
        result
    }

    fn update_recorder<R>(
        &mut self,
        update: impl FnOnce(&mut CallRecorder<D::Int>, &State<D::Int>) -> Option<R>,
    ) -> Option<R> {
        let CallCaching::Record(recorder) = self.test_run.as_mut()?.get_call_caching()? else { return None };
        update(recorder, &self.state)
    }
}
