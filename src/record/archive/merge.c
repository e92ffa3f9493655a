/* The main thread of rank r is location r, and the other threads follow those. The events keep the
 * numbers and clock of their process, which OTF2's mapping tables and clock offsets translate. */
#include "record/archive/merge.h"

#include "base/text.h"
#include "formats/otf2/writer.h"
#include "record/archive/clocks.h"
#include "record/archive/condition.h"
#include "record/archive/translate.h"
#include "record/archive/wait_graph.h"
#include "trace/last_state.h"
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

typedef struct merger {
    rks_context *ctx;
    const rks_placement *placement;
    rks_otf2_writer *writer;
    rks_interned table;
    rks_translation translation;
    rks_wait_graph graph;
    bool is_unfinished;

    rks_names clock_names;
    RKS_ARRAY(const rks_part_head *) clocks; /* a process of each; the first is the reference */
    uint64_t origin;
    uint64_t end;

    uint32_t next_location;
    RKS_ARRAY(uint32_t) locations; /* of the current part's threads */
    RKS_ARRAY(rks_part_total) totals;
} merger;

static bool check(merger *m, bool allocated)
{
    if (!allocated) m->table.defs->out_of_memory = true;
    return allocated;
}

static int64_t offset_at(const merger *m, const rks_part_head *head, uint64_t time)
{
    const char *name = head->process.clock;
    uint32_t clock = rks_names_find(&m->clock_names, name, strlen(name));
    return rks_clock_offset(m->clocks.items[0], m->clocks.items[clock], time);
}

static uint64_t common_time(const merger *m, const rks_part_head *head, uint64_t time)
{
    return rks_time_shifted(time, offset_at(m, head, time));
}

static void find_clocks(merger *m)
{
    m->origin = UINT64_MAX;
    for (size_t at = 0; at < m->placement->seats.count; at++) {
        const rks_process_part *part = m->placement->seats.items[at].part;
        if (!part) continue;
        const rks_part_head *head = &part->head;
        uint32_t clock =
            rks_names_add(&m->clock_names, head->process.clock, strlen(head->process.clock));
        if (!check(m, clock < m->clocks.count ||
                          (clock != RKS_NONE && rks_array_push(&m->clocks, head))))
            return;
        m->origin = RKS_MIN(m->origin, common_time(m, head, head->process.start));
    }
    m->end = m->origin;
}

static uint32_t other_threads(const rks_seat *seat)
{
    return seat->part && seat->part->head.kept_threads ? seat->part->head.kept_threads - 1 : 0;
}

static void define_system(merger *m)
{
    rks_defs *defs = m->table.defs;
    const rks_seat *seats = m->placement->seats.items;
    uint32_t count = (uint32_t)m->placement->seats.count;
    uint32_t machine = rks_define_node(defs, "machine", "machine", RKS_NONE);
    char name[sizeof seats->part->head.process.program + 32];
    for (uint32_t at = 0; at < count; at++) {
        const rks_raw_process *process = seats[at].part ? &seats[at].part->head.process : NULL;
        uint32_t host = rks_define_string(defs, process ? process->host : "unknown");
        uint32_t node =
            RKS_INTERN(&m->table, SYSTEM_TREE_NODE, host, rks_define_string(defs, "node"), machine);
        if (m->placement->has_mpi || !process)
            snprintf(name, sizeof name, "MPI Rank %u", at);
        else
            snprintf(name, sizeof name, "%s %d", basename(process->program), process->pid);
        rks_define_process(defs, name, node);
        rks_define_location(defs, "Master thread", OTF2_LOCATION_TYPE_CPU_THREAD, at, 0);
    }
    m->next_location = count;
    for (uint32_t at = 0; at < count; at++) {
        for (uint32_t other = 1; other <= other_threads(&seats[at]); other++) {
            snprintf(name, sizeof name, "Thread %u", other);
            rks_define_location(defs, name, OTF2_LOCATION_TYPE_CPU_THREAD, at, 0);
        }
    }
}

static void define_paradigm(merger *m, OTF2_Paradigm paradigm, const char *name,
                            OTF2_ParadigmClass type, uint32_t count)
{
    RKS_INTERN(&m->table, PARADIGM, paradigm, rks_define_string(m->table.defs, name), type);
    m->locations.count = 0;
    for (uint32_t at = 0; at < count; at++)
        if (!check(m, rks_array_push(&m->locations, at))) return;
    rks_intern_group(&m->table, OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm, m->locations.items,
                     count);
}

static void put_property(merger *m, rks_def_kind kind, uint32_t owner, const char *name,
                         rks_type type, uint64_t value)
{
    rks_define(m->table.defs, kind,
               (const uint64_t[]){owner, rks_define_string(m->table.defs, name), type, value});
}

/* Time that no sample accounts for was spent in the queue, as far as the kernel counted any. */
static void define_core_use(merger *m, const rks_part *part)
{
    const rks_def_kind kind = RKS_DEF_LOCATION_PROPERTY;
    const rks_raw_process *process = &part->head.process;
    const uint32_t *locations = m->locations.items;
    if (!process->queued_ns) return;
    put_property(m, kind, locations[0], RKS_PROPERTY_QUEUED, RKS_TYPE_UINT64, process->queued_ns);
    put_property(m, kind, locations[0], RKS_PROPERTY_CORES, RKS_TYPE_UINT64, process->cores);
    double unseen = 0;
    for (size_t at = 0; at < part->threads.count; at++)
        if (locations[at] != RKS_NONE) unseen += (double)part->threads.items[at].unseen_ns;
    double share = unseen > (double)process->queued_ns ? (double)process->queued_ns / unseen : 1;
    for (size_t at = 0; at < part->threads.count; at++)
        if (locations[at] != RKS_NONE)
            put_property(m, kind, locations[at], RKS_PROPERTY_QUEUED_IN_WORK, RKS_TYPE_UINT64,
                         (uint64_t)(share * (double)part->threads.items[at].unseen_ns));
}

static void define_ending(merger *m, const rks_raw_process *process, uint32_t location)
{
    const rks_def_kind kind = RKS_DEF_LOCATION_PROPERTY;
    int status = process->wait_status;
    if (!(process->notes & RKS_RAW_HAS_STATUS)) return;
    if (WIFSIGNALED(status))
        put_property(m, kind, location, RKS_PROPERTY_SIGNAL, RKS_TYPE_UINT64,
                     (uint64_t)WTERMSIG(status));
    else
        put_property(m, kind, location, RKS_PROPERTY_EXIT_STATUS, RKS_TYPE_UINT64,
                     (uint64_t)WEXITSTATUS(status));
}

static void define_last_state(merger *m, const rks_part *part, uint32_t seat, uint32_t number)
{
    const rks_part_thread *thread = &part->threads.items[number];
    if (thread->state == RKS_LAST_UNKNOWN) return;
    uint32_t location = m->locations.items[number];
    uint64_t end = part->head.process.end;
    uint64_t seen = common_time(m, &part->head, end);
    const rks_def_kind kind = RKS_DEF_LOCATION_PROPERTY;
    put_property(m, kind, location, RKS_PROPERTY_STATE, RKS_TYPE_UINT64, thread->state);
    put_property(m, kind, location, RKS_PROPERTY_SEEN, RKS_TYPE_UINT64,
                 seen - RKS_MIN(seen, m->origin));
    if (thread->state == RKS_LAST_ENDED) return;
    define_ending(m, &part->head.process, location);
    if (thread->has_aborted)
        put_property(m, kind, location, RKS_PROPERTY_ABORTED, RKS_TYPE_UINT64, 1);
    put_property(m, kind, location, RKS_PROPERTY_LASTED, RKS_TYPE_UINT64,
                 end - RKS_MIN(end, thread->since));
    put_property(m, kind, location, RKS_PROPERTY_LONGEST, RKS_TYPE_UINT64, thread->longest);
    uint32_t context = rks_translated(&m->translation, RKS_TYPE_CALLING_CONTEXT, thread->context);
    if (context != RKS_NONE)
        put_property(m, kind, location, RKS_PROPERTY_PATH, RKS_TYPE_CALLING_CONTEXT, context);
    if (thread->state == RKS_LAST_WORKING) return;
    rks_wait_graph_add_thread(&m->graph, seat, location, thread->waits_for_any);
    for (size_t at = 0; at < part->waits.count; at++) {
        rks_part_wait wait = part->waits.items[at];
        wait.comm = rks_translated(&m->translation, RKS_TYPE_COMM, wait.comm);
        if (wait.thread == number && wait.comm != RKS_NONE)
            rks_wait_graph_add_wait(&m->graph, wait);
    }
}

static void add_totals(merger *m, const rks_part *part)
{
    for (size_t at = 0; at < part->totals.count; at++) {
        const rks_part_total *own = &part->totals.items[at];
        uint32_t context = rks_translated(&m->translation, RKS_TYPE_CALLING_CONTEXT, own->context);
        if (context == RKS_NONE) continue;
        while (m->totals.count <= context)
            if (!check(m, rks_array_push(&m->totals, (rks_part_total){0}))) return;
        m->totals.items[context].calls += own->calls;
        m->totals.items[context].ns += own->ns;
        m->totals.items[context].bytes += own->bytes;
    }
}

static void define_totals(merger *m)
{
    const rks_def_kind kind = RKS_DEF_CALLING_CONTEXT_PROPERTY;
    for (uint32_t context = 0; context < m->totals.count; context++) {
        const rks_part_total *sum = &m->totals.items[context];
        if (sum->calls == 0 && sum->ns == 0) continue;
        put_property(m, kind, context, RKS_PROPERTY_DROPPED_CALLS, RKS_TYPE_UINT64, sum->calls);
        put_property(m, kind, context, RKS_PROPERTY_DROPPED_TICKS, RKS_TYPE_UINT64, sum->ns);
        put_property(m, kind, context, RKS_PROPERTY_DROPPED_BYTES, RKS_TYPE_UINT64, sum->bytes);
    }
}

static rks_otf2_local_definitions local_definitions(const merger *m, const rks_part_head *head)
{
    rks_otf2_local_definitions local = {0};
    /* OTF2 numbers its mapping types in the order of its reference types. */
    for (unsigned type = 0; type < OTF2_MAPPING_MAX; type++) {
        if (type == OTF2_MAPPING_REGION || type == OTF2_MAPPING_SOURCE_CODE_LOCATION) continue;
        local.ids[type] = m->translation.indices[RKS_TYPE_STRING + type].items;
        local.id_counts[type] = (uint32_t)m->translation.indices[RKS_TYPE_STRING + type].count;
    }
    const uint64_t times[] = {head->process.start, head->process.end};
    for (size_t at = 0; at < RKS_COUNT(times) && times[0] < times[1]; at++) {
        local.offsets[at] =
            (struct rks_otf2_clock_offset){times[at], offset_at(m, head, times[at])};
        local.has_offsets |= local.offsets[at].offset != 0;
    }
    return local;
}

static rks_status adopt_thread(merger *m, const char *folder, const rks_part *part, uint32_t number,
                               rks_error *err)
{
    const rks_part_thread *thread = &part->threads.items[number];
    uint32_t location = m->locations.items[number];
    const rks_def *record = rks_defs_record(m->table.defs, RKS_TYPE_LOCATION, location);
    ((struct rks_def_Location *)record->fields)->numberOfEvents = thread->events;
    m->end = RKS_MAX(m->end, common_time(m, &part->head, thread->last));
    rks_otf2_local_definitions local = local_definitions(m, &part->head);
    char *path = rks_format(RKS_PART_EVENTS, folder, number);
    rks_status status = path ? rks_otf2_adopt_location(m->writer, location, path, &local, err)
                             : rks_fail_memory(err);
    free(path);
    return status;
}

static rks_status add_part(merger *m, uint32_t index, const rks_part *part, rks_error *err)
{
    const rks_seat *seat = &m->placement->seats.items[index];
    uint32_t limit = m->next_location + other_threads(seat);
    m->locations.count = 0;
    for (size_t at = 0; at < part->threads.count; at++) {
        bool is_kept = part->threads.items[at].events > 0;
        uint32_t location = is_kept && at == 0 ? index : RKS_NONE;
        if (is_kept && at > 0 && m->next_location < limit) location = m->next_location++;
        if (!rks_array_push(&m->locations, location)) return rks_fail_memory(err);
    }
    if (m->locations.count == 0 || m->locations.items[0] == RKS_NONE || m->next_location != limit)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: is damaged", seat->part->folder);
    rks_translate(&m->translation, part, seat, m->locations.items);
    add_totals(m, part);
    define_core_use(m, part);
    if (m->is_unfinished) rks_wait_graph_add_channels(&m->graph, part);
    for (uint32_t at = 0; at < part->threads.count; at++) {
        if (m->table.defs->out_of_memory) return rks_fail_memory(err);
        if (m->locations.items[at] == RKS_NONE) continue;
        RKS_TRY(adopt_thread(m, seat->part->folder, part, at, err));
        if (m->is_unfinished) define_last_state(m, part, index, at);
    }
    return RKS_OK;
}

static rks_status add_seat(merger *m, uint32_t index, rks_error *err)
{
    const rks_process_part *source = m->placement->seats.items[index].part;
    if (!source) return rks_otf2_end_location(m->writer, index, err);
    RKS_TRY(rks_check_cancel(m->ctx, err));
    rks_part part = {0};
    rks_status status = rks_part_load(source->folder, &part, err);
    part.head = source->head;
    if (status == RKS_OK) status = add_part(m, index, &part, err);
    rks_part_release(&part);
    return status;
}

static rks_status write_definitions(merger *m, rks_error *err)
{
    const rks_defs *defs = m->table.defs;
    uint64_t clock[] = {RKS_PART_TICKS_PER_SECOND, m->origin, m->end - m->origin,
                        rks_clock_wall_time(m->clocks.items[0], m->origin)};
    RKS_TRY(rks_otf2_write_definition(
        m->writer, &(rks_def){.kind = RKS_DEF_CLOCK_PROPERTIES, .fields = clock}, err));
    for (size_t at = 0; at < defs->records.count; at++)
        RKS_TRY(rks_otf2_write_definition(m->writer, &defs->records.items[at], err));
    for (size_t at = 0; at < defs->properties.count; at++)
        RKS_TRY(rks_otf2_write_property(m->writer, defs->properties.items[at].key,
                                        defs->properties.items[at].value, err));
    return rks_otf2_writer_finish(m->writer, err);
}

static rks_status merge(merger *m, const char *name, const char *folder, rks_error *err)
{
    RKS_TRY(rks_defs_open(&m->table.defs, err));
    RKS_TRY(rks_otf2_writer_open(folder, RKS_ARCHIVE_NAME, name, NULL, &m->writer, err));
    rks_defs *defs = m->table.defs;
    uint32_t ranks = (uint32_t)m->placement->seats.count;
    char creator[64];
    snprintf(creator, sizeof creator, "rankscope %s", rks_version());
    rks_define_property(defs, "creator", creator);
    m->is_unfinished = rks_define_condition(m->ctx, m->placement, name, defs);
    find_clocks(m);
    define_system(m);
    uint32_t locations = rks_defs_count(defs, RKS_TYPE_LOCATION);
    if (m->placement->has_mpi)
        define_paradigm(m, OTF2_PARADIGM_MPI, "MPI", OTF2_PARADIGM_CLASS_PROCESS, ranks);
    define_paradigm(m, OTF2_PARADIGM_OPENMP, "OpenMP", OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN,
                    locations);
    for (uint32_t at = 0; at < ranks && !defs->out_of_memory; at++)
        RKS_TRY(add_seat(m, at, err));
    rks_wait_graph_define(&m->graph);
    define_totals(m);
    return defs->out_of_memory ? rks_fail_memory(err) : write_definitions(m, err);
}

rks_status rks_merge_parts(rks_context *ctx, const rks_placement *placement, const char *name,
                           const char *folder, rks_error *err)
{
    merger m = {.ctx = ctx, .placement = placement};
    m.translation.table = m.graph.table = &m.table;
    m.graph.placement = placement;
    rks_status status = merge(&m, name, folder, err);
    rks_otf2_writer_close(m.writer);
    rks_translation_release(&m.translation);
    rks_wait_graph_release(&m.graph);
    rks_interned_release(&m.table);
    rks_names_release(&m.clock_names);
    free((void *)m.clocks.items);
    free(m.locations.items);
    free(m.totals.items);
    return status;
}
