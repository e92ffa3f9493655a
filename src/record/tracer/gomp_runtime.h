/* Which copy of the OpenMP runtime a call was meant for. Python's packages each bring their own,
 * and a region that ran in one would get wrong answers from the omp_get_thread_num() of another. */
#ifndef RKS_RECORD_TRACER_GOMP_RUNTIME_H
#define RKS_RECORD_TRACER_GOMP_RUNTIME_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* clang-format off */
#define RKS_GOMP_PARALLEL(X) \
    X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections) \
    X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided) \
    X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_dynamic) \
    X(GOMP_parallel_loop_nonmonotonic_guided) X(GOMP_parallel_loop_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
#define RKS_GOMP_PARALLEL_START(X) \
    X(GOMP_parallel_start) X(GOMP_parallel_sections_start) X(GOMP_parallel_loop_static_start) \
    X(GOMP_parallel_loop_dynamic_start) X(GOMP_parallel_loop_guided_start) \
    X(GOMP_parallel_loop_runtime_start)
#define RKS_GOMP_WAITS(X) \
    X(GOMP_barrier, BARRIER) X(GOMP_barrier_cancel, BARRIER) \
    X(GOMP_loop_end, IMPLICIT_BARRIER) X(GOMP_loop_end_cancel, IMPLICIT_BARRIER) \
    X(GOMP_sections_end, IMPLICIT_BARRIER) X(GOMP_sections_end_cancel, IMPLICIT_BARRIER) \
    X(GOMP_single_copy_end, IMPLICIT_BARRIER) X(GOMP_single_copy_start, IMPLICIT_BARRIER) \
    X(GOMP_taskwait, TASKWAIT) X(GOMP_taskwait_depend, TASKWAIT) X(GOMP_taskgroup_end, TASKGROUP)
#define RKS_GOMP_LOCKS(X) \
    X(GOMP_critical_start, GOMP_critical_end, CRITICAL, false) \
    X(GOMP_critical_name_start, GOMP_critical_name_end, CRITICAL, true) \
    X(GOMP_atomic_start, GOMP_atomic_end, ATOMIC, false) \
    X(GOMP_ordered_start, GOMP_ordered_end, ORDERED, false) \
    X(omp_set_lock, omp_unset_lock, LOCK, true) \
    X(omp_set_lock_, omp_unset_lock_, LOCK, true) \
    X(omp_set_nest_lock, omp_unset_nest_lock, NEST_LOCK, true) \
    X(omp_set_nest_lock_, omp_unset_nest_lock_, NEST_LOCK, true)
#define RKS_GOMP_TASKS(X) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)

/* With macros for an entry, for a wait and for the two entries of a lock. */
#define RKS_GOMP_ENTRIES(X, WAIT, LOCK) \
    RKS_GOMP_PARALLEL(X) RKS_GOMP_PARALLEL_START(X) RKS_GOMP_TASKS(X) RKS_GOMP_WAITS(WAIT) \
    RKS_GOMP_LOCKS(LOCK) X(GOMP_parallel_end) X(omp_get_thread_num) X(omp_get_num_threads)

#define RKS_GOMP_INDEX(name, ...) RKS_GOMP_##name,
#define RKS_GOMP_INDICES(take, give, ...) RKS_GOMP_##take, RKS_GOMP_##give,
enum { RKS_GOMP_ENTRIES(RKS_GOMP_INDEX, RKS_GOMP_INDEX, RKS_GOMP_INDICES) RKS_GOMP_ENTRY_COUNT };
/* clang-format on */

typedef struct rks_gomp_runtime {
    bool has_tools;
    void *entries[RKS_GOMP_ENTRY_COUNT];
} rks_gomp_runtime;

/* The one that the library at `code` is bound to. If that has none, it is `likely`, unless that is
 * NULL, or else any. */
const rks_gomp_runtime *rks_gomp_runtime_for(const void *code, const rks_gomp_runtime *likely);

#pragma GCC visibility pop

#endif
