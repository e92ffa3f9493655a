/* What changed between runs, and how a series of them scales. */
#include "analysis/trace/analysis.h"
#include "analysis/trace/show.h"
#include "report/compare.h"
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { NAMED_CHANGES = 3, FIRST_FACTOR_COLUMN = 6 };
/* A change gets a finding if it is this part of the longer run. */
static const double NOTABLE_CHANGE = 0.01;

struct run {
    const char *name;
    uint32_t ranks;
    double threads;
    double duration; /* seconds, as all below */
    double work;     /* from MPI_Init to MPI_Finalize */
    double useful;
    double steps; /* how many a rank has, or 0 */
    double step;  /* their mean length */
    double factors[RKS_FACTORS];
    double waits[RKS_WAIT_KINDS]; /* per thread */
};

struct diff {
    rks_report *report;
    struct run *runs;
    size_t count;
    rks_changes regions; /* exclusive time per thread */
    rks_changes phases;
    bool threaded;
    bool weak;
    bool per_step;
};

static double threads_used(const rks_study *study)
{
    return fmax(round(study->efficiency.threads), study->scope.rank_count);
}

/* PyTorch renames its loader's region once that has workers, which is the usual fix. */
static const char *compared_name(const rks_defs *defs, uint32_t region)
{
    const rks_region *found = rks_region_at(defs, region);
    return found->role == RKS_ROLE_DATA_LOADER ? "enumerate(DataLoader)" : found->name;
}

static rks_status add_regions(struct diff *diff, rks_side side, const rks_study *study,
                              rks_error *err)
{
    const rks_profile *profile = &study->profile;
    diff->threaded |= threads_used(study) > study->scope.rank_count;
    for (uint32_t region = 0; region < profile->region_count; region++) {
        if (!profile->regions[region].calls && !profile->regions[region].inclusive) continue;
        bool apart = rks_region_traits(study->defs, region) & (RKS_TRAIT_INIT | RKS_TRAIT_FINALIZE);
        double seconds = rks_defs_seconds(study->defs, (double)profile->exclusive[region].total);
        RKS_TRY(rks_changes_add(
            apart ? &diff->phases : &diff->regions, side, compared_name(study->defs, region),
            seconds / (apart ? study->scope.rank_count : threads_used(study)), err));
    }
    return RKS_OK;
}

static void count_steps(struct run *run, const rks_study *study)
{
    double count = 0;
    double ticks = 0;
    for (size_t at = 0; at < study->gpu.steps.count; at++) {
        const rks_spread *length = &study->gpu.steps.items[at].figures[RKS_STEP_LENGTH];
        count += (double)length->locations;
        ticks += (double)length->total;
    }
    if (count == 0) return;
    run->steps = count / run->ranks;
    run->step = rks_defs_seconds(study->defs, ticks / count);
}

static rks_status read_run(rks_context *ctx, struct diff *diff, rks_trace *trace, size_t index,
                           rks_error *err)
{
    rks_study *study;
    RKS_TRY(rks_study_run(ctx, trace, RKS_STUDY_FULL, NULL, &study, err));
    const rks_defs *defs = study->defs;
    const rks_efficiency *e = &study->efficiency;
    struct run *run = &diff->runs[index];
    *run =
        (struct run){.name = study->name,
                     .ranks = study->scope.rank_count,
                     .threads = threads_used(study),
                     .duration = rks_defs_seconds(defs, (double)(study->end - study->begin)),
                     .work = rks_defs_seconds(defs, (double)(study->work_end - study->work_begin)),
                     .useful = rks_defs_seconds(defs, e->useful_sum)};
    memcpy(run->factors, e->factors, sizeof run->factors);
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++)
        run->waits[kind] = rks_wait_seconds(study, kind) / run->threads;
    count_steps(run, study);
    rks_warn_of_clocks(ctx, study);
    rks_status st = RKS_OK;
    if (index == 0 || index == diff->count - 1)
        st = add_regions(diff, index ? RKS_AFTER : RKS_BEFORE, study, err);
    rks_study_close(study);
    return st;
}

static int biggest_first(const void *a, const void *b)
{
    double x = fabs(rks_change_amount(a));
    double y = fabs(rks_change_amount(b));
    if (x != y) return x > y ? -1 : 1;
    return strcmp(((const rks_change *)a)->name, ((const rks_change *)b)->name);
}

static const char *advice_on(const rks_change *change)
{
    if (rks_change_amount(change) < 0) return "Nothing to do.";
    if (rks_roles[rks_role_of_name(change->name)].properties & (RKS_IS_MPI | RKS_IS_GROUP_CALL))
        return "This is often waiting: 'rankscope report' on the later run names the delay behind "
               "it.";
    return "Look at what changed in its code or its input. 'rankscope report' on each run gives "
           "its calls, and whether a few ranks or all are slower.";
}

static const char *unit_of(const struct diff *diff)
{
    if (diff->per_step) return diff->threaded ? "thread and step" : "rank and step";
    return diff->threaded ? "thread" : "rank";
}

static void tell_changes(const struct diff *diff, double longer_run)
{
    const rks_change *changes = diff->regions.rows.items;
    for (size_t i = 0; i < RKS_MIN(diff->regions.rows.count, NAMED_CHANGES); i++) {
        double amount = rks_change_amount(&changes[i]);
        if (amount == 0 || fabs(amount) < NOTABLE_CHANGE * longer_run) break;
        bool slower = amount > 0;
        rks_node *finding = rks_report_finding(
            diff->report,
            &(rks_finding){.id = slower ? "region_slower" : "region_faster",
                           .level = slower ? RKS_LEVEL_WARN : RKS_LEVEL_OK,
                           .seconds = slower ? amount : 0,
                           .advice = advice_on(&changes[i])},
            "`%s` takes %s %s per %s.", changes[i].name, rks_seconds(fabs(amount)).text,
            slower ? "more" : "less", unit_of(diff));
        rks_put_text(finding, "region", changes[i].name);
        const double *value = changes[i].value;
        rks_finding_evidence(finding, "Its exclusive time went from %s to %s.",
                             isnan(value[0]) ? "none" : rks_seconds(value[0]).text,
                             isnan(value[1]) ? "none" : rks_seconds(value[1]).text);
    }
}

static void show_regions(struct diff *diff)
{
    rks_node *section = rks_report_section(diff->report, "regions", "Regions");
    rks_section_note(section, "Times are means per %s, so that runs of any size compare.",
                     unit_of(diff));
    rks_compare_table(
        diff->report, section,
        &(rks_change_table){"regions", "Exclusive time", "Region", RKS_UNIT_SECONDS, 10},
        diff->regions.rows.items, diff->regions.rows.count);
    if (diff->phases.rows.count)
        rks_compare_table(diff->report, section,
                          &(rks_change_table){"phases", "Start-up and finalisation", "Region",
                                              RKS_UNIT_SECONDS, 3},
                          diff->phases.rows.items, diff->phases.rows.count);
}

static void show_waits(const struct diff *diff, const struct run *before, const struct run *after)
{
    rks_report *report = diff->report;
    rks_change changes[RKS_WAIT_KINDS];
    size_t count = 0;
    bool unknown = false;
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++) {
        if (isnan(before->waits[kind]) || isnan(after->waits[kind]))
            unknown = true;
        else if (before->waits[kind] > 0 || after->waits[kind] > 0)
            changes[count++] =
                (rks_change){rks_wait_states[kind].name, {before->waits[kind], after->waits[kind]}};
    }
    qsort(changes, count, sizeof *changes, biggest_first);
    rks_node *section = count || unknown ? rks_report_section(report, "waits", "Waiting") : NULL;
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++)
        if (isnan(before->waits[kind]) || isnan(after->waits[kind]))
            rks_section_note(section, "%s is unknown: a trace lacks the records for it.",
                             rks_wait_states[kind].name);
    if (diff->per_step) rks_section_note(section, "Times are means per step.");
    rks_compare_table(report, count ? section : NULL,
                      &(rks_change_table){"waits", diff->threaded ? "Per thread" : "Per rank",
                                          "Wait state", RKS_UNIT_SECONDS, RKS_WAIT_KINDS},
                      changes, count);
}

static void show_efficiency(rks_report *report, const struct run *before, const struct run *after)
{
    rks_change changes[RKS_FACTORS];
    size_t count = 0;
    for (int factor = 0; factor < RKS_FACTORS; factor++)
        if (!isnan(before->factors[factor]) && !isnan(after->factors[factor]))
            changes[count++] = (rks_change){rks_factors[factor].name,
                                            {before->factors[factor], after->factors[factor]}};
    qsort(changes, count, sizeof *changes, biggest_first);
    rks_compare_table(
        report, rks_report_section(report, "efficiency", "Efficiency"),
        &(rks_change_table){"efficiency", "POP's factors", "Factor", RKS_UNIT_RATIO, RKS_FACTORS},
        changes, count);
}

static int fewest_threads_first(const void *a, const void *b)
{
    const struct run *x = a;
    const struct run *y = b;
    if (x->threads != y->threads) return x->threads < y->threads ? -1 : 1;
    if (x->ranks != y->ranks) return x->ranks < y->ranks ? -1 : 1;
    return strcmp(x->name, y->name);
}

static void show_scaling(struct diff *diff)
{
    static const char *const keys[] = {"global", "computation_scaling"};
    rks_column columns[FIRST_FACTOR_COLUMN + RKS_FACTORS + 1] = {
        {"Ranks", RKS_UNIT_COUNT},  {"Threads", RKS_UNIT_COUNT},
        {"Time", RKS_UNIT_SECONDS}, {"Speed-up", RKS_UNIT_NUMBER},
        {"Global", RKS_UNIT_RATIO}, {"Comp. scaling", RKS_UNIT_RATIO}};
    for (int factor = 0; factor <= RKS_FACTOR_COMMUNICATION; factor++)
        columns[FIRST_FACTOR_COLUMN + factor] =
            (rks_column){rks_factors[factor].name, RKS_UNIT_RATIO};
    qsort(diff->runs, diff->count, sizeof *diff->runs, fewest_threads_first);
    const struct run *reference = diff->runs;

    rks_node *list = rks_put_list(rks_report_data(diff->report), "scaling");
    rks_node *section = rks_report_section(diff->report, "scaling", "Scaling");
    rks_section_note(section,
                     "%s scaling against %s, %s. Global "
                     "efficiency is computation scaling times parallel efficiency.",
                     diff->weak ? "Weak" : "Strong", reference->name,
                     diff->per_step ? "per step" : "between MPI_Init and MPI_Finalize");
    const struct run *largest = &diff->runs[diff->count - 1];
    double growth = largest->threads / reference->threads;
    if (!diff->weak && growth > 1 && largest->useful > sqrt(growth) * reference->useful)
        rks_section_note(
            section,
            "The useful time grows with the threads. If the problem does too, use --weak.");
    rks_node *table = rks_section_table(section, "POP scaling table", columns, diff->count);
    for (const struct run *run = diff->runs; run < diff->runs + diff->count; run++) {
        double problem = diff->weak ? run->threads / reference->threads : 1;
        double scaling = run->useful > 0 ? problem * reference->useful / run->useful : NAN;
        double speedup = run->work > 0 ? problem * reference->work / run->work : NAN;
        const double figures[] = {scaling * run->factors[RKS_FACTOR_PARALLEL], scaling};
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "input", run->name);
        rks_put_integer(node, "ranks", run->ranks);
        rks_put_number(node, "threads", run->threads);
        rks_put_number(node, "time_s", run->work);
        rks_put_number(node, "speedup", speedup);
        rks_cell(table, run->ranks);
        rks_cell(table, run->threads);
        rks_cell(table, run->work);
        rks_cell(table, speedup);
        for (size_t i = 0; i < RKS_COUNT(keys); i++) {
            rks_put_number(node, keys[i], figures[i]);
            rks_cell(table, figures[i]);
        }
        for (int factor = 0; factor < RKS_FACTORS; factor++) {
            rks_put_number(node, rks_factors[factor].key, run->factors[factor]);
            if (factor <= RKS_FACTOR_COMMUNICATION) rks_cell(table, run->factors[factor]);
        }
    }
}

/* How many steps a profiler records is the user's choice, and says nothing about speed. */
static void compare_per_step_if_needed(struct diff *diff)
{
    struct run *end = diff->runs + diff->count;
    bool differ = false;
    for (const struct run *run = diff->runs; run < end; run++) {
        if (run->steps == 0) return;
        differ |= run->steps != diff->runs->steps;
    }
    if (!differ) return;
    diff->per_step = true;
    for (struct run *run = diff->runs; run < end; run++) {
        run->work = run->step;
        run->useful /= run->steps;
        for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++)
            run->waits[kind] /= run->steps;
    }
    for (size_t at = 0; at < diff->regions.rows.count; at++) {
        diff->regions.rows.items[at].value[RKS_BEFORE] /= diff->runs->steps;
        diff->regions.rows.items[at].value[RKS_AFTER] /= end[-1].steps;
    }
}

static rks_status show_diff(rks_context *ctx, struct diff *diff, rks_error *err)
{
    compare_per_step_if_needed(diff);
    const struct run before = diff->runs[0];
    const struct run after = diff->runs[diff->count - 1];
    rks_report_title(diff->report, "%s against %s", after.name, before.name);
    /* Start-up varies from run to run, and would hide or fake a change in the solver. */
    rks_change verdict = {"Time from MPI_Init to MPI_Finalize", {before.work, after.work}};
    if (diff->per_step)
        verdict.name = "Time of a step";
    else if ((before.work == before.duration && after.work == after.duration) || before.work == 0)
        verdict = (rks_change){"Run time", {before.duration, after.duration}};
    RKS_TRY(rks_compare_verdict(ctx, diff->report, &verdict, err));
    if (before.ranks == after.ranks)
        rks_fact(rks_report_headline(diff->report), "Ranks", RKS_UNIT_COUNT, after.ranks);
    else
        rks_fact_text(rks_report_headline(diff->report), "Ranks", "%s, then %s",
                      rks_count(before.ranks).text, rks_count(after.ranks).text);
    rks_node *list = rks_put_list(rks_report_data(diff->report), "runs");
    for (const struct run *run = diff->runs; run < diff->runs + diff->count; run++) {
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "input", run->name);
        rks_put_integer(node, "ranks", run->ranks);
        rks_put_number(node, "duration_s", run->duration);
    }
    rks_changes_sort(&diff->regions);
    rks_changes_sort(&diff->phases);
    tell_changes(diff, fmax(before.work, after.work));
    if (diff->count > 2 || before.ranks != after.ranks || before.threads != after.threads)
        show_scaling(diff);
    show_regions(diff);
    show_waits(diff, &before, &after);
    show_efficiency(diff->report, &before, &after);
    return RKS_OK;
}

rks_status rks_analysis_diff(rks_context *ctx, rks_trace *const *traces, size_t count,
                             rks_report *report, rks_error *err)
{
    double allowance;
    RKS_TRY(rks_compare_allowance(ctx, &allowance, err));
    struct diff diff = {.report = report, .runs = calloc(count, sizeof *diff.runs), .count = count};
    diff.weak = rks_setting(ctx, "weak") != NULL;
    rks_status st = diff.runs ? RKS_OK : rks_fail_memory(err);
    for (size_t i = 0; st == RKS_OK && i < count; i++)
        st = read_run(ctx, &diff, traces[i], i, err);
    if (st == RKS_OK) st = show_diff(ctx, &diff, err);
    free(diff.runs);
    rks_changes_release(&diff.regions);
    rks_changes_release(&diff.phases);
    return st;
}
