#include "formats/pv3d/ext/sink.h"

#include "base/parallel.h"
#include "base/team.h"
#include <stdlib.h>
#include <sys/stat.h>

enum { WRITE_BYTES = 512 << 10, MAX_WRITERS = 8 };

static rks_status open_store(rks_ext_sink *sink, rks_error *err)
{
    rks_store_close(sink->store);
    sink->store = NULL;
    return rks_store_open(sink->ctx, rks_budget_share(sink->ctx, RKS_USE_OUTPUT), &sink->store,
                          err);
}

rks_status rks_ext_sink_open(rks_ext_sink *sink, rks_context *ctx, rks_output *output,
                             uint64_t offset, rks_error *err)
{
    *sink = (rks_ext_sink){
        .ctx = ctx, .output = output, .end = offset, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct stat file;
    if (fstat(rks_output_fd(output), &file) != 0 || !S_ISREG(file.st_mode))
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: the extensions are read back as they are written; name an ordinary "
                        "file, or give --plain",
                        rks_output_name(output));
    return open_store(sink, err);
}

void rks_ext_sink_close(rks_ext_sink *sink)
{
    rks_store_close(sink->store);
    free(sink->placed.items);
    free(sink->waiting.items);
}

rks_status rks_ext_sink_put(rks_ext_sink *sink, rks_ext_table *table, rks_ext_entry entry,
                            rks_error *err)
{
    const uint8_t *bytes;
    size_t size;
    RKS_TRY(rks_ext_seal(table, &bytes, &size, err));
    RKS_TRY(rks_store_put(sink->store, bytes, size, &entry.offset, err));
    entry.size = (uint32_t)size;
    pthread_mutex_lock(&sink->lock);
    bool kept = rks_array_push(&sink->waiting, entry);
    pthread_mutex_unlock(&sink->lock);
    return kept ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_ext_sink_page(rks_ext_sink *sink, rks_ext_table *table, unsigned layer, size_t first,
                             size_t count, rks_error *err)
{
    rks_ext_entry page = {.box = {0, 1, (uint32_t)first, (uint32_t)count},
                          .level = rks_ext_level(layer, 0, 0),
                          .order = first};
    return rks_ext_sink_put(sink, table, page, err);
}

void rks_ext_sink_drop(rks_ext_sink *sink, uint32_t level)
{
    size_t kept = 0;
    for (size_t i = 0; i < sink->waiting.count; i++)
        if (sink->waiting.items[i].level != level)
            sink->waiting.items[kept++] = sink->waiting.items[i];
    sink->waiting.count = kept;
}

static int compare_entries(const void *left, const void *right)
{
    const rks_ext_entry *a = left;
    const rks_ext_entry *b = right;
    if (a->level != b->level) return a->level < b->level ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

void rks_ext_sort_entries(rks_ext_entry *entries, size_t count)
{
    if (count > 1) qsort(entries, count, sizeof *entries, compare_entries);
}

const rks_ext_entry *rks_ext_find_entry(const rks_ext_entry *entries, size_t count, uint32_t level,
                                        uint64_t order)
{
    rks_ext_entry key = {.level = level, .order = order};
    return count ? bsearch(&key, entries, count, sizeof key, compare_entries) : NULL;
}

/* Waiting tiles that are neighbours in the file. */
typedef struct span {
    size_t first;
    size_t count;
    uint64_t offset;
    size_t size;
} span;

typedef struct flush {
    rks_ext_sink *sink;
    RKS_ARRAY(span) spans;
    RKS_ARRAY(uint8_t) buffers[MAX_WRITERS];
} flush;

static rks_status write_span(void *job, size_t task, unsigned worker, rks_error *err)
{
    flush *work = job;
    const span *tiles = &work->spans.items[task];
    if (!rks_array_reserve(&work->buffers[worker], tiles->size)) return rks_fail_memory(err);
    uint8_t *buffer = work->buffers[worker].items;
    uint8_t *at = buffer;
    for (size_t i = 0; i < tiles->count; i++) {
        const rks_ext_entry *entry = &work->sink->waiting.items[tiles->first + i];
        const void *view;
        RKS_TRY(rks_store_view(work->sink->store, entry->offset, entry->size, at, &view, err));
        if (view != at) memcpy(at, view, entry->size);
        at += entry->size;
    }
    return rks_output_write_at(work->sink->output, tiles->offset, buffer, tiles->size, err);
}

static bool add_to_spans(flush *work, size_t waiting, const rks_ext_entry *entry)
{
    span *last = work->spans.count ? &work->spans.items[work->spans.count - 1] : NULL;
    if (!last || last->offset + last->size != entry->offset || last->size >= WRITE_BYTES)
        return rks_array_push(&work->spans, (span){waiting, 1, entry->offset, entry->size});
    last->count++;
    last->size += entry->size;
    return true;
}

/* Gives the team's new tiles their offsets, and finds this process's own among them. */
static rks_status place_tiles(flush *work, rks_error *err)
{
    rks_ext_sink *sink = work->sink;
    rks_ext_sort_entries(sink->waiting.items, sink->waiting.count);
    rks_parcels all = {0};
    RKS_TRY(rks_team_gather_all(sink->ctx, sink->waiting.items,
                                sink->waiting.count * sizeof(rks_ext_entry), &all, err));
    size_t count = all.starts[rks_team_size(sink->ctx)] / sizeof(rks_ext_entry);
    bool fits = rks_array_reserve(&sink->placed, count + 1);
    rks_ext_entry *entries = fits ? sink->placed.items + sink->placed.count : NULL;
    if (fits && count) memcpy(entries, all.bytes, count * sizeof *entries);
    rks_parcels_release(&all);
    if (!fits) return rks_fail_memory(err);
    if (count != sink->waiting.count) rks_ext_sort_entries(entries, count);
    sink->placed.count += count;

    for (size_t i = 0, own = 0; i < count; i++) {
        entries[i].offset = sink->end;
        sink->end += entries[i].size;
        if (own < sink->waiting.count &&
            compare_entries(&entries[i], &sink->waiting.items[own]) == 0 &&
            !add_to_spans(work, own++, &entries[i]))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

rks_status rks_ext_sink_flush(rks_ext_sink *sink, rks_error *err)
{
    flush work = {.sink = sink};
    rks_status status = place_tiles(&work, err);
    if (status == RKS_OK)
        status = rks_parallel(sink->ctx, RKS_MIN(rks_workers(sink->ctx), MAX_WRITERS),
                              work.spans.count, write_span, &work, err);
    free(work.spans.items);
    for (size_t i = 0; i < MAX_WRITERS; i++)
        free(work.buffers[i].items);
    RKS_TRY(status);
    sink->waiting.count = 0;
    RKS_TRY(open_store(sink, err));
    return rks_output_share_writes(sink->output, err);
}
