/* Metrics that are read now and then, such as power: their range, and their mean over time. */
#include "analysis/trace/gpu_steps.h"
#include "base/cursor.h"
#include <math.h>
#include <stdlib.h>

/* A gauge passes to process 0 as two sums, since each holds three words. */
enum { PART_RANGE, PART_TOTALS };
/* A running total rises at least once in so many. */
enum { MANY_READINGS = 200 };

static void take_reading(struct rks_gauge_reading *reading, const rks_scope *window, uint64_t time,
                         double value)
{
    rks_gauge *gauge = &reading->gauge;
    uint64_t ticks = rks_scope_overlap(window, reading->time, time);
    if (ticks) {
        gauge->least = fmin(gauge->ticks ? gauge->least : value, fmin(value, reading->value));
        gauge->most = fmax(gauge->ticks ? gauge->most : value, fmax(value, reading->value));
        gauge->ticks += ticks;
        gauge->integral += reading->value * (double)ticks;
        gauge->growth += (value - reading->value) * (double)ticks / (double)(time - reading->time);
        reading->rises += value > reading->value;
        reading->falls += value < reading->value;
        /* One fall may be a reset. */
        gauge->is_level =
            reading->falls > 1 || ++reading->readings / MANY_READINGS > reading->rises;
    }
    reading->time = time;
    reading->value = value;
}

rks_status rks_scan_gauges(rks_gpu_scanner *s, uint64_t time, const struct rks_Metric *event,
                           rks_error *err)
{
    if (event->metric == RKS_NONE) return RKS_OK;
    const rks_metric *metric = &s->work->defs->metrics[event->metric];
    const uint64_t *pair = &event->typeIDs;
    for (size_t at = 0; at < RKS_MIN(event->numberOfMetrics, metric->member_count);
         at++, pair += 2) {
        double value = rks_value_number((rks_type)pair[0], pair[1]);
        if (!isfinite(value)) continue;
        uint32_t member = metric->members[at];
        uint32_t known = rks_map_get(&s->gauge_of_member, member);
        if (known != RKS_NONE)
            take_reading(&s->gauges.items[known], &s->work->tallies[s->worker].profiler.window,
                         time, value);
        else if (!rks_map_put(&s->gauge_of_member, member, (uint32_t)s->gauges.count) ||
                 !rks_array_push(&s->gauges, (struct rks_gauge_reading){member, time, value}))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

void rks_finish_gauges(rks_gpu_scanner *s)
{
    rks_sums *sums = &s->work->tallies[s->worker].sums;
    for (size_t at = 0; at < s->gauges.count; at++) {
        uint32_t member = s->gauges.items[at].member;
        const rks_gauge *gauge = &s->gauges.items[at].gauge;
        if (!gauge->ticks) continue;
        rks_sum *sum = rks_sum_for(sums, s->location, RKS_SUM_GAUGE, member, PART_RANGE);
        sum->amount = gauge->is_level;
        sum->transfers = rks_bits_of_double(gauge->least);
        sum->bytes = rks_bits_of_double(gauge->most);
        sum = rks_sum_for(sums, s->location, RKS_SUM_GAUGE, member, PART_TOTALS);
        sum->amount = gauge->ticks;
        sum->transfers = rks_bits_of_double(gauge->integral);
        sum->bytes = rks_bits_of_double(gauge->growth);
    }
    s->gauges.count = 0;
    rks_map_release(&s->gauge_of_member);
}

rks_status rks_gather_gauge(rks_study *study, const rks_sum *sum, rks_error *err)
{
    rks_gauge **gauges = &study->gpu.gauges;
    if (!*gauges && !(*gauges = calloc(study->defs->metric_member_count, sizeof **gauges)))
        return rks_fail_memory(err);
    rks_gauge *gauge = &(*gauges)[sum->subject];
    double first = rks_double_of_bits(sum->transfers), second = rks_double_of_bits(sum->bytes);
    if (sum->detail == PART_RANGE) {
        gauge->least = gauge->ticks ? fmin(gauge->least, first) : first;
        gauge->most = gauge->ticks ? fmax(gauge->most, second) : second;
        gauge->is_level |= sum->amount;
    } else {
        gauge->ticks += sum->amount;
        gauge->integral += first;
        gauge->growth += second;
    }
    return RKS_OK;
}
