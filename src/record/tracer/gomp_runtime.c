#include "record/tracer/gomp_runtime.h"

#include "record/tracer/symbols.h"
#include "record/tracer/tracer.h"

/* Every runtime has this, even one without GCC's entry points. */
#define COMMON_SYMBOL "omp_get_num_threads"

enum { RUNTIMES = 64, USERS = 1024 };

typedef struct user {
    uint64_t start;
    uint64_t end;
    uint32_t unloads; /* after the next, another library may be at this place */
    const rks_gomp_runtime *runtime;
} user;

static rks_gomp_runtime runtimes[RUNTIMES];
static const void *runtime_marks[RUNTIMES];
static uint32_t runtime_count;
static const rks_gomp_runtime *common_runtime;
static user users[USERS];
static uint32_t user_count;

static uintptr_t missing(void)
{
    return 0;
}

/* Threads that get here at once make two entries, which does no harm. */
static const rks_gomp_runtime *runtime_with(const void *mark)
{
#define NAME(name, ...) #name,
#define NAMES(take, give, ...) #take, #give,
    static const char *const names[] = {RKS_GOMP_ENTRIES(NAME, NAME, NAMES)};
    for (uint32_t i = 0; i < RUNTIMES; i++)
        if (mark && RKS_LOAD(&runtime_marks[i]) == mark) return &runtimes[i];
    uint32_t index = RKS_ADD(&runtime_count, 1) % RUNTIMES;
    rks_gomp_runtime *runtime = &runtimes[index];
    rks_library library;
    bool found = rks_library_at(mark, &library);
    for (size_t i = 0; i < RKS_GOMP_ENTRY_COUNT; i++) {
        void *entry = found ? rks_symbol_for(&library, names[i]) : NULL;
        if (!entry) entry = rks_global_symbol(names[i]);
        runtime->entries[i] = entry ? entry : (void *)missing;
    }
    runtime->has_tools = !found || rks_symbol_for(&library, "__kmpc_fork_call");
    RKS_PUBLISH(&runtime_marks[index], mark);
    return runtime;
}

/* The loader takes a runtime that was global when it loaded the library, and else the library's
 * own. */
static const void *mark_for(const rks_library *library)
{
    rks_library holder;
    const void *global = rks_global_symbol(COMMON_SYMBOL);
    if (rks_library_at(global, &holder) && holder.order < library->order) return global;
    const void *own = rks_symbol_for(library, COMMON_SYMBOL);
    return own ? own : global;
}

/* One that came with the program serves everybody. */
__attribute__((constructor)) static void find_common_runtime(void)
{
    const void *mark = rks_global_symbol(COMMON_SYMBOL);
    if (mark) RKS_PUBLISH(&common_runtime, runtime_with(mark));
}

/* A region may run in a constructor, whose thread holds the loader's lock. Its workers then must
 * not ask the loader for a symbol, and need not: the master has entered their library here. */
const rks_gomp_runtime *rks_gomp_runtime_for(const void *code, const rks_gomp_runtime *likely)
{
    const rks_gomp_runtime *runtime = RKS_LOAD(&common_runtime);
    if (runtime) return runtime;
    uint32_t unloads = rks_header ? RKS_LOAD(&rks_header->unloads) : 0;
    uint32_t count = RKS_LOAD(&user_count);
    for (const user *at = users; at < users + (count < USERS ? count : USERS); at++)
        if ((uint64_t)code < RKS_LOAD(&at->end) && (uint64_t)code >= at->start &&
            at->unloads == unloads)
            return at->runtime;

    rks_library library;
    rks_library own;
    bool known = rks_library_at(code, &library) &&
                 rks_library_at((const void *)runtime_with, &own) && own.start != library.start;
    if (!known && likely) return likely;
    const void *mark = known ? mark_for(&library) : NULL;
    if (!mark) return likely ? likely : runtime_with(rks_hidden_symbol(COMMON_SYMBOL));
    user *added = &users[RKS_ADD(&user_count, 1) % USERS];
    RKS_PUBLISH(&added->end, 0);
    *added = (user){library.start, 0, unloads, runtime_with(mark)};
    RKS_PUBLISH(&added->end, library.end);
    return added->runtime;
}
