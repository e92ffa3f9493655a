#include "record/archive/paths.h"

#include "record/archive/binary.h"
#include "record/archive/code_owner.h"
#include "record/archive/function_names.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct path_state {
    rks_path_contexts contexts;
    bool is_resolved;
    bool in_library; /* further frames of libraries are not shown */
} path_state;

typedef struct module_state {
    rks_binary *binary; /* NULL if the file cannot be used */
    rks_code_owner owner;
    bool is_open;
    uint32_t first_line; /* of a Python function: the lowest that was seen */
    rks_map frames_by_address;
} module_state;

/* An address stands for one function and those inlined into it, which follow it in `frames`. */
typedef struct frame {
    uint32_t region; /* RKS_NONE for a frame that is never shown */
    uint32_t source;
    bool is_system;
    bool is_inlined;
    bool is_outlined;
} frame;

typedef struct context_state {
    uint32_t region;
    uint32_t source;
    uint32_t parent;
    uint32_t depth;
    uint32_t latest_before; /* with `distance`, the last answer of rks_paths_distance() */
    uint32_t distance;
} context_state;

struct rks_paths {
    rks_context *ctx;
    const rks_raw *raw;
    rks_interned *table;
    path_state *states;
    module_state *modules;
    RKS_ARRAY(frame) frames;
    RKS_ARRAY(context_state) contexts;
    RKS_ARRAY(uint32_t) stack;
    rks_arena names;
};

static bool check(rks_paths *paths, bool allocated)
{
    if (!allocated) paths->table->defs->out_of_memory = true;
    return allocated;
}

/* MPI's frames are all there is to see of an MPI that was not wrapped, and the interpreter's of a
 * Python whose frames were not read. */
static void find_owners(rks_paths *paths)
{
    const rks_raw *raw = paths->raw;
    bool has_python = false;
    for (size_t at = 1; at < raw->module_count; at++)
        has_python |= raw->modules[at].kind == RKS_RAW_PYTHON;
    for (size_t at = 1; at < raw->module_count; at++) {
        if (raw->modules[at].kind != RKS_RAW_ELF) continue;
        rks_code_owner owner = rks_owner_of_module(raw->modules[at].file);
        if (owner == RKS_CODE_PYTHON && !has_python) owner = RKS_CODE_USER;
        if (owner == RKS_CODE_MPI && raw->process.notes & RKS_RAW_FOREIGN_MPI)
            owner = RKS_CODE_SYSTEM;
        paths->modules[at].owner = owner;
    }
}

rks_paths *rks_paths_open(rks_context *ctx, const rks_raw *raw, rks_interned *table)
{
    rks_paths *paths = malloc(sizeof *paths);
    if (!paths) return NULL;
    *paths = (rks_paths){ctx, raw, table, calloc(raw->path_count + 1, sizeof *paths->states),
                         calloc(raw->module_count + 1, sizeof *paths->modules)};
    if (!paths->states || !paths->modules) {
        rks_paths_close(paths);
        return NULL;
    }
    paths->states[0] = (path_state){{RKS_NONE, RKS_NONE, RKS_NONE, RKS_NONE}, true, true};
    find_owners(paths);
    for (size_t at = 1; at < raw->path_count; at++) {
        uint32_t *first = &paths->modules[raw->paths[at].module].first_line;
        uint32_t line = (uint32_t)raw->paths[at].address;
        if (line > 0 && (*first == 0 || line < *first)) *first = line;
    }
    return paths;
}

void rks_paths_close(rks_paths *paths)
{
    if (!paths) return;
    for (size_t at = 0; paths->modules && at < paths->raw->module_count; at++) {
        rks_binary_close(paths->modules[at].binary);
        rks_map_release(&paths->modules[at].frames_by_address);
    }
    free(paths->states);
    free(paths->modules);
    free(paths->frames.items);
    free(paths->contexts.items);
    free(paths->stack.items);
    rks_arena_release(&paths->names);
    free(paths);
}

static uint32_t depth_of(const rks_paths *paths, uint32_t context)
{
    return context == RKS_NONE ? 0 : paths->contexts.items[context].depth;
}

uint32_t rks_paths_child(rks_paths *paths, uint32_t parent, uint32_t region, uint32_t source)
{
    if (!check(paths, rks_array_reserve(&paths->contexts, 1))) return RKS_NONE;
    uint32_t context = RKS_INTERN(paths->table, CALLING_CONTEXT, region, source, parent);
    if (context == paths->contexts.count)
        paths->contexts.items[paths->contexts.count++] =
            (context_state){region, source, parent, depth_of(paths, parent) + 1, context, 1};
    return context;
}

uint32_t rks_paths_parent(const rks_paths *paths, uint32_t context)
{
    return context == RKS_NONE ? RKS_NONE : paths->contexts.items[context].parent;
}

const char *rks_paths_name(const rks_paths *paths, uint32_t context)
{
    if (context == RKS_NONE) return "";
    return rks_defs_name(paths->table->defs, RKS_TYPE_REGION,
                         paths->contexts.items[context].region);
}

static const char *whole_path(rks_paths *paths, const char *folder, const char *file)
{
    if (!file || !folder || file[0] == '/' || folder[0] != '/') return file;
    const char *path = rks_arena_printf(&paths->names, "%s/%s", folder, file);
    return check(paths, path) ? path : file;
}

static void add_frame(rks_paths *paths, const char *name, const rks_code_frame *code,
                      const char *folder, frame made)
{
    /* The I/O of files is recorded as calls. A read() that is only sampled is on a pipe or socket,
     * and regions of one name would be merged. */
    if (name && made.is_system && rks_role_of_name(name) == RKS_ROLE_IO)
        name = rks_arena_printf(&paths->names, "libc.%s", name);
    if (!check(paths, name)) return;
    const char *file = whole_path(paths, folder, code->file);
    const char *at_file = whole_path(paths, folder, code->at_file);
    made.is_system |= rks_is_system_function(name, file);
    made.region = rks_intern_region(
        paths->table, name, OTF2_PARADIGM_SAMPLING,
        made.is_system ? OTF2_REGION_ROLE_WRAPPER : OTF2_REGION_ROLE_FUNCTION, file, code->line);
    made.source = at_file && code->at_line
                      ? RKS_INTERN(paths->table, SOURCE_CODE_LOCATION,
                                   rks_define_string(paths->table->defs, at_file), code->at_line)
                      : RKS_NONE;
    check(paths, rks_array_push(&paths->frames, made));
}

static rks_binary *binary_of(rks_paths *paths, uint32_t number)
{
    module_state *module = &paths->modules[number];
    const rks_raw_module *raw = &paths->raw->modules[number];
    if (module->is_open || raw->file[0] != '/') return module->binary;
    module->is_open = true;
    if (check(paths, rks_binary_open(raw->file, raw->name, &module->binary)) && !module->binary &&
        module->owner == RKS_CODE_USER && paths->raw->process.rank <= 0)
        rks_warn(paths->ctx,
                 "%s is gone or was rebuilt since the run, so its functions have no names",
                 raw->file);
    return module->binary;
}

/* A function without a symbol goes by where it starts, and never by a neighbour's name. */
static const char *name_by_address(rks_paths *paths, const rks_raw_path *path, bool is_system)
{
    const char *file = paths->raw->modules[path->module].file;
    const rks_binary *binary = paths->modules[path->module].binary;
    const char *slash = strrchr(file, '/');
    if (slash) file = slash + 1;
    if (is_system || !binary) return file;
    return rks_arena_printf(&paths->names, "%s+0x%" PRIx64, file,
                            rks_binary_function_start(binary, path->address));
}

static void add_native_frames(rks_paths *paths, const rks_raw_path *path)
{
    rks_binary *binary = binary_of(paths, path->module);
    bool is_system = paths->modules[path->module].owner == RKS_CODE_SYSTEM;
    if (binary && rks_binary_is_glue(binary, path->address)) {
        check(paths, rks_array_push(&paths->frames, (frame){RKS_NONE}));
        return;
    }
    rks_code_place place = {.count = 1};
    if (binary && !check(paths, rks_binary_find(binary, path->address, !is_system, &place))) return;
    for (size_t at = 0; at < place.count; at++) {
        const char *symbol = place.frames[at].symbol;
        if (at > 0 && !symbol) continue;
        add_frame(paths,
                  symbol ? rks_readable_name(symbol, &paths->names)
                         : name_by_address(paths, path, is_system),
                  &place.frames[at], place.folder,
                  (frame){.is_system = is_system,
                          .is_inlined = at > 0,
                          .is_outlined = symbol && rks_symbol_is_outlined(symbol)});
    }
}

/* Regions are merged by name, so a script's own read() must not pass for that of libc. */
static const char *python_name(rks_paths *paths, const rks_raw_module *function)
{
    if (rks_role_of_name(function->name) == RKS_ROLE_WORK) return function->name;
    const char *file = basename(function->file);
    return rks_arena_printf(&paths->names, "%.*s.%s", (int)strcspn(file, "."), file,
                            function->name);
}

/* The index of the address's first frame, or RKS_NONE if memory is short. */
static uint32_t frames_at(rks_paths *paths, const rks_raw_path *path)
{
    rks_map *known = &paths->modules[path->module].frames_by_address;
    uint32_t first = rks_map_get(known, path->address);
    if (first != RKS_NONE) return first;
    first = (uint32_t)paths->frames.count;
    const rks_raw_module *module = &paths->raw->modules[path->module];
    if (path->module == 0)
        add_frame(paths, path->address ? "[unknown code]" : "[unknown callers]",
                  &(rks_code_frame){0}, NULL, (frame){0});
    else if (module->kind == RKS_RAW_PYTHON)
        add_frame(paths, python_name(paths, module),
                  &(rks_code_frame){NULL, module->file, paths->modules[path->module].first_line,
                                    module->file, (uint32_t)path->address},
                  NULL, (frame){0});
    else
        add_native_frames(paths, path);
    check(paths, rks_map_put(known, path->address, first));
    return paths->table->defs->out_of_memory ? RKS_NONE : first;
}

static void append(rks_paths *paths, path_state *state, frame next)
{
    rks_path_contexts *contexts = &state->contexts;
    if (next.region == RKS_NONE || (next.is_system && state->in_library)) return;
    state->in_library = next.is_system;
    if (!next.is_system) contexts->source = next.source;
    /* The construct's own region stands for the body. */
    if (next.is_outlined && contexts->own != RKS_NONE) {
        contexts->leaf = contexts->own;
        return;
    }
    contexts->leaf = rks_paths_child(paths, contexts->leaf, next.region, next.source);
    if (next.is_system) return;
    contexts->own = contexts->leaf;
    if (!next.is_inlined || contexts->function == RKS_NONE) contexts->function = contexts->leaf;
}

static void resolve_one(rks_paths *paths, uint32_t number)
{
    const rks_raw_path *path = &paths->raw->paths[number];
    path_state *state = &paths->states[number];
    *state = paths->states[path->parent];
    rks_code_owner owner = paths->modules[path->module].owner;
    if (owner == RKS_CODE_MPI || owner == RKS_CODE_OPENMP) state->in_library = true;
    if (owner != RKS_CODE_USER && (owner != RKS_CODE_SYSTEM || state->in_library)) return;
    size_t at = frames_at(paths, path);
    if (at == RKS_NONE) return;
    do
        append(paths, state, paths->frames.items[at++]);
    while (at < paths->frames.count && paths->frames.items[at].is_inlined);
}

const rks_path_contexts *rks_paths_resolve(rks_paths *paths, uint32_t path)
{
    paths->stack.count = 0;
    for (uint32_t at = path; !paths->states[at].is_resolved; at = paths->raw->paths[at].parent)
        if (!check(paths, rks_array_push(&paths->stack, at))) return &paths->states[0].contexts;
    while (paths->stack.count > 0)
        resolve_one(paths, paths->stack.items[--paths->stack.count]);
    return &paths->states[path].contexts;
}

/* How many functions two contexts have in common from the root, whatever their lines. */
static uint32_t shared_depth(const rks_paths *paths, uint32_t a, uint32_t b)
{
    const context_state *contexts = paths->contexts.items;
    uint32_t shared = RKS_MIN(depth_of(paths, a), depth_of(paths, b));
    while (depth_of(paths, a) > shared)
        a = contexts[a].parent;
    while (depth_of(paths, b) > shared)
        b = contexts[b].parent;
    for (; a != b; a = contexts[a].parent, b = contexts[b].parent)
        if (contexts[a].region != contexts[b].region) shared = contexts[a].depth - 1;
    return shared;
}

uint32_t rks_paths_graft(rks_paths *paths, uint32_t context, uint32_t begun_at, uint32_t scope)
{
    uint32_t shared = shared_depth(paths, context, begun_at);
    paths->stack.count = 0;
    for (; depth_of(paths, context) > shared; context = paths->contexts.items[context].parent)
        if (!check(paths, rks_array_push(&paths->stack, context))) return RKS_NONE;
    while (paths->stack.count > 0) {
        context_state next = paths->contexts.items[paths->stack.items[--paths->stack.count]];
        scope = rks_paths_child(paths, scope, next.region, next.source);
    }
    return scope;
}

bool rks_paths_leads_to(const rks_paths *paths, uint32_t outer, uint32_t inner)
{
    return shared_depth(paths, outer, inner) == depth_of(paths, outer);
}

uint32_t rks_paths_distance(rks_paths *paths, uint32_t before, uint32_t context)
{
    if (context == RKS_NONE) return 1;
    context_state *state = &paths->contexts.items[context];
    if (state->latest_before != before) {
        state->latest_before = before;
        state->distance = state->depth - shared_depth(paths, before, context) + 1;
    }
    return state->distance;
}
