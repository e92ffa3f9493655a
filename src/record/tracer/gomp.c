/* GCC's OpenMP runtime. It has no tools interface, so its entry points are wrapped, and the bodies
 * of regions and tasks run through functions of ours. Loops with a static schedule call nothing but
 * their barrier. LLVM's runtime has these entry points too, and reports them through ompt.c. */
#include "record/tracer/gomp_runtime.h"
#include "record/tracer/openmp.h"

typedef uintptr_t word;
typedef void body_fn(void *data);
typedef word entry_fn(word, word, word, word, word, word, word, word, word, word, word);

enum { NESTING = 16, TASK_BODIES = 256 };

typedef struct region {
    word first_word; /* GOMP_parallel_reductions reads that of the data that it is given */
    body_fn *body;
    void *data;
    const rks_gomp_runtime *runtime;
    rks_team team;
} region;

/* For a body that ends in a jump to the runtime, and so seems to call it from here. */
static RKS_TLS const rks_gomp_runtime *current_runtime;

#define EXPORT(type, name, parameters)                                                             \
    __attribute__((visibility("default"))) type name parameters;                                   \
    type name parameters

#define ENTRY(runtime, name) ((entry_fn *)(runtime)->entries[RKS_GOMP_##name])
#define CALL(runtime, name, first) ((word(*)(word))(runtime)->entries[RKS_GOMP_##name])(first)
#define RUNTIME_OF_CALLER rks_gomp_runtime_for(__builtin_return_address(0), current_runtime)

static void begin_body(const region *run)
{
    current_runtime = run->runtime;
    rks_team_begin(&run->team, (unsigned)CALL(run->runtime, omp_get_thread_num, 0),
                   (unsigned)CALL(run->runtime, omp_get_num_threads, 0));
}

static void run_body(void *argument)
{
    const region *run = argument;
    begin_body(run);
    run->body(run->data);
    rks_team_end_body(run->team.number);
}

/* All begin (body, data, threads). No more than five words follow, and passing on more than there
 * are does no harm. */
#define PARALLEL(name)                                                                             \
    EXPORT(word, name,                                                                             \
           (body_fn * body, void *data, word threads, word a, word b, word c, word d, word e))     \
    {                                                                                              \
        region run = {0, body, data, rks_gomp_runtime_for((const void *)body, current_runtime)};   \
        if (!run.runtime->has_tools)                                                               \
            run.team = rks_team_fork(RKS_CALLER, body, (unsigned)threads);                         \
        if (RKS_GOMP_##name == RKS_GOMP_GOMP_parallel_reductions) run.first_word = *(word *)data;  \
        word result = ENTRY(run.runtime, name)(run.team.number ? (word)run_body : (word)body,      \
                                               run.team.number ? (word)&run : (word)data, threads, \
                                               a, b, c, d, e, 0, 0, 0);                            \
        rks_team_join(run.team.number);                                                            \
        return result;                                                                             \
    }

RKS_GOMP_PARALLEL(PARALLEL)

/* Before GCC 4.9 the master runs the body itself, between two calls. */
static RKS_TLS region started[NESTING];
static RKS_TLS unsigned start_depth;

#define PARALLEL_START(name)                                                                       \
    EXPORT(void, name, (body_fn * body, void *data, word threads, word a, word b, word c, word d)) \
    {                                                                                              \
        region spare;                                                                              \
        region *run = start_depth < NESTING ? &started[start_depth] : &spare;                      \
        *run = (region){0, body, data, rks_gomp_runtime_for((const void *)body, current_runtime)}; \
        if (start_depth++ < NESTING && !run->runtime->has_tools)                                   \
            run->team = rks_team_fork(RKS_CALLER, body, (unsigned)threads);                        \
        ENTRY(run->runtime, name)                                                                  \
        (run->team.number ? (word)run_body : (word)body,                                           \
         run->team.number ? (word)run : (word)data, threads, a, b, c, d, 0, 0, 0, 0);              \
        if (run->team.number) begin_body(run);                                                     \
    }

RKS_GOMP_PARALLEL_START(PARALLEL_START)

EXPORT(void, GOMP_parallel_end, (void))
{
    const region *run = start_depth - 1 < NESTING ? &started[start_depth - 1] : NULL;
    uint32_t team = run ? run->team.number : 0;
    rks_team_end_body(team);
    CALL(run ? run->runtime : RUNTIME_OF_CALLER, GOMP_parallel_end, 0);
    rks_team_join(team);
    start_depth -= start_depth > 0;
}

#define WAITS(name, function)                                                                      \
    EXPORT(word, name, (word argument))                                                            \
    {                                                                                              \
        const rks_gomp_runtime *runtime = RUNTIME_OF_CALLER;                                       \
        if (runtime->has_tools) return CALL(runtime, name, argument);                              \
        bool was_idle = rks_construct_enter(RKS_CALLER, RKS_RAW_OMP_##function, NULL);             \
        word result = CALL(runtime, name, argument);                                               \
        rks_construct_leave(RKS_RAW_OMP_##function, was_idle);                                     \
        return result;                                                                             \
    }

RKS_GOMP_WAITS(WAITS)

/* A lock that the call does not name goes by the address of the runtime's function. */
#define LOCKS(take, give, function, is_named)                                                      \
    EXPORT(void, take, (word lock))                                                                \
    {                                                                                              \
        const rks_gomp_runtime *runtime = RUNTIME_OF_CALLER;                                       \
        word address = is_named ? lock : (word)ENTRY(runtime, take);                               \
        bool recorded = !runtime->has_tools &&                                                     \
                        rks_lock_begin_wait(RKS_CALLER, RKS_RAW_OMP_##function, address);          \
        CALL(runtime, take, lock);                                                                 \
        if (recorded) rks_lock_end_wait(0);                                                        \
    }                                                                                              \
    EXPORT(void, give, (word lock))                                                                \
    {                                                                                              \
        const rks_gomp_runtime *runtime = RUNTIME_OF_CALLER;                                       \
        if (!runtime->has_tools)                                                                   \
            rks_lock_release(RKS_RAW_OMP_##function,                                               \
                             is_named ? lock : (word)ENTRY(runtime, take));                        \
        CALL(runtime, give, lock);                                                                 \
    }

RKS_GOMP_LOCKS(LOCKS)

/* The runtime copies a task's data and writes into it, so nothing of ours can travel there. Each
 * body gets one of a fixed set of functions instead, which knows it by its index. */
static body_fn *task_bodies[TASK_BODIES];

__attribute__((noinline)) static void run_task(void *data, size_t index)
{
    body_fn *body = task_bodies[index];
    bool was_idle = rks_construct_enter(RKS_CALLER, RKS_RAW_OMP_TASK, body);
    body(data);
    rks_construct_leave(RKS_RAW_OMP_TASK, was_idle);
}

/* clang-format off */
#define SIXTEEN(m, high) m(high##0) m(high##1) m(high##2) m(high##3) m(high##4) m(high##5) \
    m(high##6) m(high##7) m(high##8) m(high##9) m(high##a) m(high##b) m(high##c) m(high##d) \
    m(high##e) m(high##f)
#define EACH_INDEX(m) SIXTEEN(m, 0x0) SIXTEEN(m, 0x1) SIXTEEN(m, 0x2) SIXTEEN(m, 0x3) \
    SIXTEEN(m, 0x4) SIXTEEN(m, 0x5) SIXTEEN(m, 0x6) SIXTEEN(m, 0x7) SIXTEEN(m, 0x8) \
    SIXTEEN(m, 0x9) SIXTEEN(m, 0xa) SIXTEEN(m, 0xb) SIXTEEN(m, 0xc) SIXTEEN(m, 0xd) \
    SIXTEEN(m, 0xe) SIXTEEN(m, 0xf)
#define DEFINE_RUNNER(index) static void run_task_##index(void *data) { run_task(data, index); }
#define LIST_RUNNER(index) run_task_##index,
EACH_INDEX(DEFINE_RUNNER)
static body_fn *const runners[TASK_BODIES] = {EACH_INDEX(LIST_RUNNER)};
/* clang-format on */

static body_fn *runner_for(body_fn *body)
{
    size_t home = (word)body * 0x9E3779B97F4A7C15U >> 32;
    for (size_t i = 0; i < TASK_BODIES; i++) {
        size_t index = (home + i) % TASK_BODIES;
        body_fn *held = RKS_LOAD(&task_bodies[index]);
        if ((!held && RKS_SWAP(&task_bodies[index], &held, body)) || held == body)
            return runners[index];
    }
    return body;
}

#define CREATES_TASKS(name)                                                                        \
    EXPORT(void, name,                                                                             \
           (body_fn * body, word a, word b, word c, word d, word e, word f, word g, word h,        \
            word i, word j))                                                                       \
    {                                                                                              \
        const rks_gomp_runtime *runtime = rks_gomp_runtime_for(body, current_runtime);             \
        if (!runtime->has_tools && rks_traced_self) body = runner_for(body);                       \
        ENTRY(runtime, name)((word)body, a, b, c, d, e, f, g, h, i, j);                            \
    }

RKS_GOMP_TASKS(CREATES_TASKS)
