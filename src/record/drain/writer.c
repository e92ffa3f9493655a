/* Each commit opens and closes the files, because only then does NFS show them to other nodes. */
#include "record/drain/writer.h"

#include "base/file.h"
#include "base/map.h"
#include "base/varint.h"
#include "record/drain/blocks.h"
#include "record/totals.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COMMIT_BYTES = 1 << 20, TOTALS_PLACES = 1 << 17 };

typedef struct lane {
    RKS_ARRAY(rks_raw_event) waiting;
    uint64_t summed_start; /* the span of what is in the totals */
    uint64_t summed_end;
} lane;

typedef struct thread_state {
    rks_raw_thread thread;
    lane lanes[RKS_RAW_STREAMS];
} thread_state;

struct rks_raw_writer {
    rks_error failure;
    rks_arena arena;
    const char *stem;
    const char *defs_path;
    uint64_t limit;
    rks_codec codec;

    rks_names paths;
    rks_names modules;
    rks_names files;
    RKS_ARRAY(uint32_t) file_numbers;
    uint32_t object_count;
    RKS_ARRAY(thread_state) threads;

    rks_bytes definitions; /* since the last commit, as are the blocks */
    rks_bytes blocks;
    rks_raw_head head; /* as it is on disk */
    uint64_t defs_size;
    uint32_t segment;
    uint64_t segment_size;
    uint64_t segment_totals_size;
    rks_totals totals; /* of all segments but the first */
};

static bool check(rks_raw_writer *writer, bool had_memory)
{
    if (!had_memory && writer->failure.status == RKS_OK) (void)rks_fail_memory(&writer->failure);
    return writer->failure.status == RKS_OK;
}

rks_status rks_raw_writer_open(const char *stem, uint64_t limit, rks_raw_writer **out,
                               rks_error *err)
{
    rks_raw_writer *writer = *out = calloc(1, sizeof *writer);
    if (!writer) return rks_fail_memory(err);
    writer->limit = limit;
    writer->defs_size = sizeof writer->head;
    writer->stem = rks_arena_printf(&writer->arena, "%s", stem);
    writer->defs_path = rks_arena_printf(&writer->arena, "%s" RKS_RAW_DEFINITIONS_SUFFIX, stem);
    if (writer->stem && writer->defs_path) return RKS_OK;
    rks_raw_writer_close(writer);
    *out = NULL;
    return rks_fail_memory(err);
}

void rks_raw_writer_close(rks_raw_writer *writer)
{
    if (!writer) return;
    for (size_t i = 0; i < writer->threads.count; i++)
        for (int stream = 0; stream < RKS_RAW_STREAMS; stream++)
            free(writer->threads.items[i].lanes[stream].waiting.items);
    free(writer->threads.items);
    free(writer->file_numbers.items);
    free(writer->definitions.items);
    free(writer->blocks.items);
    free(writer->totals.places);
    rks_names_release(&writer->paths);
    rks_names_release(&writer->modules);
    rks_names_release(&writer->files);
    rks_codec_release(&writer->codec);
    rks_arena_release(&writer->arena);
    free(writer);
}

const char *rks_raw_writer_defs_path(const rks_raw_writer *writer)
{
    return writer->defs_path;
}

void rks_raw_writer_set_limit(rks_raw_writer *writer, uint64_t limit)
{
    writer->limit = limit;
}

static void put_number(rks_raw_writer *writer, uint64_t value)
{
    rks_bytes *out = &writer->definitions;
    if (check(writer, rks_array_reserve(out, RKS_VARINT_MAX)))
        out->count = (size_t)(rks_varint_put(out->items + out->count, value) - out->items);
}

static void put_text(rks_raw_writer *writer, const char *text)
{
    size_t length = strlen(text);
    put_number(writer, length);
    if (!check(writer, rks_array_reserve(&writer->definitions, length))) return;
    memcpy(writer->definitions.items + writer->definitions.count, text, length);
    writer->definitions.count += length;
}

/* The number of the text, from 1, or 0 after a failure. */
static uint32_t number_in(rks_raw_writer *writer, rks_names *names, const char *text, bool *is_new)
{
    size_t before = names->texts.count;
    uint32_t index = text ? rks_names_add(names, text, strlen(text)) : RKS_NONE;
    *is_new = names->texts.count > before;
    return check(writer, index != RKS_NONE) ? index + 1 : 0;
}

uint32_t rks_raw_add_path(rks_raw_writer *writer, rks_raw_path path)
{
    char key[48];
    bool is_new;
    (void)snprintf(key, sizeof key, "%x %x %llx", path.parent, path.module,
                   (unsigned long long)path.address);
    uint32_t number = number_in(writer, &writer->paths, key, &is_new);
    if (!is_new) return number;
    put_number(writer, RKS_DEFINES_PATH);
    put_number(writer, number - path.parent);
    put_number(writer, path.module);
    put_number(writer, path.address);
    return number;
}

uint32_t rks_raw_add_module(rks_raw_writer *writer, const rks_raw_module *module)
{
    char *key = NULL;
    bool is_new;
    if (asprintf(&key, "%d %zu %s%s", module->kind, strlen(module->file), module->file,
                 module->name) < 0)
        key = NULL;
    uint32_t number = number_in(writer, &writer->modules, key, &is_new);
    free(key);
    if (!is_new) return number;
    put_number(writer, RKS_DEFINES_MODULE);
    put_number(writer, module->kind);
    put_text(writer, module->file);
    put_text(writer, module->name);
    return number;
}

uint32_t rks_raw_add_object(rks_raw_writer *writer, const rks_raw_object *object)
{
    if (object->kind == RKS_RAW_FILE) {
        bool is_new;
        uint32_t file = number_in(writer, &writer->files, object->name, &is_new);
        if (!is_new) return file ? writer->file_numbers.items[file - 1] : 0;
        check(writer, rks_array_push(&writer->file_numbers, writer->object_count + 1));
    }
    put_number(writer, RKS_DEFINES_OBJECT);
    put_number(writer, object->kind);
    put_number(writer, object->parent);
    put_number(writer, object->key);
    put_text(writer, object->name);
    put_number(writer, object->local_runs);
    put_number(writer, object->remote_runs);
    for (size_t i = 0; i < (size_t)object->local_runs + object->remote_runs; i++) {
        put_number(writer, rks_zigzag((uint64_t)object->runs[i].first));
        put_number(writer, rks_zigzag((uint64_t)object->runs[i].step));
        put_number(writer, (uint32_t)object->runs[i].count);
    }
    return ++writer->object_count;
}

static void define_thread(rks_raw_writer *writer, uint32_t index)
{
    const rks_raw_thread *thread = &writer->threads.items[index].thread;
    put_number(writer, RKS_DEFINES_THREAD);
    put_number(writer, index);
    put_number(writer, (uint32_t)thread->tid);
    /* Rounded as the times of events are, so that these lie between the two. */
    put_number(writer, thread->start >> RKS_TIME_UNIT_BITS << RKS_TIME_UNIT_BITS);
    put_number(writer, thread->end);
}

uint32_t rks_raw_add_thread(rks_raw_writer *writer, int32_t tid, uint64_t start)
{
    uint32_t index = (uint32_t)writer->threads.count;
    if (check(writer, rks_array_push(&writer->threads, (thread_state){{tid, .start = start}})))
        define_thread(writer, index);
    return index;
}

static void add_block(rks_raw_writer *writer, rks_block_head head, const rks_raw_event *events)
{
    size_t begin = writer->blocks.count;
    if (head.count > 0 &&
        check(writer, rks_block_begin(&writer->blocks, head) &&
                          rks_events_pack(&writer->codec, events, head.count, &writer->blocks)))
        rks_block_end(&writer->blocks, begin);
}

static void sum_up(rks_raw_writer *writer, lane *of, uint32_t owner)
{
    if (!writer->totals.places)
        writer->totals = (rks_totals){calloc(TOTALS_PLACES, sizeof(rks_raw_event)), TOTALS_PLACES};
    if (!check(writer, writer->totals.places)) return;
    for (size_t i = 0; i < of->waiting.count; i++) {
        const rks_raw_event *event = &of->waiting.items[i];
        rks_totals_add(&writer->totals, event, owner);
        if (event->flags & RKS_RAW_DETAIL) continue;
        if (!of->summed_start) of->summed_start = event->start;
        of->summed_end = event->end;
    }
}

static void pack_waiting(rks_raw_writer *writer, uint32_t thread, rks_raw_stream stream)
{
    lane *of = &writer->threads.items[thread].lanes[stream];
    if (writer->segment > 0) sum_up(writer, of, thread * RKS_RAW_STREAMS + stream);
    add_block(writer,
              (rks_block_head){RKS_BLOCK_FINAL, stream, thread, (uint32_t)of->waiting.count},
              of->waiting.items);
    of->waiting.count = 0;
}

void rks_raw_end_thread(rks_raw_writer *writer, uint32_t thread, uint64_t end)
{
    if (!check(writer, true)) return;
    thread_state *state = &writer->threads.items[thread];
    state->thread.end = end;
    define_thread(writer, thread);
    for (int stream = 0; stream < RKS_RAW_STREAMS; stream++) {
        pack_waiting(writer, thread, stream);
        free(state->lanes[stream].waiting.items);
        memset(&state->lanes[stream].waiting, 0, sizeof state->lanes[stream].waiting);
    }
}

void rks_raw_add_events(rks_raw_writer *writer, uint32_t thread, rks_raw_stream stream,
                        const rks_raw_event *events, size_t count)
{
    while (count > 0 && check(writer, true)) {
        lane *of = &writer->threads.items[thread].lanes[stream];
        size_t part = RKS_MIN(count, RKS_BLOCK_EVENTS - of->waiting.count);
        if (!check(writer, rks_array_reserve(&of->waiting, part))) return;
        memcpy(of->waiting.items + of->waiting.count, events, part * sizeof *events);
        of->waiting.count += part;
        if (of->waiting.count == RKS_BLOCK_EVENTS) pack_waiting(writer, thread, stream);
        events += part;
        count -= part;
    }
}

void rks_raw_add_open(rks_raw_writer *writer, uint32_t thread, const rks_raw_event *events,
                      size_t count)
{
    if (!check(writer, true)) return;
    pack_waiting(writer, thread, RKS_RAW_CALLS);
    add_block(writer, (rks_block_head){RKS_BLOCK_OPEN, RKS_RAW_CALLS, thread, (uint32_t)count},
              events);
}

static uint64_t segment_limit(const rks_raw_writer *writer)
{
    return writer->limit / 2 / (writer->segment == 0 ? 1 : RKS_LATE_SEGMENTS);
}

bool rks_raw_wants_commit(const rks_raw_writer *writer)
{
    uint64_t size = writer->blocks.count + writer->segment_size - writer->segment_totals_size;
    return writer->blocks.count >= COMMIT_BYTES || size >= segment_limit(writer);
}

bool rks_raw_has_dropped(const rks_raw_writer *writer)
{
    return writer->head.last_segment > RKS_LATE_SEGMENTS;
}

static int by_owner(const void *left, const void *right)
{
    const rks_raw_event *a = left;
    const rks_raw_event *b = right;
    if (a->request != b->request) return a->request < b->request ? -1 : 1;
    return (a->flags & RKS_RAW_TOTAL) - (b->flags & RKS_RAW_TOTAL);
}

static void add_totals(rks_raw_writer *writer)
{
    RKS_ARRAY(rks_raw_event) all = {0};
    for (uint32_t owner = 0; owner < writer->threads.count * RKS_RAW_STREAMS; owner++) {
        const lane *of =
            &writer->threads.items[owner / RKS_RAW_STREAMS].lanes[owner % RKS_RAW_STREAMS];
        rks_raw_event gap = {
            {of->summed_start}, {of->summed_end}, .request = owner, .kind = RKS_RAW_GAP};
        if (of->summed_start) check(writer, rks_array_push(&all, gap));
    }
    for (size_t i = 0; i < writer->totals.capacity && writer->totals.places; i++)
        if (writer->totals.places[i].flags)
            check(writer, rks_array_push(&all, writer->totals.places[i]));
    if (all.count) qsort(all.items, all.count, sizeof *all.items, by_owner);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        uint32_t owner = all.items[first].request;
        while (end < all.count && end - first < RKS_BLOCK_EVENTS && all.items[end].request == owner)
            all.items[end++].request = 0;
        add_block(writer,
                  (rks_block_head){RKS_BLOCK_TOTALS, owner % RKS_RAW_STREAMS,
                                   owner / RKS_RAW_STREAMS, (uint32_t)(end - first)},
                  all.items + first);
    }
    free(all.items);
}

static rks_status write_at(const char *path, uint64_t offset, const void *bytes, size_t size,
                           rks_error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) return rks_fail_errno(err, "%s: cannot write", path);
    rks_status st = rks_file_write_at(fd, path, offset, bytes, size, err);
    if (close(fd) != 0 && st == RKS_OK) st = rks_fail_errno(err, "%s: cannot write", path);
    return st;
}

static rks_status store_definitions(rks_raw_writer *writer, rks_error *err)
{
    rks_bytes block = {0};
    if (writer->definitions.count == 0) return RKS_OK;
    rks_status st = RKS_OK;
    if (rks_block_begin(&block, (rks_block_head){.type = RKS_BLOCK_DEFINITIONS}) &&
        rks_section_pack(&writer->codec, &writer->definitions, &block)) {
        rks_block_end(&block, 0);
        st = write_at(writer->defs_path, writer->defs_size, block.items, block.count, err);
    } else {
        st = rks_fail_memory(err);
    }
    writer->defs_size += block.count;
    writer->definitions.count = 0;
    free(block.items);
    return st;
}

static rks_status store_head(rks_raw_writer *writer, const rks_raw_process *process,
                             uint32_t last_segment, rks_error *err)
{
    rks_raw_head head = {
        .version = RKS_RAW_VERSION, .last_segment = last_segment, .process = *process};
    memcpy(head.magic, RKS_RAW_MAGIC, sizeof head.magic);
    head.process.start = process->start >> RKS_TIME_UNIT_BITS << RKS_TIME_UNIT_BITS;
    head.process.end = 0;
    if (memcmp(&head, &writer->head, sizeof head) == 0) return RKS_OK;
    writer->head = head;
    return write_at(writer->defs_path, 0, &head, sizeof head, err);
}

rks_status rks_raw_note_status(const char *defs_path, int wait_status, rks_error *err)
{
    int fd;
    uint64_t size;
    rks_raw_head head;
    RKS_TRY(rks_file_open(defs_path, &fd, &size, err));
    rks_status st = rks_file_read_at(fd, defs_path, 0, &head, sizeof head, err);
    close(fd);
    RKS_TRY(st);
    head.process.notes |= RKS_RAW_HAS_STATUS;
    head.process.wait_status = wait_status;
    return write_at(defs_path, 0, &head, sizeof head, err);
}

/* In this order, a reader that goes by the head finds all that it and the events refer to. */
static rks_status store(rks_raw_writer *writer, const rks_raw_process *process, rks_error *err)
{
    char path[PATH_MAX + 16];
    RKS_TRY(store_definitions(writer, err));
    (void)snprintf(path, sizeof path, "%s.%u", writer->stem, writer->segment);
    RKS_TRY(write_at(path, writer->segment_size, writer->blocks.items, writer->blocks.count, err));
    RKS_TRY(store_head(writer, process, writer->segment, err));
    if (writer->segment_size == 0 && writer->segment > RKS_LATE_SEGMENTS) {
        (void)snprintf(path, sizeof path, "%s.%u", writer->stem,
                       writer->segment - RKS_LATE_SEGMENTS);
        unlink(path);
    }
    writer->segment_size += writer->blocks.count;
    writer->blocks.count = 0;
    return RKS_OK;
}

static void add_state(rks_raw_writer *writer, rks_raw_anchor anchor)
{
    rks_bytes *out = &writer->blocks;
    size_t begin = out->count;
    if (!check(writer, rks_block_begin(out, (rks_block_head){.type = RKS_BLOCK_STATE}) &&
                           rks_array_reserve(out, sizeof anchor)))
        return;
    memcpy(out->items + out->count, &anchor, sizeof anchor);
    out->count += sizeof anchor;
    rks_block_end(out, begin);
}

rks_status rks_raw_commit(rks_raw_writer *writer, const rks_raw_process *process,
                          rks_raw_anchor anchor, rks_error *err)
{
    for (uint32_t thread = 0; thread < writer->threads.count && check(writer, true); thread++)
        for (int stream = 0; stream < RKS_RAW_STREAMS; stream++)
            pack_waiting(writer, thread, stream);
    add_state(writer, anchor);
    RKS_TRY(rks_error_pass(&writer->failure, err));
    if (store(writer, process, &writer->failure) != RKS_OK) {
        rks_raw_process ended = *process;
        ended.fate = RKS_RAW_DISK_FULL;
        if (writer->head.version) store_head(writer, &ended, writer->head.last_segment, NULL);
    } else if (writer->segment_size - writer->segment_totals_size >= segment_limit(writer)) {
        writer->segment++;
        writer->segment_size = 0;
        add_totals(writer);
        writer->segment_totals_size = writer->blocks.count;
    }
    return rks_error_pass(&writer->failure, err);
}
