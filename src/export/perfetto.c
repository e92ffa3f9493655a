/* The JSON form of the Trace Event Format, which Perfetto and Chrome read. Times are microseconds.
 */
#include "export/perfetto.h"

#include "base/file.h"
#include "base/shuffle.h"
#include "base/text.h"
#include "export/text_job.h"
#include "trace/match.h"
#include <math.h>
#include <unistd.h>

#define OPENING                                                                                    \
    "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"                                              \
    "{\"ph\":\"M\",\"name\":\"creator\",\"args\":{\"name\":\"rankscope\"}}"

enum { NUMBERS_ROOM = 12 * RKS_INTEGER_ROOM };
enum { SENT, SENDER, RECEIVER, RECEIVED, BYTES, TAG, FLOW_WORDS };

typedef struct exporter {
    rks_text_job *job;
    rks_matcher *matcher;
    rks_shuffle *flows;
    uint32_t location; /* RKS_NONE between locations */
} exporter;

/* Perfetto gives id 0 to the idle task and takes thread ids to be unique, so a location's is its
 * index plus one, and a process has the id of its main thread. */
static char *write_ids(char *at, const rks_defs *defs, uint32_t location)
{
    uint32_t main_thread = defs->ranks[defs->locations[location].rank].locations[0];
    at = rks_write_u64(rks_write_literal(at, "\",\"pid\":"), (uint64_t)main_thread + 1);
    return rks_write_u64(rks_write_literal(at, ",\"tid\":"), (uint64_t)location + 1);
}

/* Starts an event. The room that it leaves is enough for a few more numbers. */
static char *begin_event(rks_text_job *job, char phase, uint32_t location, int64_t nanoseconds)
{
    char *at = rks_write_literal(rks_printer_room(&job->out, NUMBERS_ROOM), ",\n{\"ph\":\"");
    *at++ = phase;
    at = rks_write_literal(write_ids(at, job->defs, location), ",\"ts\":");
    return rks_write_scaled(at, nanoseconds, 3);
}

static void print_names(rks_text_job *job, uint32_t index)
{
    const rks_location *location = &job->defs->locations[index];
    rks_printer *out = &job->out;
    if (location->thread == 0) {
        out->at = begin_event(job, 'M', index, 0);
        rks_print(out, ",\"name\":\"process_name\",\"args\":{\"name\":");
        if (location->rank < job->defs->mpi_rank_count || location->process == RKS_NONE)
            rks_printf(out, "\"rank %u\"", location->rank);
        else
            rks_print_json_string(out, job->defs->processes[location->process].name);
        rks_print(out, "}}");
        out->at = begin_event(job, 'M', index, 0);
        rks_printf(out, ",\"name\":\"process_sort_index\",\"args\":{\"sort_index\":%u}}",
                   location->rank);
    }
    out->at = begin_event(job, 'M', index, 0);
    rks_print(out, ",\"name\":\"thread_name\",\"args\":{\"name\":");
    rks_print_json_string(out, location->name);
    rks_print(out, "}}");
}

static rks_status begin_batch(void *user, uint32_t location, const rks_batch *batch, rks_error *err)
{
    exporter *json = user;
    if (json->location == RKS_NONE) print_names(json->job, location);
    json->location = batch->count ? location : RKS_NONE;
    return rks_printer_check(&json->job->out, err);
}

static void print_attributes(rks_text_job *job, const rks_walk_call *call)
{
    rks_printer *out = &job->out;
    for (size_t i = 0; i < call->attribute_count; i++) {
        const rks_attribute_value *attribute = &call->attributes[i];
        rks_print(out, i ? "," : ",\"args\":{");
        rks_print_json_string(out, job->defs->attributes[attribute->attribute].name);
        rks_print(out, ":");
        const char *text = rks_attribute_text(job->defs, attribute);
        if (text) {
            rks_print_json_string(out, text);
            continue;
        }
        char *start = rks_printer_room(out, RKS_INTEGER_ROOM);
        out->at = rks_write_value(start, attribute->type, attribute->value);
        if (out->at == start) rks_print(out, "null");
    }
    rks_print(out, "}");
}

static void print_call(void *user, const rks_walk_call *call)
{
    if (!call->is_chosen) return;
    exporter *json = user;
    rks_text_job *job = json->job;
    /* Both ends are rounded alike, so that calls still nest. */
    int64_t begin = rks_nanoseconds_since_origin(job->defs, call->begin);
    uint64_t length =
        (uint64_t)rks_nanoseconds_since_origin(job->defs, call->end) - (uint64_t)begin;
    char *at = rks_write_literal(begin_event(job, 'X', json->location, begin), ",\"dur\":");
    at = rks_write_literal(rks_write_scaled(at, (int64_t)RKS_MIN(length, INT64_MAX), 3),
                           ",\"cat\":\"");
    at = stpcpy(at, rks_region_group_name(job->defs->regions[call->region].group));
    job->out.at = rks_write_literal(at, "\",\"name\":");
    rks_print(&job->out, job->quoted_regions[call->region]);
    if (call->attribute_count) print_attributes(job, call);
    job->out.at = rks_write_literal(rks_printer_room(&job->out, 1), "}");
}

static void print_counters(void *user, const rks_batch *batch, size_t index, uint32_t depth)
{
    (void)depth;
    exporter *json = user;
    rks_text_job *job = json->job;
    const rks_defs *defs = job->defs;
    uint64_t time = batch->times[index];
    if (batch->kinds[index] != RKS_EVENT_METRIC || time < job->scope.begin || time > job->scope.end)
        return;
    const struct rks_Metric *sample = RKS_FIELDS(Metric, batch, index);
    if (sample->metric == RKS_NONE) return;
    const rks_metric *metric = &defs->metrics[sample->metric];
    const uint64_t *pair = batch->fields + batch->args[index] + 2;
    for (size_t i = 0; i < RKS_MIN(sample->numberOfMetrics, metric->member_count); i++, pair += 2) {
        const rks_metric_member *member = &defs->metric_members[metric->members[i]];
        double value = rks_value_number((rks_type)pair[0], pair[1]) * member->scale;
        if (!isfinite(value)) continue;
        char *at = begin_event(job, 'C', json->location, rks_nanoseconds_since_origin(defs, time));
        /* Counters belong to the process, so an id keeps those of its threads apart. */
        uint32_t thread = defs->locations[json->location].thread;
        if (thread) at = rks_write_u64(rks_write_literal(at, ",\"id\":"), thread);
        job->out.at = rks_write_literal(at, ",\"name\":");
        rks_print_json_string(&job->out, member->name);
        at = rks_write_literal(rks_printer_room(&job->out, NUMBERS_ROOM), ",\"args\":{\"value\":");
        job->out.at = rks_write_literal(rks_write_number(at, value), "}}");
    }
}

static rks_status keep_flow(void *user, unsigned worker, size_t part, const rks_message *message,
                            rks_error *err)
{
    (void)part;
    (void)err;
    exporter *json = user;
    const rks_scope *scope = &json->job->scope;
    const uint64_t flow[FLOW_WORDS] = {
        message->send.time,    message->send.location, message->receive.location,
        message->receive.time, message->bytes,         message->tag};
    if (flow[SENDER] != RKS_NONE && flow[RECEIVER] != RKS_NONE &&
        RKS_MIN(flow[SENT], flow[RECEIVED]) >= scope->begin &&
        RKS_MAX(flow[SENT], flow[RECEIVED]) <= scope->end)
        rks_shuffle_put(json->flows, worker, 0, flow, FLOW_WORDS);
    return RKS_OK;
}

static void print_flow(rks_text_job *job, const uint64_t *flow, uint64_t id)
{
    int64_t sent = rks_nanoseconds_since_origin(job->defs, flow[SENT]);
    int64_t received = rks_nanoseconds_since_origin(job->defs, flow[RECEIVED]);
    /* A receive record often has the time at which its call ends, and the arrow would miss it. */
    if (received > sent) received--;
    char *at = begin_event(job, 's', (uint32_t)flow[SENDER], sent);
    at = rks_write_u64(rks_write_literal(at, ",\"cat\":\"MPI\",\"name\":\"message\",\"id\":"), id);
    at = rks_write_u64(rks_write_literal(at, ",\"args\":{\"bytes\":"), flow[BYTES]);
    at = rks_write_u64(rks_write_literal(at, ",\"tag\":"), flow[TAG]);
    job->out.at = rks_write_literal(at, "}}");
    at = begin_event(job, 'f', (uint32_t)flow[RECEIVER], received);
    at = rks_write_literal(at, ",\"bp\":\"e\",\"cat\":\"MPI\",\"name\":\"message\",\"id\":");
    job->out.at = rks_write_literal(rks_write_u64(at, id), "}");
}

static rks_status print_events(exporter *json, rks_error *err)
{
    rks_text_job *job = json->job;
    static const rks_walk_visitor visitor = {begin_batch, print_counters, print_call};
    rks_print(&job->out, OPENING);
    rks_matcher_omit_calls(json->matcher);
    RKS_TRY(rks_walk_all(job->ctx, job->trace, &job->scope, json->matcher, &visitor, json, err));
    rks_match_totals totals;
    RKS_TRY(rks_matcher_run(json->matcher, keep_flow, json, &totals, err));
    RKS_TRY(rks_shuffle_seal(json->flows, err));
    rks_shuffled *flow = rks_shuffle_read(json->flows, 0, 0);
    for (uint64_t id = 1; flow->bucket != RKS_SHUFFLE_END; id++, rks_shuffle_next(flow)) {
        print_flow(job, flow->words, id);
        if (id % RKS_BATCH_EVENTS == 0) RKS_TRY(rks_check_cancel(job->ctx, err));
    }
    rks_printf(&job->out, "\n],\"otherData\":{\"complete\":%s}}\n",
               rks_context_damaged(job->ctx) ? "false" : "true");
    return rks_shuffle_check(flow, err);
}

static rks_status print_trace(rks_text_job *job, rks_error *err)
{
    exporter json = {.job = job, .location = RKS_NONE};
    rks_status status = rks_matcher_open(
        job->ctx, job->defs, rks_budget_share(job->ctx, RKS_USE_MATCHING), &json.matcher, err);
    if (status == RKS_OK)
        status = rks_shuffle_open_gathered(
            job->ctx, 1, rks_budget_share(job->ctx, RKS_USE_MESSAGE_SORT), &json.flows, err);
    if (status == RKS_OK) status = print_events(&json, err);
    rks_shuffle_close(json.flows);
    rks_matcher_close(json.matcher);
    return status;
}

rks_status rks_export_perfetto(rks_context *ctx, rks_trace *trace, const char *output,
                               rks_error *err)
{
    return rks_run_text_job(ctx, trace, output, rks_put_json_string, print_trace, err);
}

bool rks_perfetto_is_export(const char *path)
{
    char head[sizeof OPENING - 1];
    int fd;
    if (rks_file_open(path, &fd, NULL, NULL) != RKS_OK) return false;
    bool is_read = rks_file_read_at(fd, path, 0, head, sizeof head, NULL) == RKS_OK;
    close(fd);
    return is_read && memcmp(head, OPENING, sizeof head) == 0;
}
