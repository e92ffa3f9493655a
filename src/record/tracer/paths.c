/* Numbers for call paths.
 *
 * Unwinding at every MPI call would cost more than the call. A thread instead remembers each path
 * under its return address and stack pointer, with the words of the stack that the walk depended
 * on, and checks that those are unchanged. */
#include "record/preload/wrap.h"
#include "record/tracer/tracer.h"
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BUCKETS = 1 << 16, PROBES = 8, AT_ONCE = 4 };

typedef struct tables {
    uint32_t buckets[BUCKETS];
    rks_space space;
} tables;

rks_space *rks_own_space;

static tables *own;
static rks_python python;
static void *(*python_thread_state)(void);

static uint32_t define_module(void *unused, const rks_raw_module *module)
{
    (void)unused;
    return rks_live_define((rks_live_definition){RKS_LIVE_MODULE, module->kind}, NULL, module->file,
                           module->name);
}

static void find_python(void)
{
    const char *(*version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
    void *evaluate = dlsym(RTLD_DEFAULT, "_PyEval_EvalFrameDefault");
    python_thread_state = (void *(*)(void))dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    /* Debugging and free-threaded builds have other layouts. */
    bool unusual = dlsym(RTLD_DEFAULT, "_Py_NegativeRefcount") ||
                   dlsym(RTLD_DEFAULT, "_Py_MergeZeroLocalRefcount");
    dlerror();
    Dl_info where;
    const Elf64_Sym *symbol = NULL;
    if (!version || !evaluate || !python_thread_state || unusual ||
        !dladdr1(evaluate, &where, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return;
    const char *text = version();
    unsigned minor = strncmp(text, "3.", 2) == 0 ? (unsigned)strtoul(text + 2, NULL, 10) : 0;
    if (rks_python_is_known(minor))
        python = (rks_python){(uint64_t)evaluate, (uint64_t)evaluate + symbol->st_size, minor};
}

bool rks_paths_start(void)
{
    static bool looked;
    if (!looked) find_python();
    looked = true;
    own = rks_map_memory(sizeof *own);
    if (!own) return false;
    rks_own_space = &own->space;
    own->space.tracer_address = rks_header->tracer_address;
    own->space.python = rks_header->python = python;
    own->space.define = define_module;
    return true;
}

void rks_paths_abandon(void)
{
    if (own) rks_syscall(SYS_munmap, own, sizeof *own);
    own = NULL;
}

/* dlopen() is left alone: wrapping it would change whose RUNPATH applies. */
RKS_WRAP(int, dlclose, (void *library))
{
    int result = RKS_NEXT(dlclose)(library);
    if (rks_header && own) {
        RKS_PUBLISH(&own->space.stale, true);
        RKS_ADD(&rks_header->unloads, 1);
    }
    return result;
}

/* Threads that add the same path at once get two numbers for it, which `record` merges. 0 if the
 * table is full. */
static uint32_t number_of(rks_raw_path path)
{
    uint64_t hash = path.address + ((uint64_t)path.parent << 32 | path.module) * 0x10001000193U;
    uint32_t *bucket = &own->buckets[(hash * 0x9E3779B97F4A7C15U >> 32) % BUCKETS];
    uint32_t first = RKS_LOAD(bucket);
    for (uint32_t number = first; number;) {
        const rks_live_path *known = rks_live_item(RKS_REGION_PATHS, number);
        if (memcmp(&known->path, &path, sizeof path) == 0) return number;
        number = known->same_hash;
    }
    uint32_t number = rks_live_take(RKS_REGION_PATHS, 1);
    if (!number) return 0;
    rks_live_path *added = rks_live_item(RKS_REGION_PATHS, number);
    added->path = path;
    do
        added->same_hash = first;
    while (!RKS_SWAP(bucket, &first, number));
    return number;
}

static uint32_t number_frames(const rks_walk *walk, uint32_t path)
{
    if (walk->cut) {
        uint32_t mark = number_of((rks_raw_path){path});
        if (!mark) return path;
        path = mark;
    }
    for (uint32_t i = walk->frame_count; i-- > 0;) {
        const rks_frame *frame = &walk->frames[i];
        uint32_t longer = number_of((rks_raw_path){path, frame->module, frame->address});
        if (!longer) break;
        path = longer;
    }
    return path;
}

void rks_note_python_thread(rks_traced *thread)
{
    if (python.minor_version) thread->shared->python_state = (uint64_t)python_thread_state();
}

uint32_t rks_path_from(rks_traced *thread, rks_registers registers)
{
    rks_walk *walk = &thread->walk;
    rks_walk_stack(walk, registers);
    if (walk->in_python) {
        rks_note_python_thread(thread);
        rks_walk_python(walk, thread->shared->python_state);
    }
    if (thread->shared->team_path) rks_walk_drop_team_start(walk);
    return number_frames(walk, thread->shared->team_path);
}

uint32_t rks_path_of_address(rks_traced *thread, uint64_t address)
{
    int saved = errno;
    rks_walk_address(&thread->walk, address);
    errno = saved;
    return number_frames(&thread->walk, 0);
}

static void empty_cache(rks_traced *thread)
{
    if (thread->word_count) memset(thread->paths, 0, sizeof thread->paths);
    thread->word_count = 0;
}

__attribute__((noinline)) static uint32_t learn_path(rks_traced *thread, rks_caller caller,
                                                     rks_cached_path *place)
{
    int saved = errno;
    const rks_walk *walk = &thread->walk;
    rks_registers from = {(uint64_t)caller.frame[1], (uint64_t)caller.sp, (uint64_t)caller.frame[0],
                          .after_call = true};
    uint32_t path = rks_path_from(thread, from);
    errno = saved;
    if (!walk->repeatable) return path;
    uint32_t count = (walk->word_count + AT_ONCE - 1) / AT_ONCE * AT_ONCE;
    if (count > RKS_CACHED_WORDS - thread->word_count) empty_cache(thread);
    *place = (rks_cached_path){
        from.pc, from.sp, thread->shared->team_path, path, thread->word_count, count};
    for (uint32_t i = 0; i < count; i++)
        thread->words[thread->word_count++] = walk->words[i < walk->word_count ? i : 0];
    return path;
}

static uint64_t change_of(const rks_stack_word *word)
{
    return *(const uint64_t *)word->at ^ word->value;
}

static bool is_unchanged(const rks_traced *thread, const rks_cached_path *cached)
{
    const rks_stack_word *words = thread->words + cached->first_word;
    uint64_t changes = 0;
    const rks_stack_word *end = words + cached->word_count;
    for (; words < end; words += AT_ONCE)
        changes |=
            change_of(words) | change_of(words + 1) | change_of(words + 2) | change_of(words + 3);
    return changes == 0;
}

uint32_t rks_path_of_caller(rks_traced *thread, rks_caller caller)
{
    uint32_t unloads = __atomic_load_n(&rks_header->unloads, __ATOMIC_RELAXED);
    if (!RKS_LIKELY(thread->unloads == unloads)) {
        thread->unloads = unloads;
        empty_cache(thread);
    }
    uint64_t pc = (uint64_t)caller.frame[1];
    uint64_t sp = (uint64_t)caller.sp;
    uint64_t home = (pc ^ sp << 16) * 0x9E3779B97F4A7C15U >> 32;
    for (unsigned i = 0; i < PROBES; i++) {
        rks_cached_path *cached = &thread->paths[(home + i) % RKS_CACHED_PATHS];
        if (cached->pc == pc && cached->sp == sp &&
            cached->team_path == thread->shared->team_path && is_unchanged(thread, cached))
            return cached->path;
        if (!cached->pc) return learn_path(thread, caller, cached);
    }
    uint64_t victim = home + rks_clock_ticks() / 64 % PROBES;
    return learn_path(thread, caller, &thread->paths[victim % RKS_CACHED_PATHS]);
}
