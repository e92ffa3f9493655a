/* Gathers the files of one job into its totals. */
#include "formats/pmon/readers.h"
#include "formats/pmon/stream.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef rks_status reader_fn(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                             rks_error *err);

static bool measures_components(rks_pmon_witness witness)
{
    return witness == RKS_FROM_STREAM || witness == RKS_FROM_PMONSD;
}

/* Records who gave an account. `*is_first` is false for a copy, such as a member that also lies
 * beside its tarball. */
static rks_status claim(rks_context *ctx, rks_pmon_job *job, rks_pmon_witness witness,
                        const char *name, bool *is_first, rks_error *err)
{
    const char *earlier = job->accounts[witness].file;
    *is_first = !earlier;
    if (earlier && (witness == RKS_FROM_METADATA || witness == RKS_FROM_PMONSD)) {
        rks_warn(ctx, "%s is ignored: the %s comes from %s", name,
                 rks_pmon_witness_terms[witness].title, earlier);
        return RKS_OK;
    }
    for (rks_pmon_witness other = 0; other < RKS_WITNESS_COUNT && !earlier; other++)
        if ((witness == RKS_FROM_PERFMONMT && measures_components(other)) ||
            (other == RKS_FROM_PERFMONMT && measures_components(witness)))
            earlier = job->accounts[other].file;
    if (earlier)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s and %s are from two jobs; report each alone, or compare them with "
                        "'rankscope diff'",
                        earlier, name);
    job->accounts[witness].file = rks_arena_text(&job->arena, name, strlen(name));
    return job->accounts[witness].file ? RKS_OK : rks_fail_memory(err);
}

static rks_status read_json(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                            rks_error *err)
{
    const char *name = rks_pmon_source_name(source);
    char *text = NULL;
    size_t size = 0;
    json_object *document = NULL;
    RKS_TRY(rks_pmon_source_whole(source, &text, &size, err));
    RKS_TRY(rks_pmon_parse_json(name, text, size, &document, err));
    bool is_prmon = rks_pmon_json_object(document, "Max") != NULL;
    bool is_first = false;
    rks_status status;
    if (is_prmon || rks_pmon_json_object(document, "summary"))
        status = claim(ctx, job, is_prmon ? RKS_FROM_PRMON_SUMMARY : RKS_FROM_PERFMONMT, name,
                       &is_first, err);
    else
        status = rks_fail(err, RKS_ERR_FORMAT,
                          "%s has neither PerfMonMT's \"summary\" nor prmon's \"Max\"", name);
    if (status == RKS_OK)
        status =
            (is_prmon ? rks_pmon_read_prmon_summary : rks_pmon_read_perfmonmt)(document, job, err);
    json_object_put(document);
    return status;
}

static rks_status read_part(rks_context *ctx, rks_pmon_source *source, rks_pmon_part part,
                            rks_pmon_job *job, rks_error *err)
{
    static const struct {
        rks_pmon_witness witness;
        reader_fn *read;
    } readers[] = {
        [RKS_PMON_PART_METADATA] = {RKS_FROM_METADATA, rks_pmon_read_summary},
        [RKS_PMON_PART_STREAM] = {RKS_FROM_STREAM, rks_pmon_tally_stream},
        [RKS_PMON_PART_PMONSD] = {RKS_FROM_PMONSD, rks_pmon_read_pmonsd},
        [RKS_PMON_PART_PRMON] = {RKS_FROM_PRMON, rks_pmon_read_prmon},
    };
    if (part == RKS_PMON_PART_JSON) return read_json(ctx, source, job, err);
    bool is_first = false;
    RKS_TRY(claim(ctx, job, readers[part].witness, rks_pmon_source_name(source), &is_first, err));
    return is_first ? readers[part].read(ctx, source, job, err) : RKS_OK;
}

static rks_status read_parts(rks_context *ctx, const char *path, rks_pmon_source *source,
                             rks_pmon_job *job, rks_error *err)
{
    bool seen[RKS_PMON_PART_END] = {false};
    bool seen_any = false;
    for (;;) {
        rks_pmon_part part;
        RKS_TRY(rks_pmon_source_next(source, &part, err));
        if (part == RKS_PMON_PART_END) break;
        if (part == RKS_PMON_PART_OTHER) continue;
        seen[part] = seen_any = true;
        RKS_TRY(read_part(ctx, source, part, job, err));
    }
    if (!seen_any)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s holds no PerfMon data; expected a tarball with .dat and .stream "
                        "members, or one of those files",
                        path);
    if (rks_pmon_source_is_tarball(source) && !seen[RKS_PMON_PART_JSON] &&
        !seen[RKS_PMON_PART_PRMON]) {
        if (!seen[RKS_PMON_PART_STREAM]) rks_pmon_warn_no_stream(ctx, path);
        if (!seen[RKS_PMON_PART_METADATA]) rks_pmon_warn_no_metadata(ctx, path);
    }
    return RKS_OK;
}

static void fill_gap(double *figure, double other)
{
    if (isnan(*figure)) *figure = other;
}

static void merge_accounts(rks_pmon_job *job)
{
    rks_pmon_account *best = &job->account;
    for (size_t i = 0; i < RKS_WITNESS_COUNT; i++) {
        const rks_pmon_account *account = &job->accounts[i];
        if (!best->file && rks_pmon_cost_in(account->stages, RKS_IN_JOB).calls > 0) {
            best->file = account->file;
            memcpy(best->stages, account->stages, sizeof best->stages);
        }
        fill_gap(&best->events, account->events);
        fill_gap(&best->vmem_per_event, account->vmem_per_event);
        best->peak_vmem = fmax(best->peak_vmem, account->peak_vmem);
        best->peak_rss = fmax(best->peak_rss, account->peak_rss);
    }
    /* prmon adds up all processes, so its peaks go only with its own times. */
    rks_pmon_find_workers(job);
    if (job->has_workers) {
        best->peak_vmem = fmax(best->peak_vmem, job->prmon_peaks[RKS_PRMON_VMEM]);
        best->peak_rss = fmax(best->peak_rss, job->prmon_peaks[RKS_PRMON_RSS]);
    } else if (best->stages[RKS_STAGE_OTHER].calls > 0 && !job->spans) {
        fill_gap(&best->peak_vmem, job->prmon_peaks[RKS_PRMON_VMEM]);
        fill_gap(&best->peak_rss, job->prmon_peaks[RKS_PRMON_RSS]);
    }
}

static int costliest_domain_first(const void *left, const void *right)
{
    const rks_pmon_domain_cost *a = left;
    const rks_pmon_domain_cost *b = right;
    int order = rks_pmon_larger_first(rks_pmon_domain_cpu(a, RKS_IN_EVENTS),
                                      rks_pmon_domain_cpu(b, RKS_IN_EVENTS));
    return order ? order : strcmp(a->name, b->name);
}

static int costliest_container_first(const void *left, const void *right)
{
    const rks_pmon_container *a = left;
    const rks_pmon_container *b = right;
    int order = rks_pmon_larger_first(a->cpu[RKS_TRANSFER_READ] + a->cpu[RKS_TRANSFER_WRITE],
                                      b->cpu[RKS_TRANSFER_READ] + b->cpu[RKS_TRANSFER_WRITE]);
    return order ? order : strcmp(a->name, b->name);
}

/* A file with other columns, or in another order, would otherwise be ignored in silence. */
static void check_user_domains(rks_context *ctx, const rks_pmon_job *job)
{
    const char *path = rks_setting(ctx, "domains");
    if (!path) return;
    for (size_t i = 0; i < job->components.count; i++) {
        const char *name = job->components.items[i].name;
        if (rks_names_find(&job->domains.algorithms, name, strlen(name)) < job->domains.from_option)
            return;
    }
    rks_warn(ctx,
             "%s names no component of this job; each line needs an algorithm, then its domain",
             path);
}

rks_status rks_pmon_job_load(rks_context *ctx, const char *const *paths, size_t count,
                             rks_pmon_job *job, rks_error *err)
{
    rks_pmon_job_init(job);
    RKS_TRY(rks_pmon_domains_from_option(&job->domains, ctx, err));
    for (size_t i = 0; i < count; i++) {
        rks_pmon_source *source = NULL;
        RKS_TRY(rks_pmon_source_open(ctx, paths[i], &source, err));
        rks_status status = read_parts(ctx, paths[i], source, job, err);
        rks_pmon_source_close(source);
        RKS_TRY(status);
    }
    merge_accounts(job);
    RKS_TRY(rks_pmon_charge_paths(job, err));
    RKS_TRY(rks_pmon_charge_pmonsd(job, err));
    check_user_domains(ctx, job);
    if (job->domain_costs.count)
        qsort(job->domain_costs.items, job->domain_costs.count, sizeof(rks_pmon_domain_cost),
              costliest_domain_first);
    if (job->containers.count)
        qsort(job->containers.items, job->containers.count, sizeof(rks_pmon_container),
              costliest_container_first);
    return RKS_OK;
}
