#include "formats/pv3d/ext/samples.h"

#include <stdlib.h>

/* A Metric event's fields: the metric, a count, then a type and a value for each member. */
enum { METRIC, COUNT, PAIRS };

bool rks_ext_is_sample(const rks_defs *defs, const uint64_t *fields)
{
    if (fields[METRIC] >= defs->metric_count) return false;
    const rks_metric *metric = &defs->metrics[fields[METRIC]];
    bool agrees = fields[COUNT] == metric->member_count;
    for (size_t i = 0; agrees && i < metric->member_count; i++) {
        uint64_t type = fields[PAIRS + 2 * i];
        agrees = type == defs->metric_members[metric->members[i]].value_type &&
                 (type == RKS_TYPE_UINT64 || type == RKS_TYPE_INT64 || type == RKS_TYPE_DOUBLE);
    }
    return agrees;
}

rks_status rks_ext_sampler_begin(rks_ext_sampler *sampler, uint32_t row, rks_error *err)
{
    const rks_ext_plan *plan = sampler->out->plan;
    sampler->is_last_row = row + 1 == plan->band_starts[sampler->out->band + 1];
    sampler->settled = plan->total.samples ? 0 : plan->slices;
    if (!sampler->latest_of_metric)
        sampler->latest_of_metric = calloc((size_t)plan->defs->metric_count + 1, sizeof(uint32_t));
    if (!sampler->latest_of_metric) return rks_fail_memory(err);
    return rks_ext_series_begin(&sampler->series, plan, row, err);
}

static void put_sample(rks_ext_sampler *sampler, uint32_t slice, const rks_ext_latest *sample,
                       uint64_t skip)
{
    const rks_ext_plan *plan = sampler->out->plan;
    rks_ext_draft *draft = &sampler->drafts[slice];
    rks_ext_column *times = &draft->fixed[RKS_EXT_SAMPLE_TIME];
    if (times->count == draft->first_sample) draft->sample_time = plan->slice_starts[slice];
    rks_ext_put_plain(times, rks_zigzag(sample->time - draft->sample_time));
    draft->sample_time = sample->time;
    rks_ext_put_delta_runs(&draft->fixed[RKS_EXT_SAMPLE_METRIC], sample->metric);
    rks_ext_put_plain(&draft->fixed[RKS_EXT_SAMPLE_SKIP], skip);
    const rks_metric *metric = &plan->defs->metrics[sample->metric];
    for (size_t i = 0; i < metric->member_count; i++) {
        uint32_t counter = metric->members[i];
        rks_ext_column *column =
            rks_ext_draft_counter(draft, counter, plan->defs->metric_members[counter].value_type);
        if (column) rks_ext_put(column, sampler->values.items[sample->values + i]);
    }
}

static rks_status settle_before(rks_ext_sampler *sampler, uint32_t end, rks_error *err)
{
    for (; sampler->settled < end; sampler->settled++) {
        rks_ext_draft *draft = &sampler->drafts[sampler->settled];
        uint32_t count = draft->fixed[RKS_EXT_SAMPLE_TIME].count;
        rks_ext_put_plain(&draft->fixed[RKS_EXT_SAMPLE_COUNT], count - draft->first_sample);
        draft->first_sample = sampler->is_last_row ? 0 : count;
        if (sampler->is_last_row)
            RKS_TRY(
                rks_ext_draft_flush(draft, RKS_EXT_SAMPLES, sampler->settled, sampler->out, err));
    }
    return RKS_OK;
}

rks_status rks_ext_sampler_carry(rks_ext_sampler *sampler, uint32_t slice, rks_error *err)
{
    uint32_t awaiting_copies = slice;
    for (size_t i = 0; i < sampler->latest.count; i++) {
        put_sample(sampler, slice, &sampler->latest.items[i], 0);
        awaiting_copies = RKS_MIN(awaiting_copies, sampler->latest.items[i].slice);
    }
    return settle_before(sampler, awaiting_copies, err);
}

static void count_changes(rks_ext_sampler *sampler, const uint32_t *counters,
                          const uint64_t *fields)
{
    const rks_ext_latest *sample =
        &sampler->latest.items[sampler->latest_of_metric[fields[METRIC]] - 1];
    for (size_t i = 0; i < fields[COUNT]; i++) {
        rks_type type = (rks_type)fields[PAIRS + 2 * i];
        double before = rks_value_number(type, sampler->values.items[sample->values + i]);
        double now = rks_value_number(type, fields[PAIRS + 2 * i + 1]);
        sampler->summary->counter_changes[counters[i]].rises += now > before;
        sampler->summary->counter_changes[counters[i]].falls += now < before;
    }
}

rks_status rks_ext_sampler_add(rks_ext_sampler *sampler, uint32_t slice, uint64_t time,
                               uint64_t skip, const uint64_t *fields, rks_error *err)
{
    uint32_t metric = (uint32_t)fields[METRIC];
    const uint32_t *counters = sampler->out->plan->defs->metrics[metric].members;
    if (sampler->latest_of_metric[metric]) {
        count_changes(sampler, counters, fields);
    } else {
        for (size_t i = 0; i < fields[COUNT]; i++)
            rks_ext_widen(&sampler->summary->counter_rows[counters[i]], sampler->series.row);
        rks_ext_latest first = {metric, slice, time, sampler->values.count};
        if (!rks_array_reserve(&sampler->values, fields[COUNT]) ||
            !rks_array_push(&sampler->latest, first))
            return rks_fail_memory(err);
        sampler->values.count += fields[COUNT];
        sampler->latest_of_metric[metric] = (uint32_t)sampler->latest.count;
    }
    rks_ext_latest *sample = &sampler->latest.items[sampler->latest_of_metric[metric] - 1];
    sample->time = time;
    for (size_t i = 0; i < fields[COUNT]; i++)
        sampler->values.items[sample->values + i] = fields[PAIRS + 2 * i + 1];
    for (; sample->slice < slice; sample->slice++)
        put_sample(sampler, sample->slice, sample, 0);
    put_sample(sampler, slice, sample, skip);

    for (size_t i = 0; sampler->series.level_count && i < fields[COUNT]; i++) {
        double value = rks_value_number((rks_type)fields[PAIRS + 2 * i], fields[PAIRS + 2 * i + 1]);
        RKS_TRY(rks_ext_series_add(&sampler->series, counters[i], time, value, sampler->out, err));
    }
    return RKS_OK;
}

rks_status rks_ext_sampler_end(rks_ext_sampler *sampler, rks_error *err)
{
    for (size_t i = 0; i < sampler->latest.count; i++)
        sampler->latest_of_metric[sampler->latest.items[i].metric] = 0;
    sampler->latest.count = sampler->values.count = 0;
    RKS_TRY(settle_before(sampler, sampler->out->plan->slices, err));
    return rks_ext_series_end(&sampler->series, sampler->out, err);
}

void rks_ext_sampler_release(rks_ext_sampler *sampler)
{
    free(sampler->latest_of_metric);
    free(sampler->latest.items);
    free(sampler->values.items);
    rks_ext_series_release(&sampler->series);
}
