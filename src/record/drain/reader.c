#include "record/drain/reader.h"

#include "base/file.h"
#include "record/drain/blocks.h"
#include "record/drain/definitions.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct source {
    const char *path;
    int fd;
    uint64_t size;
} source;

typedef struct block {
    rks_block_head head;
    uint32_t segment;
    uint64_t offset;
} block;

typedef struct opened {
    rks_raw raw; /* first, so that each is the other */
    rks_raw_definitions definitions;
    RKS_ARRAY(rks_raw_anchor) anchors;
    RKS_ARRAY(block) blocks; /* at last by thread, stream and place */
    source segments[1 + RKS_LATE_SEGMENTS];
    uint32_t segment_count;
    bool has_gap;
} opened;

struct rks_raw_cursor {
    const opened *of;
    const block *next;
    const block *end;
    rks_codec codec;
    rks_bytes bytes;
    RKS_ARRAY(rks_raw_event) events;
};

rks_status rks_raw_list(const char *folder, rks_listing *listing, rks_error *err)
{
    const char *raw = rks_arena_printf(&listing->arena, "%s/" RKS_RAW_FOLDER, folder);
    if (!raw) return rks_fail_memory(err);
    return rks_listing_add(listing, raw, "*" RKS_RAW_DEFINITIONS_SUFFIX, err);
}

/* `*whole` is false at the end of the file, and where it is cut. */
static rks_status read_head(const source *file, uint64_t offset, rks_block_head *head, bool *whole,
                            rks_error *err)
{
    *whole = file->size >= offset + sizeof *head;
    if (*whole) RKS_TRY(rks_file_read_at(file->fd, file->path, offset, head, sizeof *head, err));
    *whole = *whole && head->size <= RKS_MIN(file->size - offset - sizeof *head, RKS_LARGEST_BLOCK);
    return RKS_OK;
}

static rks_status read_block(const source *file, uint64_t offset, const rks_block_head *head,
                             rks_bytes *bytes, bool *sound, rks_error *err)
{
    size_t size = sizeof *head + head->size;
    bytes->count = 0;
    if (!rks_array_reserve(bytes, size + RKS_UNPACKING_SLACK)) return rks_fail_memory(err);
    RKS_TRY(rks_file_read_at(file->fd, file->path, offset, bytes->items, size, err));
    memset(bytes->items + size, 0, RKS_UNPACKING_SLACK);
    bytes->count = size;
    *sound =
        rks_block_head_is_sound(head) && rks_block_body_is_sound(head, bytes->items + sizeof *head);
    return RKS_OK;
}

static rks_status read_definitions(opened *all, const source *file, rks_error *err)
{
    rks_codec codec = {0};
    rks_bytes bytes = {0};
    rks_status st = RKS_OK;
    for (uint64_t offset = sizeof(rks_raw_head); st == RKS_OK; offset += bytes.count) {
        rks_block_head head;
        bool good;
        if ((st = read_head(file, offset, &head, &good, err)) != RKS_OK || !good) break;
        if ((st = read_block(file, offset, &head, &bytes, &good, err)) != RKS_OK) break;
        const uint8_t *at = bytes.items + sizeof head;
        st = good ? rks_section_unpack(&codec, &at, at + head.size, codec.columns) : RKS_ERR_FORMAT;
        if (st == RKS_OK) st = rks_raw_definitions_add(&all->definitions, codec.columns);
        if (st == RKS_ERR_MEMORY) st = rks_fail_memory(err);
    }
    all->raw.damaged |= st == RKS_ERR_FORMAT;
    rks_codec_release(&codec);
    free(bytes.items);
    return st == RKS_ERR_FORMAT ? RKS_OK : st;
}

/* Open events are dropped when a later commit ends. `*first` is where those of the last one begin.
 */
static void end_commit(opened *all, size_t *first, size_t *committed)
{
    size_t kept = *first;
    for (size_t i = *first; i < *committed; i++)
        if (all->blocks.items[i].head.type != RKS_BLOCK_OPEN)
            all->blocks.items[kept++] = all->blocks.items[i];
    size_t fresh = all->blocks.count - *committed;
    if (fresh)
        memmove(all->blocks.items + kept, all->blocks.items + *committed, fresh * sizeof(block));
    *first = kept;
    *committed = all->blocks.count = kept + fresh;
}

static rks_status read_anchor(opened *all, const source *file, const block *at, rks_bytes *bytes,
                              rks_error *err)
{
    rks_raw_anchor anchor;
    bool sound = at->head.size == sizeof anchor;
    if (sound) RKS_TRY(read_block(file, at->offset, &at->head, bytes, &sound, err));
    all->raw.damaged = !sound;
    if (!sound) return RKS_OK;
    memcpy(&anchor, bytes->items + sizeof at->head, sizeof anchor);
    return rks_array_push(&all->anchors, anchor) ? RKS_OK : rks_fail_memory(err);
}

static bool holds_events(const rks_block_head *head)
{
    return head->type >= RKS_BLOCK_FINAL && head->type <= RKS_BLOCK_TOTALS && head->count > 0 &&
           head->count <= RKS_BLOCK_EVENTS && head->stream < RKS_RAW_STREAMS &&
           rks_block_head_is_sound(head);
}

static rks_status index_segments(opened *all, rks_error *err)
{
    rks_bytes bytes = {0};
    rks_status st = RKS_OK;
    size_t first = 0;
    size_t committed = 0;
    for (block at = {0}; at.segment < all->segment_count && st == RKS_OK && !all->raw.damaged;) {
        const source *file = &all->segments[at.segment];
        bool whole;
        if ((st = read_head(file, at.offset, &at.head, &whole, err)) != RKS_OK) break;
        if (!whole) {
            all->raw.damaged = at.offset != file->size && at.segment + 1 < all->segment_count;
            at = (block){.segment = at.segment + 1};
            continue;
        }
        if (at.head.type == RKS_BLOCK_STATE) {
            st = read_anchor(all, file, &at, &bytes, err);
            if (!all->raw.damaged) end_commit(all, &first, &committed);
        } else if (!holds_events(&at.head)) {
            /* A node that lost power may leave zeros at the end. */
            all->raw.damaged = at.head.type != 0;
            break;
        } else if (at.head.type != RKS_BLOCK_TOTALS || (at.segment == 1 && all->has_gap)) {
            if (!rks_array_push(&all->blocks, at)) st = rks_fail_memory(err);
        }
        at.offset += sizeof at.head + at.head.size;
    }
    all->blocks.count = committed;
    free(bytes.items);
    return st;
}

static rks_status open_segment(opened *all, const char *defs_path, uint32_t number,
                               bool may_be_gone, rks_error *err)
{
    source *file = &all->segments[all->segment_count];
    int stem = (int)(strlen(defs_path) - strlen(RKS_RAW_DEFINITIONS_SUFFIX));
    file->path = rks_arena_printf(&all->definitions.arena, "%.*s.%u", stem, defs_path, number);
    if (!file->path) return rks_fail_memory(err);
    rks_status st = rks_file_open(file->path, &file->fd, &file->size, err);
    if (st == RKS_OK && all->segment_count++ == 1) all->has_gap = number > 1;
    return st != RKS_OK && may_be_gone && access(file->path, F_OK) != 0 ? RKS_OK : st;
}

/* The writer deletes the oldest late segment, perhaps while we look. */
static rks_status open_segments(opened *all, const char *defs_path, uint32_t last, rks_error *err)
{
    RKS_TRY(open_segment(all, defs_path, 0, false, err));
    for (uint32_t left = RKS_MIN(last, RKS_LATE_SEGMENTS); left > 0; left--)
        RKS_TRY(open_segment(all, defs_path, last - left + 1, all->segment_count == 1, err));
    return RKS_OK;
}

static int compare_lanes(const rks_block_head *a, size_t thread, unsigned stream)
{
    if (a->thread != thread) return a->thread < thread ? -1 : 1;
    return (int)a->stream - (int)stream;
}

static int by_lane(const void *left, const void *right)
{
    const block *a = left;
    const block *b = right;
    int order = compare_lanes(&a->head, b->head.thread, b->head.stream);
    if (order) return order;
    if (a->segment != b->segment) return a->segment < b->segment ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void publish(opened *all, const rks_raw_head *head)
{
    rks_raw *raw = &all->raw;
    rks_raw_definitions_show(&all->definitions, raw);
    raw->anchors = all->anchors.items;
    raw->anchor_count = all->anchors.count;
    raw->process = head->process;
    raw->process.end = raw->anchors[raw->anchor_count - 1].monotonic_ns;
    raw->process.clock[sizeof raw->process.clock - 1] = '\0';
    raw->process.host[sizeof raw->process.host - 1] = '\0';
    raw->process.program[sizeof raw->process.program - 1] = '\0';
    if (all->blocks.count) qsort(all->blocks.items, all->blocks.count, sizeof(block), by_lane);
}

static rks_status read_all(opened *all, source *defs, rks_error *err)
{
    rks_raw_head head = {0};
    if (defs->size >= sizeof head)
        RKS_TRY(rks_file_read_at(defs->fd, defs->path, 0, &head, sizeof head, err));
    if (!head.magic[0]) return RKS_OK;
    if (memcmp(head.magic, RKS_RAW_MAGIC, sizeof head.magic) != 0)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: is not part of a raw trace", defs->path);
    if (head.version != RKS_RAW_VERSION)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: has version %u of the raw trace; read it with a later rankscope",
                        defs->path, head.version);
    RKS_TRY(open_segments(all, defs->path, head.last_segment, err));
    /* Opened again, for NFS to show all the definitions that those events need. */
    close(defs->fd);
    defs->fd = -1;
    RKS_TRY(rks_file_open(defs->path, &defs->fd, &defs->size, err));
    RKS_TRY(index_segments(all, err));
    RKS_TRY(read_definitions(all, defs, err));
    if (all->anchors.count == 0 || all->definitions.threads.count == 0)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: is damaged from its start", defs->path);
    publish(all, &head);
    return RKS_OK;
}

rks_status rks_raw_open(const char *defs_path, rks_raw **out, rks_error *err)
{
    *out = NULL;
    source defs = {defs_path, -1};
    opened *all = calloc(1, sizeof *all);
    if (!all) return rks_fail_memory(err);
    rks_status st = rks_raw_definitions_start(&all->definitions)
                        ? rks_file_open(defs_path, &defs.fd, &defs.size, err)
                        : rks_fail_memory(err);
    if (st == RKS_OK) st = read_all(all, &defs, err);
    if (defs.fd >= 0) close(defs.fd);
    if (st == RKS_OK && all->raw.threads)
        *out = &all->raw;
    else
        rks_raw_close(&all->raw);
    return st;
}

void rks_raw_close(rks_raw *raw)
{
    opened *all = (opened *)raw;
    if (!all) return;
    for (uint32_t i = 0; i < all->segment_count; i++)
        close(all->segments[i].fd);
    rks_raw_definitions_release(&all->definitions);
    free(all->anchors.items);
    free(all->blocks.items);
    free(all);
}

static const block *first_from(const opened *all, size_t thread, unsigned stream)
{
    size_t low = 0;
    for (size_t high = all->blocks.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_lanes(&all->blocks.items[middle].head, thread, stream) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return all->blocks.count ? all->blocks.items + low : NULL;
}

rks_status rks_raw_cursor_open(const rks_raw *raw, size_t thread, rks_raw_stream stream,
                               rks_raw_cursor **out, rks_error *err)
{
    const opened *all = (const opened *)raw;
    *out = malloc(sizeof **out);
    if (!*out) return rks_fail_memory(err);
    **out =
        (rks_raw_cursor){all, first_from(all, thread, stream), first_from(all, thread, stream + 1)};
    return RKS_OK;
}

static bool are_defined(const rks_raw *raw, const rks_raw_event *events, size_t count)
{
    bool good = true;
    for (const rks_raw_event *event = events; event < events + count; event++)
        good &= event->path < raw->path_count && event->kind < RKS_RAW_KINDS &&
                event->function < RKS_RAW_FUNCTIONS &&
                (rks_raw_is_of_team(event) || event->object < raw->object_count) &&
                (!rks_raw_has_body(event) || event->body < raw->path_count);
    return good;
}

rks_status rks_raw_next(rks_raw_cursor *cursor, const rks_raw_event **events, size_t *count,
                        rks_error *err)
{
    *count = 0;
    if (cursor->next == cursor->end) return RKS_OK;
    const block *at = cursor->next++;
    const source *file = &cursor->of->segments[at->segment];
    bool sound;
    RKS_TRY(read_block(file, at->offset, &at->head, &cursor->bytes, &sound, err));
    if (!rks_array_reserve(&cursor->events, at->head.count)) return rks_fail_memory(err);
    const uint8_t *body = cursor->bytes.items + sizeof at->head;
    rks_status st = sound ? rks_events_unpack(&cursor->codec, body, body + at->head.size,
                                              cursor->events.items, at->head.count)
                          : RKS_ERR_FORMAT;
    if (st == RKS_ERR_MEMORY) return rks_fail_memory(err);
    if (st != RKS_OK || !are_defined(&cursor->of->raw, cursor->events.items, at->head.count))
        return rks_fail(err, RKS_ERR_FORMAT, "%s: is damaged at byte %llu", file->path,
                        (unsigned long long)at->offset);
    *events = cursor->events.items;
    *count = at->head.count;
    return RKS_OK;
}

void rks_raw_cursor_close(rks_raw_cursor *cursor)
{
    if (!cursor) return;
    rks_codec_release(&cursor->codec);
    free(cursor->bytes.items);
    free(cursor->events.items);
    free(cursor);
}
