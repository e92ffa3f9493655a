/* Moves events from a process's chunks to its raw trace, and gives the chunks back. */
#include "record/drain/traced.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define PUBLISH(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* A thread gets this many chunks at a turn, so that the others, and commits, do not starve. */
enum { CHUNKS_AT_A_TURN = 16, BATCH = 128, SNAPSHOT_ATTEMPTS = 4 };

static bool is_sound(const rks_live_header *header, uint64_t file_size)
{
    static const uint32_t sizes[RKS_LIVE_REGIONS] = {sizeof(rks_live_thread), sizeof(rks_live_path),
                                                     RKS_DEFINITION_UNIT, sizeof(rks_live_chunk)};
    bool sound = memcmp(header->magic, RKS_LIVE_MAGIC, sizeof header->magic) == 0 &&
                 header->size == file_size;
    for (int i = 0; i < RKS_LIVE_REGIONS; i++) {
        const rks_live_region *region = &header->regions[i];
        sound &= region->item_size == sizes[i] && region->offset % 64 == 0 &&
                 region->offset <= file_size &&
                 (uint64_t)region->capacity * sizes[i] <= file_size - region->offset;
    }
    return sound;
}

bool rks_traced_map(rks_traced_process *process, const char *path)
{
    struct stat status;
    rks_live_header *fixed = &process->fixed;
    void *mapping = MAP_FAILED;
    process->fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (process->fd < 0) return false;
    if (pread(process->fd, fixed, sizeof *fixed, 0) == sizeof *fixed &&
        fstat(process->fd, &status) == 0 && is_sound(fixed, (uint64_t)status.st_size))
        mapping = mmap(NULL, fixed->size, PROT_READ | PROT_WRITE, MAP_SHARED, process->fd, 0);
    if (mapping == MAP_FAILED) {
        close(process->fd);
        return false;
    }
    process->live = mapping;
    fixed->process.program[sizeof fixed->process.program - 1] = '\0';
    return true;
}

void rks_traced_release(rks_traced_process *process)
{
    if (process->live) {
        munmap(process->live, process->fixed.size);
        close(process->fd);
    }
    rks_raw_writer_close(process->writer);
    free(process->threads.items);
    free(process->paths.items);
    rks_map_release(&process->definitions);
    free(process->space);
    free(process->walk);
}

bool rks_traced_is_running(const rks_traced_process *process)
{
    return flock(process->fd, LOCK_EX | LOCK_NB) != 0;
}

static uint64_t time_of(const rks_traced_process *process, uint64_t time)
{
    return time ? rks_node_time(process->clock, time + (uint64_t)process->fixed.origin) : 0;
}

/* False if the event is rubbish. */
static inline bool translate(rks_traced_process *process, rks_raw_event *event)
{
    if (event->kind >= RKS_RAW_KINDS || event->function >= RKS_RAW_FUNCTIONS) return false;
    if (!(event->flags & RKS_RAW_DETAIL)) {
        event->start = time_of(process, event->start);
        event->end = time_of(process, event->end);
    }
    if (event->path) event->path = rks_traced_path(process, event->path);
    if (event->object && !rks_raw_is_of_team(event))
        event->object = rks_traced_object(process, event->object);
    if (rks_raw_has_body(event)) event->body = rks_traced_path(process, (uint32_t)event->body);
    return true;
}

static void add_calls(rks_traced_process *process, const rks_followed *thread,
                      const rks_raw_event *events, size_t count, bool only_totals)
{
    rks_raw_event batch[BATCH];
    for (const rks_raw_event *end = events + count; events < end;) {
        size_t held = 0;
        for (; held < BATCH && events < end; events++) {
            batch[held] = *events;
            held += (!only_totals || events->flags) && translate(process, &batch[held]);
        }
        rks_raw_add_events(process->writer, thread->index, RKS_RAW_CALLS, batch, held);
    }
}

/* A chunk without progress holds the gap's totals. */
static void add_gap(rks_traced_process *process, const rks_followed *thread,
                    const rks_live_chunk *chunk)
{
    if (!chunk || !chunk->gap_start) return;
    rks_raw_event gap = {
        {chunk->gap_start}, {RKS_MAX(chunk->gap_end, chunk->gap_start)}, .kind = RKS_RAW_GAP};
    add_calls(process, thread, &gap, 1, false);
    if (!chunk->progress) add_calls(process, thread, chunk->events, RKS_CHUNK_EVENTS, true);
    process->had_gap = true;
}

static rks_live_chunk *chunk_at(const rks_traced_process *process, uint32_t number)
{
    return rks_traced_item(process, RKS_REGION_CHUNKS, number, 1);
}

static void give_back(rks_traced_process *process, uint32_t number)
{
    rks_live_chunk *chunk = chunk_at(process, number);
    uint64_t *stack = &process->live->free_chunks;
    if (!chunk) return;
    uint64_t top = LOAD(stack);
    do
        PUBLISH(&chunk->next, (uint32_t)top);
    while (!__atomic_compare_exchange_n(stack, &top, ((top >> 32) + 1) << 32 | number, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    __atomic_fetch_sub(&process->live->chunks_in_use, 1, __ATOMIC_RELEASE);
}

void rks_traced_add_blocked(rks_traced_process *process, rks_followed *thread)
{
    if (!thread->blocked.ns) return;
    rks_raw_add_events(process->writer, thread->index, RKS_RAW_SAMPLES, &thread->blocked, 1);
    thread->blocked.ns = 0;
}

/* True if chunks are left. */
static bool take_calls(rks_traced_process *process, rks_followed *thread)
{
    for (int turn = 0; turn < CHUNKS_AT_A_TURN; turn++) {
        const rks_live_chunk *chunk = chunk_at(process, thread->chunk);
        if (!chunk) return false;
        uint32_t next = LOAD(&chunk->next);
        uint32_t final = LOAD(&chunk->progress) & 0xffff;
        if (final > thread->taken && final <= RKS_CHUNK_EVENTS) {
            rks_traced_add_blocked(process, thread);
            add_calls(process, thread, chunk->events + thread->taken, final - thread->taken, false);
            thread->taken = final;
        }
        if (!next) return false;
        add_gap(process, thread, chunk);
        give_back(process, thread->chunk);
        thread->chunk = next;
        thread->taken = 0;
    }
    return true;
}

static void take_samples(rks_traced_process *process, rks_followed *thread, rks_live_thread *live)
{
    uint32_t written = LOAD(&live->samples_written);
    for (uint32_t at = live->samples_read; written - at - 1 < RKS_THREAD_SAMPLES; at++) {
        rks_live_sample sample = live->samples[at % RKS_THREAD_SAMPLES];
        rks_traced_add_blocked(process, thread);
        thread->last_sample = RKS_MAX(thread->last_sample, time_of(process, sample.time));
        rks_raw_event event = {{thread->last_sample},
                               {thread->last_sample},
                               .ns = (uint64_t)sample.periods * RKS_SAMPLE_PERIOD_NS,
                               .path = rks_traced_path(process, sample.path),
                               .kind = RKS_RAW_SAMPLE};
        rks_raw_add_events(process->writer, thread->index, RKS_RAW_SAMPLES, &event, 1);
    }
    PUBLISH(&live->samples_read, written);
}

static void add_unended_gap(rks_traced_process *process, const rks_followed *thread,
                            const rks_live_thread *live)
{
    add_gap(process, thread, chunk_at(process, live->gap_chunk ? live->gap_chunk : thread->chunk));
}

static bool take_thread(rks_traced_process *process, rks_followed *thread, rks_live_thread *live)
{
    uint32_t use = LOAD(&live->use);
    if (use != RKS_THREAD_RUNNING && use != RKS_THREAD_ENDED) return false;
    if (!thread->is_known)
        *thread = (rks_followed){
            true, rks_raw_add_thread(process->writer, live->tid, time_of(process, live->start)),
            live->first_chunk};
    take_samples(process, thread, live);
    if (take_calls(process, thread)) return true;
    if (use == RKS_THREAD_RUNNING) return false;
    add_unended_gap(process, thread, live);
    rks_traced_add_blocked(process, thread);
    rks_raw_end_thread(process->writer, thread->index,
                       RKS_MAX(time_of(process, live->end), thread->last_sample));
    give_back(process, thread->chunk);
    give_back(process, live->gap_chunk);
    thread->is_known = false;
    PUBLISH(&live->use, RKS_THREAD_FREE);
    return false;
}

bool rks_traced_take(rks_traced_process *process)
{
    bool behind = false;
    rks_live_thread *live;
    for (uint32_t i = 0; (live = rks_traced_item(process, RKS_REGION_THREADS, i + 1, 1)); i++) {
        if (i == process->threads.count && !rks_array_push(&process->threads, (rks_followed){0})) {
            process->out_of_memory = true;
            break;
        }
        behind |= take_thread(process, &process->threads.items[i], live);
    }
    return behind;
}

/* The thread may be going on. Its events are those of one open call if it made no progress while we
 * copied them; a thread that always does is not stuck. */
static size_t copy_open(rks_traced_process *process, rks_followed *thread, rks_raw_event *events)
{
    for (int attempt = 0; attempt < SNAPSHOT_ATTEMPTS; attempt++) {
        take_calls(process, thread);
        rks_live_chunk *chunk = chunk_at(process, thread->chunk);
        uint32_t progress = chunk ? LOAD(&chunk->progress) : 0;
        uint32_t count = (progress >> 16) - thread->taken;
        if (!chunk || count > BATCH || progress >> 16 > RKS_CHUNK_EVENTS) continue;
        memcpy(events, chunk->events + thread->taken, count * sizeof *events);
        /* A load alone could be made before the copy. */
        if (__atomic_fetch_add(&chunk->progress, 0, __ATOMIC_ACQ_REL) == progress &&
            (progress & 0xffff) == thread->taken)
            return count;
    }
    return 0;
}

void rks_traced_add_open(rks_traced_process *process, bool is_last)
{
    for (uint32_t i = 0; i < process->threads.count; i++) {
        rks_followed *thread = &process->threads.items[i];
        const rks_live_thread *live = rks_traced_item(process, RKS_REGION_THREADS, i + 1, 1);
        if (!thread->is_known || !live) continue;
        rks_raw_event events[BATCH];
        size_t count = copy_open(process, thread, events);
        rks_traced_add_blocked(process, thread);
        if (is_last) add_unended_gap(process, thread, live);
        /* A call that has returned, but is not final yet, may lack its details. */
        bool sound =
            count > 0 && events[0].start && (!events[0].end || events[0].kind == RKS_RAW_POLLS);
        for (size_t e = 0; e < count; e++)
            sound = sound && translate(process, &events[e]);
        if (sound) rks_raw_add_open(process->writer, thread->index, events, count);
    }
}
