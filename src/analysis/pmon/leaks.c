#include "analysis/pmon/leaks.h"

#include <math.h>

/* PerfMon's means are whole KiB, so sums made of them can be this far off per call. */
static const double ROUNDING_KB = 0.5;

double rks_pmon_job_growth(const rks_pmon_job *job)
{
    if (job->events.count < 3) return job->account.vmem_per_event;
    const rks_pmon_sample *first = job->events.items + job->events.count / 2;
    const rks_pmon_sample *end = job->events.items + job->events.count;
    double middle = 0;
    for (const rks_pmon_sample *sample = first; sample < end; sample++)
        middle += sample->at;
    middle /= (double)(end - first);
    double covariance = 0;
    double variance = 0;
    for (const rks_pmon_sample *sample = first; sample < end; sample++) {
        covariance += (sample->at - middle) * (sample->vmem - first->vmem);
        variance += (sample->at - middle) * (sample->at - middle);
    }
    return variance > 0 ? covariance / variance : NAN;
}

bool rks_pmon_grows_seriously(const rks_pmon_job *job)
{
    return !(job->account.events < RKS_PMON_SETTLING_EVENTS) &&
           rks_pmon_job_growth(job) >= RKS_PMON_SERIOUS_LEAK_KB;
}

/* Peaks come and go; a leak lifts the floor under them. The last samples may show the exit. */
double rks_pmon_growth_over_time(const rks_pmon_job *job)
{
    enum { WINDOWS = 4, LEAST_SAMPLES = 3, LAST_PART = 20 };
    static const double LEAST_RISE = 0.01;
    const rks_pmon_sample *samples = job->prmon_samples.items;
    size_t first = job->prmon_samples.count / 2;
    size_t width = (first - RKS_MIN(first, first / LAST_PART + 1)) / WINDOWS;
    if (width < LEAST_SAMPLES) return 0;
    double floors[WINDOWS];
    for (size_t window = 0; window < WINDOWS; window++) {
        floors[window] = NAN;
        for (size_t i = first + window * width; i < first + (window + 1) * width; i++)
            floors[window] =
                fmin(floors[window], isnan(samples[i].pss) ? samples[i].rss : samples[i].pss);
        if (window && !(floors[window] > floors[window - 1] * (1 + LEAST_RISE))) return 0;
    }
    double seconds = samples[first + (WINDOWS - 1) * width].at - samples[first].at;
    return seconds > 0 ? (floors[WINDOWS - 1] - floors[0]) / seconds : 0;
}

/* Whether the job's vmem stood still at its end for longer than a leak of this rate would let it.
 * A growing heap asks the system for memory in steps, of at most `step`. */
static bool job_settled(const rks_pmon_job *job, double rate, double step)
{
    if (job->events.count < 3) return job->account.vmem_per_event <= 0;
    const rks_pmon_sample *last = &job->events.items[job->events.count - 1];
    const rks_pmon_sample *middle = &job->events.items[job->events.count / 2];
    return last->vmem <= middle->vmem && !(rate * (last->at - middle->at) < step);
}

/* What the job gained in the event loop. Its samples also see memory freed between events. */
static double kept_by_job(const rks_pmon_job *job)
{
    if (!job->spans || job->events.count < 2)
        return job->account.stages[RKS_STAGE_EVENT_LOOP].total[RKS_COST_VMEM];
    return job->events.items[job->events.count - 1].vmem - job->events.items[0].vmem;
}

double rks_pmon_leak_rate(const rks_pmon_job *job, const rks_pmon_component *component)
{
    const rks_pmon_growth *growth = &component->growth;
    double events = job->account.stages[RKS_STAGE_EVENT_LOOP].calls;
    double grown = component->stages[RKS_STAGE_EVENT_LOOP].self[RKS_COST_VMEM];
    if (!(events >= 2 && grown > 0) || rks_pmon_is_remainder(component)) return 0;
    /* What another component gives back, as when the event store is cleared, is no leak. */
    if (grown - events * ROUNDING_KB > 2 * kept_by_job(job)) return 0;
    /* Comparisons with NaN are false, so a test that lacks its figures rules nothing out. */
    if (growth->times < fmin(3, events) || growth->last_event < events * 2 / 3) return 0;
    double step = growth->largest;
    if (step > grown / 2) {
        /* One jump, such as a cache being filled, and perhaps a leak besides. */
        if (!(growth->times > 3)) return 0;
        grown -= step;
        events--;
        step = grown / (growth->times - 1);
    }
    return grown > 0 && !job_settled(job, grown / events, step) ? grown / events : 0;
}
