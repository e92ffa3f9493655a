/* LLVM's and Intel's OpenMP runtime, through the tools interface of OpenMP 5.0 (chapter 4). */
#include "record/tracer/openmp.h"
#include "record/tracer/symbols.h"

/* From omp-tools.h, which GCC does not have. */
enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_REGION_WAIT = 16,
    ON_MUTEX_RELEASED = 17,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27,
    ON_NEST_LOCK = 28,
};
enum { SCOPE_BEGIN = 1, TASK_INITIAL = 1, TASK_EXPLICIT = 4 };
enum { TASK_EARLY_FULFILL = 5, TASK_LATE_FULFILL = 6, TASKWAIT_COMPLETE = 8 };
enum { SYNC_BARRIER = 1, SYNC_IMPLICIT, SYNC_EXPLICIT, SYNC_TASKWAIT = 5, SYNC_TASKGROUP };
enum { SYNC_REDUCTION = 7, SYNC_CLOSING = 9 };
enum { MUTEX_LOCK = 1, MUTEX_NEST_LOCK = 3, MUTEX_CRITICAL = 5, MUTEX_ATOMIC, MUTEX_ORDERED };

typedef void callback(void);
typedef callback *lookup_fn(const char *name);
typedef int set_callback_fn(int event, callback *function);

typedef struct tool {
    int (*initialize)(lookup_fn *lookup, int device, uint64_t *data);
    void (*finalize)(uint64_t *data);
    uint64_t data;
} tool;

enum { NESTING = 16, TASK_RUNNING_BIT = 63 };

/* The runtime keeps a word for us with each region and task. That of a region points to its team,
 * which lives here, with the master, until the join. */
static RKS_TLS struct {
    rks_team forked[NESTING];
    unsigned fork_depth;
    struct membership {
        uint32_t team;
        const void *code;
        bool body_ended;
    } member_of[NESTING];
    unsigned member_depth;
    uint64_t were_idle; /* a stack of bits, for the constructs that are open */
    uint64_t were_entered;
    bool waits_for_lock;
    uint64_t asked_at;
} own;

static const void *call_before(const void *return_address)
{
    return return_address ? (const char *)return_address - 1 : NULL;
}

static void on_parallel_begin(uint64_t *task, const void *frame, uint64_t *region, unsigned threads,
                              int flags, const void *code)
{
    (void)task, (void)frame, (void)flags;
    *region = 0;
    if (own.fork_depth++ >= NESTING) return;
    rks_team *team = &own.forked[own.fork_depth - 1];
    *team = rks_team_fork(RKS_CALLER, call_before(code), threads);
    team->code = code;
    *region = (uint64_t)team;
}

static void on_parallel_end(uint64_t *region, uint64_t *task, int flags, const void *code)
{
    (void)region, (void)task, (void)flags, (void)code;
    if (own.fork_depth && --own.fork_depth < NESTING)
        rks_team_join(own.forked[own.fork_depth].number);
}

static struct membership *membership(void)
{
    return own.member_depth - 1 < NESTING ? &own.member_of[own.member_depth - 1] : NULL;
}

static void end_body(void)
{
    struct membership *member = membership();
    if (!member || member->body_ended) return;
    member->body_ended = true;
    rks_team_end_body(member->team);
}

static void on_implicit_task(int scope, uint64_t *region, uint64_t *task, unsigned size,
                             unsigned number, int flags)
{
    (void)task;
    if (flags & TASK_INITIAL) return;
    if (scope != SCOPE_BEGIN) {
        end_body(); /* a team of one has no closing barrier */
        own.member_depth -= own.member_depth > 0;
        return;
    }
    const rks_team *team = region && *region ? (const rks_team *)*region : &(rks_team){0};
    own.member_depth++;
    if (!membership()) return;
    *membership() = (struct membership){team->number, team->code};
    rks_team_begin(team, number, size);
}

static void enter(rks_caller caller, rks_raw_function function, const void *body)
{
    own.were_idle = own.were_idle << 1 | rks_construct_enter(caller, function, body);
}

static void leave(rks_raw_function function)
{
    rks_construct_leave(function, own.were_idle & 1);
    own.were_idle >>= 1;
}

/* Before OpenMP 5.1 the closing barrier has no kind of its own, but the region's address or none.
 */
static bool is_closing(int kind, const void *code)
{
    const struct membership *member = membership();
    return kind == SYNC_CLOSING ||
           (kind == SYNC_IMPLICIT && member && (!code || code == member->code));
}

static void on_sync_region_wait(int kind, int scope, uint64_t *region, uint64_t *task,
                                const void *code)
{
    (void)region, (void)task;
    if (kind == SYNC_REDUCTION) return;
    rks_raw_function function = RKS_RAW_OMP_IMPLICIT_BARRIER;
    if (kind == SYNC_BARRIER || kind == SYNC_EXPLICIT) function = RKS_RAW_OMP_BARRIER;
    if (kind == SYNC_TASKWAIT) function = RKS_RAW_OMP_TASKWAIT;
    if (kind == SYNC_TASKGROUP) function = RKS_RAW_OMP_TASKGROUP;
    if (scope != SCOPE_BEGIN) {
        if (own.were_entered & 1) leave(function);
        own.were_entered >>= 1;
        return;
    }
    bool closing = is_closing(kind, code);
    own.were_entered = own.were_entered << 1 | !closing;
    if (closing)
        end_body();
    else
        enter(RKS_CALLER, function, NULL);
}

/* An explicit task's word is where it was created, or 1, with a bit for whether it has begun. */
static void on_task_create(uint64_t *parent, const void *frame, uint64_t *task, int flags,
                           int has_dependences, const void *code)
{
    (void)parent, (void)frame, (void)has_dependences;
    if (flags & TASK_EXPLICIT) *task = code ? (uint64_t)call_before(code) : 1;
}

/* A thread runs tasks on its own stack: it either begins one on top, or returns from one. An untied
 * task that is put aside counts as two. */
static void on_task_schedule(uint64_t *prior, int status, uint64_t *next)
{
    const uint64_t running = UINT64_C(1) << TASK_RUNNING_BIT;
    if (status == TASK_EARLY_FULFILL || status == TASK_LATE_FULFILL || status == TASKWAIT_COMPLETE)
        return;
    if (next && *next && !(*next & running)) {
        enter(RKS_CALLER, RKS_RAW_OMP_TASK, *next == 1 ? NULL : (const void *)*next);
        *next |= running;
    } else if (prior && *prior & running) {
        *prior &= ~running;
        leave(RKS_RAW_OMP_TASK);
    }
}

static rks_raw_function function_of_mutex(int kind)
{
    switch (kind) {
    case MUTEX_LOCK: return RKS_RAW_OMP_LOCK;
    case MUTEX_NEST_LOCK: return RKS_RAW_OMP_NEST_LOCK;
    case MUTEX_CRITICAL: return RKS_RAW_OMP_CRITICAL;
    case MUTEX_ATOMIC: return RKS_RAW_OMP_ATOMIC;
    case MUTEX_ORDERED: return RKS_RAW_OMP_ORDERED;
    default: return RKS_RAW_NO_FUNCTION;
    }
}

static void end_wait(rks_caller caller, rks_raw_function function, uint64_t lock)
{
    if (own.asked_at) own.waits_for_lock = rks_lock_begin_wait(caller, function, lock);
    if (own.waits_for_lock) rks_lock_end_wait(own.asked_at);
    own.waits_for_lock = false;
    own.asked_at = 0;
}

/* Older runtimes report omp_test_lock() as omp_set_lock(), and tell nothing if it fails. So the
 * event of such a lock is made only once it is taken, and a kill does not show the wait. */
static void on_mutex_acquire(int kind, unsigned hint, unsigned how, uint64_t lock, const void *code)
{
    (void)hint, (void)how, (void)code;
    own.asked_at = 0;
    if (kind == MUTEX_LOCK || kind == MUTEX_NEST_LOCK)
        own.asked_at = rks_now();
    else if (function_of_mutex(kind))
        own.waits_for_lock = rks_lock_begin_wait(RKS_CALLER, function_of_mutex(kind), lock);
}

static void on_mutex_acquired(int kind, uint64_t lock, const void *code)
{
    (void)code;
    end_wait(RKS_CALLER, function_of_mutex(kind), lock);
}

static void on_mutex_released(int kind, uint64_t lock, const void *code)
{
    (void)code;
    if (function_of_mutex(kind)) rks_lock_release(function_of_mutex(kind), lock);
}

/* The owner of a nestable lock takes it again, or gives it back but not for the last time. */
static void on_nest_lock(int scope, uint64_t lock, const void *code)
{
    (void)code;
    if (scope == SCOPE_BEGIN)
        end_wait(RKS_CALLER, RKS_RAW_OMP_NEST_LOCK, lock);
    else
        rks_lock_release(RKS_RAW_OMP_NEST_LOCK, lock);
}

static int initialize(lookup_fn *lookup, int device, uint64_t *data)
{
    (void)device, (void)data;
    set_callback_fn *set = (set_callback_fn *)lookup("ompt_set_callback");
    if (!set) return 0;
    set(ON_PARALLEL_BEGIN, (callback *)on_parallel_begin);
    set(ON_PARALLEL_END, (callback *)on_parallel_end);
    set(ON_IMPLICIT_TASK, (callback *)on_implicit_task);
    set(ON_SYNC_REGION_WAIT, (callback *)on_sync_region_wait);
    set(ON_TASK_CREATE, (callback *)on_task_create);
    set(ON_TASK_SCHEDULE, (callback *)on_task_schedule);
    set(ON_MUTEX_ACQUIRE, (callback *)on_mutex_acquire);
    set(ON_MUTEX_ACQUIRED, (callback *)on_mutex_acquired);
    set(ON_MUTEX_RELEASED, (callback *)on_mutex_released);
    set(ON_NEST_LOCK, (callback *)on_nest_lock);
    return 1;
}

static void finalize(uint64_t *data)
{
    (void)data;
}

/* A runtime takes one tool, and the program's own comes first. */
__attribute__((visibility("default"))) tool *ompt_start_tool(unsigned version, const char *runtime);
tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static tool ours = {initialize, finalize};
    __typeof__(&ompt_start_tool) next = rks_global_symbol("ompt_start_tool");
    tool *other = next ? next(version, runtime) : NULL;
    if (other || !rks_header || rks_environment_text("OMP_TOOL_LIBRARIES")) return other;
    return &ours;
}
