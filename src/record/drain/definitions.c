#include "record/drain/definitions.h"

#include "base/varint.h"
#include "record/session.h"
#include <stdlib.h>

typedef struct input {
    rks_raw_definitions *all;
    const uint8_t *at;
    const uint8_t *end;
    rks_status status;
} input;

static bool require(input *in, bool holds, rks_status otherwise)
{
    if (!holds && in->status == RKS_OK) in->status = otherwise;
    return in->status == RKS_OK;
}

static uint64_t take_below(input *in, uint64_t bound)
{
    uint64_t value = in->status == RKS_OK ? rks_varint_take(&in->at) : 0;
    return require(in, in->at <= in->end && value < bound, RKS_ERR_FORMAT) ? value : 0;
}

static uint64_t take_any(input *in)
{
    uint64_t value = in->status == RKS_OK ? rks_varint_take(&in->at) : 0;
    return require(in, in->at <= in->end, RKS_ERR_FORMAT) ? value : 0;
}

static const char *take_text(input *in)
{
    uint64_t length = take_any(in);
    if (!require(in, length <= (uint64_t)(in->end - in->at), RKS_ERR_FORMAT)) return NULL;
    const char *text = rks_arena_text(&in->all->arena, (const char *)in->at, length);
    in->at += length;
    require(in, text, RKS_ERR_MEMORY);
    return text;
}

static void take_path(input *in)
{
    size_t number = in->all->paths.count;
    rks_raw_path path = {(uint32_t)(number - take_below(in, number + 1))};
    path.module = (uint32_t)take_below(in, in->all->modules.count);
    path.address = take_any(in);
    if (require(in, path.parent < number, RKS_ERR_FORMAT))
        require(in, rks_array_push(&in->all->paths, path), RKS_ERR_MEMORY);
}

static void take_module(input *in)
{
    rks_raw_module module = {(rks_raw_module_kind)take_below(in, RKS_RAW_PYTHON + 1)};
    module.file = take_text(in);
    module.name = take_text(in);
    if (in->status == RKS_OK)
        require(in, rks_array_push(&in->all->modules, module), RKS_ERR_MEMORY);
}

static bool is_rank(int64_t rank)
{
    return rank >= RKS_RAW_NOBODY && rank < RKS_MOST_RANKS;
}

static void take_object(input *in)
{
    rks_raw_object object = {(rks_raw_object_kind)take_below(in, RKS_RAW_FILE + 1)};
    object.parent = (uint32_t)take_below(in, in->all->objects.count);
    object.key = take_any(in);
    object.name = take_text(in);
    object.local_runs = (uint32_t)take_below(in, RKS_MOST_RANKS);
    object.remote_runs = (uint32_t)take_below(in, RKS_MOST_RANKS);
    size_t count = (size_t)object.local_runs + object.remote_runs;
    if (!require(in, count <= (size_t)(in->end - in->at), RKS_ERR_FORMAT)) return;
    rks_raw_ranks *runs = rks_arena_alloc(&in->all->arena, count + 1, sizeof *runs);
    int64_t members = 0;
    for (size_t i = 0; require(in, runs, RKS_ERR_MEMORY) && i < count; i++) {
        runs[i].first = (int32_t)rks_unzigzag(take_any(in));
        runs[i].step = (int32_t)rks_unzigzag(take_any(in));
        runs[i].count = (int32_t)take_below(in, RKS_MOST_RANKS + 1);
        members += runs[i].count;
        require(in,
                members <= RKS_MOST_RANKS && is_rank(runs[i].first) &&
                    is_rank(runs[i].first + (int64_t)runs[i].step * (runs[i].count - 1)),
                RKS_ERR_FORMAT);
    }
    object.runs = runs;
    if (in->status == RKS_OK)
        require(in, rks_array_push(&in->all->objects, object), RKS_ERR_MEMORY);
}

static void take_thread(input *in)
{
    size_t index = take_below(in, in->all->threads.count + 1);
    rks_raw_thread thread = {(int32_t)take_any(in)};
    thread.start = take_any(in);
    thread.end = take_any(in);
    if (in->status != RKS_OK) return;
    if (index < in->all->threads.count)
        in->all->threads.items[index] = thread;
    else
        require(in, rks_array_push(&in->all->threads, thread), RKS_ERR_MEMORY);
}

bool rks_raw_definitions_start(rks_raw_definitions *all)
{
    return rks_array_push(&all->paths, (rks_raw_path){0}) &&
           rks_array_push(&all->modules, (rks_raw_module){.file = "", .name = ""}) &&
           rks_array_push(&all->objects, (rks_raw_object){RKS_RAW_FILE, .name = ""});
}

rks_status rks_raw_definitions_add(rks_raw_definitions *all, const rks_bytes *section)
{
    input in = {all, section->items, section->items + section->count};
    while (in.status == RKS_OK && in.at < in.end) {
        switch (take_any(&in)) {
        case RKS_DEFINES_PATH: take_path(&in); break;
        case RKS_DEFINES_MODULE: take_module(&in); break;
        case RKS_DEFINES_OBJECT: take_object(&in); break;
        case RKS_DEFINES_THREAD: take_thread(&in); break;
        default: in.status = RKS_ERR_FORMAT;
        }
    }
    return in.status;
}

void rks_raw_definitions_show(const rks_raw_definitions *all, rks_raw *raw)
{
    raw->paths = all->paths.items;
    raw->path_count = all->paths.count;
    raw->modules = all->modules.items;
    raw->module_count = all->modules.count;
    raw->objects = all->objects.items;
    raw->object_count = all->objects.count;
    raw->threads = all->threads.items;
    raw->thread_count = all->threads.count;
}

void rks_raw_definitions_release(rks_raw_definitions *all)
{
    free(all->paths.items);
    free(all->modules.items);
    free(all->objects.items);
    free(all->threads.items);
    rks_arena_release(&all->arena);
}
