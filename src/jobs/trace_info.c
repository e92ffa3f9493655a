#include "jobs/trace_info.h"
#include "base/text.h"
#include "trace/pass.h"
#include "trace/source.h"
#include <stdlib.h>
#include <time.h>

enum { SMALL_EVENTS = 50 * 1000 * 1000, SMALL_LOCATIONS = 20 * 1000, TERMINAL_ROWS = 30 };

typedef struct tally {
    uint64_t kinds[RKS_EVENT_LIMIT];
    uint64_t first;
    uint64_t last;
} tally;

bool rks_trace_is_small(const rks_trace *trace)
{
    uint32_t count = rks_trace_defs(trace)->location_count;
    uint64_t events = 0;
    for (uint32_t at = 0; count <= SMALL_LOCATIONS && at < count; at++)
        events += rks_trace_estimate(trace, at);
    return count <= SMALL_LOCATIONS && events <= SMALL_EVENTS;
}

static rks_status count_batch(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    (void)err;
    tally *own = (tally *)user + visit->worker;
    for (size_t at = 0; at < batch->count; at++)
        own->kinds[batch->kinds[at]]++;
    own->first = RKS_MIN(own->first, batch->times[0]);
    own->last = RKS_MAX(own->last, batch->times[batch->count - 1]);
    return RKS_OK;
}

static rks_status count_events(rks_trace *trace, tally *total, rks_error *err)
{
    rks_context *ctx = rks_trace_context(trace);
    unsigned threads = rks_workers(ctx);
    tally *tallies = calloc(threads, sizeof *tallies);
    if (!tallies) return rks_fail_memory(err);
    for (unsigned worker = 0; worker < threads; worker++)
        tallies[worker].first = UINT64_MAX;
    rks_pass pass = {trace, {tallies, count_batch}, .stage = "Reading events"};
    rks_status status = rks_pass_run(ctx, &pass, err);
    *total = (tally){.first = UINT64_MAX};
    for (const tally *own = tallies; own < tallies + threads; own++) {
        for (size_t kind = 0; kind < RKS_EVENT_LIMIT; kind++)
            total->kinds[kind] += own->kinds[kind];
        total->first = RKS_MIN(total->first, own->first);
        total->last = RKS_MAX(total->last, own->last);
    }
    free(tallies);
    total->first = RKS_MIN(total->first, total->last);
    return status;
}

static void put_count(rks_report *report, const char *key, const char *label, uint64_t count)
{
    rks_put_integer(rks_report_data(report), key, (int64_t)count);
    if (count > 0) rks_fact(rks_report_headline(report), label, RKS_UNIT_COUNT, (double)count);
}

static void describe_origin(const rks_defs *defs, rks_report *report)
{
    static const char *const properties[][2] = {
        {"creator", "Written by"}, {"machine", "Machine"}, {"description", "Description"}};
    for (size_t at = 0; at < RKS_COUNT(properties); at++) {
        const char *value = rks_defs_property(defs, properties[at][0]);
        rks_put_text(rks_report_data(report), properties[at][0], value);
        if (*value) rks_fact_text(rks_report_headline(report), properties[at][1], "%s", value);
    }
    time_t seconds = (time_t)(defs->wall_origin_ns / 1000000000);
    struct tm date;
    char text[32];
    if (seconds > 0 && gmtime_r(&seconds, &date) && strftime(text, sizeof text, "%FT%TZ", &date)) {
        rks_put_text(rks_report_data(report), "started", text);
        rks_fact_text(rks_report_headline(report), "Started", "%s", text);
    }
}

static void describe_sizes(const rks_defs *defs, rks_report *report)
{
    uint64_t streams = 0;
    uint64_t meters = 0;
    uint64_t aside = 0;
    uint32_t absent = 0;
    for (uint32_t at = 0; at < defs->location_count; at++) {
        absent +=
            defs->locations[at].thread == 0 && defs->ranks[defs->locations[at].rank].is_absent;
        aside += defs->locations[at].is_aside;
        if (defs->locations[at].is_aside) continue;
        streams += defs->locations[at].type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
        meters += defs->locations[at].type == OTF2_LOCATION_TYPE_METRIC;
    }
    rks_put_integer(rks_report_data(report), "locations", defs->location_count);
    put_count(report, "ranks", "Ranks", defs->rank_count - absent);
    put_count(report, "threads", "Threads", defs->location_count - streams - meters - aside);
    put_count(report, "gpu_streams", "GPU streams", streams);
    put_count(report, "metric_locations", "Metric locations", meters);
    put_count(report, "region_count", "Regions defined", defs->region_count);
    put_count(report, "communicators", "Communicators", defs->comm_count);
    put_count(report, "ticks_per_second", "Ticks per second", defs->ticks_per_second);
}

static void describe_kinds(const tally *total, rks_report *report)
{
    static const rks_column columns[] = {{"Kind", RKS_UNIT_TEXT}, {"Events", RKS_UNIT_COUNT}, {0}};
    rks_node *data = rks_put_object(rks_report_data(report), "event_kinds");
    rks_node *table = rks_section_table(rks_report_section(report, "events", "Events"), "", columns,
                                        RKS_EVENT_LIMIT);
    for (size_t kind = 0; kind < RKS_EVENT_LIMIT; kind++) {
        if (total->kinds[kind] == 0) continue;
        rks_put_integer(data, rks_event_layouts[kind].name, (int64_t)total->kinds[kind]);
        rks_cell_text(table, rks_event_layouts[kind].name);
        rks_cell(table, (double)total->kinds[kind]);
    }
}

static void describe_counters(const rks_defs *defs, rks_report *report)
{
    static const rks_column columns[] = {
        {"Counter", RKS_UNIT_TEXT}, {"Unit", RKS_UNIT_TEXT}, {"Description", RKS_UNIT_TEXT}, {0}};
    rks_node *data = rks_put_list(rks_report_data(report), "counters");
    if (defs->metric_member_count == 0) return;
    rks_node *table = rks_section_table(rks_report_section(report, "counters", "Counters"), "",
                                        columns, TERMINAL_ROWS);
    for (uint32_t at = 0; at < defs->metric_member_count; at++) {
        const rks_metric_member *member = &defs->metric_members[at];
        rks_put_text(data, NULL, member->name);
        rks_cell_text(table, member->name);
        rks_cell_text(table, member->unit);
        rks_cell_text(table, member->description);
    }
}

static void describe_topologies(const rks_defs *defs, rks_report *report)
{
    rks_node *list = rks_put_list(rks_report_data(report), "topologies");
    for (uint32_t index = 0; index < defs->topology_count; index++) {
        const rks_topology *topology = &defs->topologies[index];
        rks_node *data = rks_put_object(list, NULL);
        rks_put_text(data, "name", topology->name);
        rks_node *sizes = rks_put_list(data, "sizes");
        char shape[UINT8_MAX * sizeof " x 4294967295"] = "";
        for (size_t at = 0, length = 0; at < topology->dimension_count; at++) {
            uint32_t size = topology->dimensions[at].size;
            rks_put_integer(sizes, NULL, size);
            length +=
                (size_t)snprintf(shape + length, sizeof shape - length, at ? " x %u" : "%u", size);
        }
        if (index < TERMINAL_ROWS)
            rks_fact_text(rks_report_headline(report), "Topology", "%s (%s)", shape,
                          topology->name);
    }
}

rks_status rks_trace_describe(rks_trace *trace, const uint64_t *events, rks_report *report,
                              rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    tally total = {.last = defs->declared_length};
    if (!events) RKS_TRY(count_events(trace, &total, err));
    uint64_t count = events ? *events : 0;
    for (size_t kind = 0; kind < RKS_EVENT_LIMIT; kind++)
        count += total.kinds[kind];
    double duration = rks_defs_seconds(defs, (double)(total.last - total.first));

    describe_origin(defs, report);
    rks_put_number(rks_report_data(report), "duration_s", duration);
    rks_fact(rks_report_headline(report), events ? "Declared duration" : "Duration",
             RKS_UNIT_SECONDS, duration);
    put_count(report, "events", "Events", count);
    describe_sizes(defs, report);
    describe_topologies(defs, report);
    rks_put_bool(rks_report_data(report), "checked", !events);
    if (events)
        rks_section_note(rks_report_section(report, "events", "Events"),
                         "Only the ends of the event files were read. --check reads every event, "
                         "and counts them by kind.");
    else
        describe_kinds(&total, report);
    describe_counters(defs, report);
    return RKS_OK;
}
