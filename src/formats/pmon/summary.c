/* What the metadata says of the job: its host, its domains and the monitor's own summary. */
#include "base/decimal.h"
#include "formats/pmon/readers.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static rks_pmon_cost read_slices(const rks_pickle *slices)
{
    double count = rks_pickle_number(rks_pickle_get(slices, "nentries"));
    if (!(count > 0 && isfinite(count))) return (rks_pmon_cost){0};
    rks_pmon_cost cost = rks_pmon_unknown_cost(count);
    cost.total[RKS_COST_CPU] =
        count * rks_pickle_number(rks_pickle_at(rks_pickle_get(slices, "cpu"), 0));
    cost.total[RKS_COST_WALL] =
        count * rks_pickle_number(rks_pickle_at(rks_pickle_get(slices, "real"), 0));
    return cost;
}

static double read_kilobytes(const rks_pickle *status, const char *key)
{
    const char *text = rks_pickle_text(rks_pickle_get(status, key));
    double value = text ? rks_read_decimal(text, NULL) : 0;
    return value > 0 ? value : NAN;
}

static void read_summary(const rks_pickle *summary, rks_pmon_account *account)
{
    rks_pmon_cost *stages = account->stages;
    stages[RKS_STAGE_INITIALISE] = read_slices(rks_pickle_get(summary, "ini"));
    stages[RKS_STAGE_EVENT_LOOP] = read_slices(rks_pickle_get(summary, "evt"));
    stages[RKS_STAGE_FINALISE] = read_slices(rks_pickle_get(summary, "fin"));

    const rks_pickle *whole = rks_pickle_get(summary, "job");
    account->peak_vmem = read_kilobytes(rks_pickle_get(whole, "statm"), "VmPeak");
    account->peak_rss = read_kilobytes(rks_pickle_get(whole, "statm"), "VmHWM");

    const rks_pickle *slope = rks_pickle_get(whole, "vmem_slope");
    account->events = rks_pickle_number(rks_pickle_at(rks_pickle_get(slope, "developments"), 0));
    if (stages[RKS_STAGE_EVENT_LOOP].calls > 0)
        account->events = stages[RKS_STAGE_EVENT_LOOP].calls + 1;
    /* Each fit is (label, points, slope), and the latest says most of a leak. */
    const rks_pickle *fit = NULL;
    for (size_t i = 0; (fit = rks_pickle_at(rks_pickle_get(slope, "fits"), i)); i++)
        if (rks_pickle_number(rks_pickle_at(fit, 1)) > 1)
            account->vmem_per_event = rks_pickle_number(rks_pickle_at(fit, 2));
}

static rks_status take_entry(void *user, const rks_pmon_entry *entry, rks_error *err)
{
    rks_pmon_job *job = user;
    if (strcmp(entry->key, "hostname") == 0)
        return rks_pmon_job_note(job, "Host", entry->value->text, err);
    if (strcmp(entry->key, "version_id") == 0)
        return rks_pmon_job_note(job, "PerfMon version", entry->value->text, err);
    if (strcmp(entry->key, "perf_summary") == 0)
        read_summary(entry->value, &job->accounts[RKS_FROM_METADATA]);
    return rks_pmon_domains_from_entry(&job->domains, entry, err);
}

rks_status rks_pmon_read_summary(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                                 rks_error *err)
{
    return rks_pmon_read_shelf(ctx, source, take_entry, job, err);
}
