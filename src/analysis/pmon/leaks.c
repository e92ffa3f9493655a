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

static double memory_of(const rks_pmon_sample *sample)
{
    return !isnan(sample->pss) ? sample->pss : !isnan(sample->rss) ? sample->rss : sample->vmem;
}

static double least_memory(const rks_pmon_sample *samples, size_t count)
{
    double least = NAN;
    for (size_t i = 0; i < count; i++)
        least = fmin(least, memory_of(&samples[i]));
    return least;
}

/* Peaks come and go, while a leak lifts the floor under them. So the later half of the series is
 * cut into four windows, and the least memory of each must lie above that of the one before, by
 * steps of a similar size: a rise that flattens out is a job that settles. In a short series a
 * window is a single sample. */
rks_pmon_trend rks_pmon_memory_trend(const rks_pmon_job *job)
{
    enum { WINDOWS = 4, EXIT_PART = 20, SURE_SAMPLES = 12 };
    static const double LEAST_RISE = 0.01;    /* of the memory, for each window */
    static const double SMALLEST_STEP = 0.25; /* of the mean step */
    static const double CLEAR_RISE = 0.1;
    const rks_pmon_sample *samples = job->prmon_samples.items;
    size_t count = job->prmon_samples.count;
    if (count == 0 || isnan(memory_of(samples))) return (rks_pmon_trend){RKS_PMON_NO_SERIES};
    /* The last samples may show the exit, and the first one precedes all work. */
    size_t end = count;
    for (size_t i = count - 1; i > 0 && count - i <= count / EXIT_PART + 1; i--)
        if (memory_of(&samples[i]) < memory_of(&samples[i - 1])) end = i;
    if (end <= WINDOWS) return (rks_pmon_trend){RKS_PMON_TOO_FEW_SAMPLES};

    size_t width = RKS_MAX(end / 2 / WINDOWS, (size_t)1);
    const rks_pmon_sample *first = samples + end - WINDOWS * width;
    double floors[WINDOWS];
    for (size_t window = 0; window < WINDOWS; window++)
        floors[window] = least_memory(first + window * width, width);
    double rise = floors[WINDOWS - 1] - floors[0];
    double seconds = first[(WINDOWS - 1) * width].at - first->at;
    bool steady = seconds > 0;
    for (size_t window = 1; window < WINDOWS; window++)
        steady &= floors[window] - floors[window - 1] >
                  fmax(LEAST_RISE * floors[window - 1], SMALLEST_STEP * rise / (WINDOWS - 1));
    if (steady) return (rks_pmon_trend){RKS_PMON_GROWING, rise / seconds};
    bool in_doubt = count < SURE_SAMPLES && rise > CLEAR_RISE * floors[0];
    return (rks_pmon_trend){in_doubt ? RKS_PMON_TOO_FEW_SAMPLES : RKS_PMON_LEVEL};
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
