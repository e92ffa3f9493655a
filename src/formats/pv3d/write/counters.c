#include "formats/pv3d/write/counters.h"

#include "base/cursor.h"
#include <math.h>
#include <stdlib.h>

enum behaviour {
    TOTAL, /* rises from the start of the run */
    GAUGE, /* is a level */
    STEPS, /* each sample is what was added since the one before */
};

/* A total that rises by more than this per tick or nanosecond, plus the slack, has jumped. */
enum { MOST_RATE = 256, JUMP_SLACK = 1 << 20 };

static enum behaviour behaviour_of(const rks_metric_member *member)
{
    switch (member->mode) {
    case OTF2_METRIC_ACCUMULATED_START:
    case OTF2_METRIC_ACCUMULATED_POINT: return TOTAL;
    case OTF2_METRIC_ACCUMULATED_LAST:
    case OTF2_METRIC_ACCUMULATED_NEXT: return STEPS;
    default: return GAUGE;
    }
}

/* Whether a member's values are doubles. */
static bool is_floating(const rks_metric_member *member)
{
    return member->value_type == RKS_TYPE_DOUBLE || member->value_type == RKS_TYPE_FLOAT;
}

bool rks_v3_may_fall(const rks_metric_member *member)
{
    return behaviour_of(member) != TOTAL || is_floating(member);
}

/* A Metric event: the members it samples, and a type and a value for each. */
struct sample {
    const uint32_t *members;
    const uint64_t *pairs;
    size_t count;
};

static struct sample sample_at(const rks_defs *defs, const rks_batch *batch, size_t event)
{
    const uint64_t *fields = batch->fields + batch->args[event];
    if (fields[0] >= defs->metric_count) return (struct sample){0};
    const rks_metric *metric = &defs->metrics[fields[0]];
    return (struct sample){metric->members, fields + 2, RKS_MIN(fields[1], metric->member_count)};
}

/* The value in its member's type, which an event need not keep to. */
static uint64_t value_of(const uint64_t *pair, bool is_floating)
{
    bool came_floating = pair[0] == RKS_TYPE_DOUBLE;
    if (came_floating == is_floating) return pair[1];
    if (is_floating)
        return rks_bits_of_double(pair[0] == RKS_TYPE_INT64 ? (double)(int64_t)pair[1]
                                                            : (double)pair[1]);
    double value = rks_double_of_bits(pair[1]);
    return fabs(value) < 0x1p63 ? (uint64_t)llrint(value) : 0;
}

static bool is_broken(const rks_v3_counters *counters, const rks_v3_series *series, uint64_t before,
                      uint64_t value, uint64_t time)
{
    if (series->is_floating) return !(rks_double_of_bits(value) >= rks_double_of_bits(before));
    int64_t rise = (int64_t)(value - before);
    return rise < 0 ||
           (double)rise > counters->most_per_tick * (double)(time - series->time) + JUMP_SLACK;
}

void rks_v3_counters_sample(rks_v3_counters *counters, const rks_batch *batch, size_t event)
{
    struct sample sample = sample_at(rks_trace_defs(counters->trace), batch, event);
    for (size_t k = 0; k < sample.count; k++) {
        uint32_t slot = counters->slots[sample.members[k]];
        if (slot == RKS_NONE) continue;
        rks_v3_series *series = &counters->series[slot];
        rks_v3_reading *reading = &counters->readings[slot];
        uint64_t value = value_of(sample.pairs + 2 * k, series->is_floating);
        if (series->behaviour == STEPS) {
            value = series->is_floating ? rks_bits_of_double(rks_double_of_bits(reading->value) +
                                                             rks_double_of_bits(value))
                                        : reading->value + value;
        } else if (series->behaviour == TOTAL &&
                   is_broken(counters, series, reading->value, value, batch->times[event])) {
            reading->breaks++;
            counters->broken_steps++;
        }
        reading->value = value;
        series->time = batch->times[event];
    }
}

rks_status rks_v3_counters_advance(rks_v3_counters *counters, uint64_t time, rks_error *err)
{
    rks_batch *batch = &counters->batch;
    while (batch->count) {
        for (; counters->next < batch->count; counters->next++) {
            if (batch->times[counters->next] > time) return RKS_OK;
            if (batch->kinds[counters->next] == RKS_EVENT_METRIC)
                rks_v3_counters_sample(counters, batch, counters->next);
        }
        counters->next = 0;
        RKS_TRY(rks_reader_next(counters->ahead, batch, err));
    }
    return RKS_OK;
}

void rks_v3_counters_clear(rks_v3_counters *counters)
{
    for (uint32_t slot = 0; slot < counters->count; slot++)
        counters->slots[counters->members[slot]] = RKS_NONE;
    counters->count = 0;
    counters->broken_steps = 0;
    counters->in_step = true;
}

static rks_status prepare(rks_v3_counters *counters, rks_error *err)
{
    if (counters->ahead) return RKS_OK;
    const rks_defs *defs = rks_trace_defs(counters->trace);
    size_t most = RKS_MIN(defs->metric_member_count, (uint32_t)RKS_V3_MOST_COUNTERS);
    counters->members = calloc(most, sizeof *counters->members);
    counters->readings = calloc(most, sizeof *counters->readings);
    counters->series = calloc(most, sizeof *counters->series);
    counters->slots = calloc(defs->metric_member_count, sizeof *counters->slots);
    if (!counters->members || !counters->readings || !counters->series || !counters->slots)
        return rks_fail_memory(err);
    memset(counters->slots, 0xFF, defs->metric_member_count * sizeof *counters->slots);
    counters->most_per_tick = MOST_RATE * fmax(1, 1e9 / (double)defs->ticks_per_second);
    return rks_reader_open(counters->trace, &counters->ahead, err);
}

/* What a survey knows of the Enter and Leave events so far. */
struct survey {
    uint64_t calls;
    uint32_t fresh; /* counters sampled since the last one, all at this time: */
    uint64_t time;
};

static rks_status survey_sample(rks_v3_counters *counters, struct survey *survey, size_t event,
                                rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(counters->trace);
    struct sample sample = sample_at(defs, &counters->batch, event);
    uint64_t time = counters->batch.times[event];
    for (size_t k = 0; k < sample.count; k++) {
        uint32_t *slot = &counters->slots[sample.members[k]];
        if (*slot == RKS_NONE) {
            if (counters->count == RKS_V3_MOST_COUNTERS)
                return rks_fail(err, RKS_ERR_LIMIT,
                                "%s: a location samples more than %d counters; leave them out "
                                "with --ignore-papi-presets",
                                rks_trace_name(counters->trace), RKS_V3_MOST_COUNTERS);
            const rks_metric_member *member = &defs->metric_members[sample.members[k]];
            rks_v3_series series = {.time = time,
                                    .behaviour = (uint8_t)behaviour_of(member),
                                    .is_floating = is_floating(member)};
            /* Until its first sample a counter reads as that sample. */
            uint64_t first = value_of(sample.pairs + 2 * k, series.is_floating);
            *slot = counters->count++;
            counters->members[*slot] = sample.members[k];
            counters->series[*slot] = series;
            counters->readings[*slot] = (rks_v3_reading){series.behaviour == STEPS ? 0 : first, 0};
        }
        if (counters->series[*slot].samples++ != survey->calls ||
            (survey->fresh++ && survey->time != time))
            counters->in_step = false;
        survey->time = time;
    }
    return RKS_OK;
}

static bool is_call(unsigned kind)
{
    return rks_event_is_call(kind) || kind == RKS_EVENT_CALLING_CONTEXT_ENTER ||
           kind == RKS_EVENT_CALLING_CONTEXT_LEAVE;
}

rks_status rks_v3_counters_survey(rks_v3_counters *counters, uint32_t location, rks_error *err)
{
    RKS_TRY(prepare(counters, err));
    rks_v3_counters_clear(counters);
    rks_batch *batch = &counters->batch;
    struct survey survey = {0};
    RKS_TRY(rks_reader_start(counters->ahead, location, err));
    do {
        RKS_TRY(rks_reader_next(counters->ahead, batch, err));
        for (size_t i = 0; i < batch->count; i++) {
            if (batch->kinds[i] == RKS_EVENT_METRIC) {
                RKS_TRY(survey_sample(counters, &survey, i, err));
            } else if (is_call(batch->kinds[i])) {
                if (survey.fresh != counters->count || survey.time != batch->times[i])
                    counters->in_step = false;
                survey.fresh = 0;
                survey.calls++;
            }
        }
    } while (batch->count);
    if (survey.fresh) counters->in_step = false;
    if (counters->in_step) return RKS_OK;
    counters->next = 0;
    RKS_TRY(rks_reader_start(counters->ahead, location, err));
    return rks_reader_next(counters->ahead, batch, err);
}

void rks_v3_counters_release(rks_v3_counters *counters)
{
    rks_reader_close(counters->ahead);
    free(counters->members);
    free(counters->readings);
    free(counters->series);
    free(counters->slots);
}
