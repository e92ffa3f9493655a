/* What changed between two jobs. Event costs are per event, so the jobs' lengths may differ. */
#include "analysis/pmon/commands.h"
#include "analysis/pmon/describe.h"
#include "analysis/pmon/leaks.h"
#include "base/text.h"
#include "report/compare.h"
#include <math.h>
#include <string.h>

enum { PHASES, COMPONENTS, DOMAINS, ONCE, MEMORY, LEAKS, TABLES };
enum { NAMED_CHANGES = 3 };

/* The share of an event's time from which a component's slowdown is a finding. */
static const double NOTABLE = 0.01;
/* Without a gate, the growth of peak memory from which it is a finding. */
static const double NOTABLE_MEMORY = 0.05;

static const rks_change_table LAYOUTS[TABLES] = {
    {"phases", "CPU time of the phases", "Phase", RKS_UNIT_SECONDS, RKS_STAGE_COUNT},
    {"components", "CPU per event, by component", "Component", RKS_UNIT_SECONDS, 15},
    {"domains", "CPU per event, by domain", "Domain", RKS_UNIT_SECONDS, 10},
    {"setup", "CPU outside the event loop, by component", "Component", RKS_UNIT_SECONDS, 10},
    {"memory", "Memory", "Figure", RKS_UNIT_BYTES, 4},
    {"leaks", "Leak per event", "Component", RKS_UNIT_BYTES, 10},
};

typedef struct comparison {
    rks_changes tables[TABLES];
    rks_change events;
    rks_change per_event;
    rks_change whole;
    rks_change growth; /* of the job, in KiB per event */
    bool grows_seriously;
    rks_pmon_trend trends[2];                 /* by side */
    rks_change peak_pss, peak_rss, peak_vmem; /* in bytes */
} comparison;

/* Some callbacks are named by an address, which differs from run to run. */
static const char *lasting_name(rks_pmon_job *job, const rks_pmon_component *component)
{
    enum { LONGEST_OFFSET = 6 };
    if (rks_pmon_is_remainder(component)) return RKS_PMON_REMAINDER;
    const char *name = component->name;
    const char *offset = strcmp(component->kind, "cbk") == 0 ? strstr(name, "{+") : NULL;
    if (!offset || strspn(offset + 2, "0123456789abcdef") <= LONGEST_OFFSET) return name;
    return rks_arena_printf(&job->arena, "%.*s{+address}", (int)(offset - name), name);
}

static rks_status add_component(rks_changes *tables, rks_side side, rks_pmon_job *job,
                                const rks_pmon_component *component, rks_error *err)
{
    const char *name = lasting_name(job, component);
    if (!name) return rks_fail_memory(err);
    const rks_pmon_cost *loop = &component->stages[RKS_STAGE_EVENT_LOOP];
    rks_pmon_cost once =
        rks_pmon_cost_in(component->stages, RKS_IN_JOB & ~(1 << RKS_STAGE_EVENT_LOOP));
    double leak = rks_pmon_leak_rate(job, component);
    if (loop->calls > 0)
        RKS_TRY(rks_changes_add(&tables[COMPONENTS], side, name,
                                rks_pmon_per_event(job, loop->self[RKS_COST_CPU]) / 1000, err));
    if (once.calls > 0)
        RKS_TRY(rks_changes_add(&tables[ONCE], side, name, once.self[RKS_COST_CPU] / 1000, err));
    return leak > 0 ? rks_changes_add(&tables[LEAKS], side, name, leak * 1024, err) : RKS_OK;
}

static rks_status add_job(comparison *c, rks_side side, rks_pmon_job *job, rks_error *err)
{
    const rks_pmon_account *account = &job->account;
    rks_changes *tables = c->tables;
    c->events.value[side] = account->events;
    c->growth.value[side] = rks_pmon_job_growth(job);
    if (side == RKS_AFTER) c->grows_seriously = rks_pmon_grows_seriously(job);
    c->whole.value[side] = rks_pmon_job_total(job, RKS_COST_CPU) / 1000;
    c->per_event.value[side] =
        rks_pmon_per_event(job, account->stages[RKS_STAGE_EVENT_LOOP].total[RKS_COST_CPU]) / 1000;
    for (size_t stage = 0; stage < RKS_STAGE_COUNT; stage++)
        if (account->stages[stage].calls > 0)
            RKS_TRY(rks_changes_add(&tables[PHASES], side, rks_pmon_stage_terms[stage].title,
                                    account->stages[stage].total[RKS_COST_CPU] / 1000, err));
    for (size_t i = 0; i < job->components.count; i++)
        RKS_TRY(add_component(tables, side, job, &job->components.items[i], err));
    for (size_t i = 0; i < job->domain_costs.count; i++) {
        const rks_pmon_domain_cost *domain = &job->domain_costs.items[i];
        double cpu = rks_pmon_per_event(job, domain->cpu[RKS_STAGE_EVENT_LOOP]) / 1000;
        if (cpu != 0) RKS_TRY(rks_changes_add(&tables[DOMAINS], side, domain->name, cpu, err));
    }
    c->trends[side] = rks_pmon_memory_trend(job);
    c->peak_vmem.value[side] = account->peak_vmem * 1024;
    c->peak_rss.value[side] = account->peak_rss * 1024;
    c->peak_pss.value[side] = job->prmon_peaks[RKS_PRMON_PSS] * 1024;
    const rks_change *peaks[] = {&c->peak_vmem, &c->peak_rss, &c->peak_pss};
    for (size_t i = 0; i < RKS_COUNT(peaks); i++)
        RKS_TRY(rks_changes_add(&tables[MEMORY], side, peaks[i]->name, peaks[i]->value[side], err));
    return rks_changes_add(&tables[MEMORY], side, "Vmem growth per event",
                           c->growth.value[side] * 1024, err);
}

static void name_slowdowns(const comparison *c, rks_report *report)
{
    const rks_changes *components = &c->tables[COMPONENTS];
    for (size_t i = 0, named = 0; i < components->rows.count && named < NAMED_CHANGES; i++) {
        const rks_change *change = &components->rows.items[i];
        double amount = rks_change_amount(change);
        if (!(amount > c->per_event.value[RKS_BEFORE] * NOTABLE)) continue;
        rks_finding finding = {
            .id = "slower_component",
            .level = rks_change_amount(&c->per_event) > 0 ? RKS_LEVEL_WARN : RKS_LEVEL_INFO,
            .seconds = amount * (c->events.value[RKS_AFTER] - 1),
            .advice = "Look at what changed in this component, its settings or its input."};
        rks_node *node = rks_report_finding(
            report, &finding, "%s takes %s more CPU per event, now %s.", change->name,
            rks_seconds(amount).text, rks_seconds(change->value[RKS_AFTER]).text);
        rks_put_text(node, "component", change->name);
        named++;
    }
}

static bool is_new_leak(const rks_change *leak)
{
    return leak->value[RKS_AFTER] > 2 * fmax(leak->value[RKS_BEFORE], 0);
}

static bool has_new_leak(const rks_changes *leaks)
{
    for (size_t i = 0; i < leaks->rows.count; i++)
        if (is_new_leak(&leaks->rows.items[i])) return true;
    return false;
}

static void name_leaks(const rks_changes *leaks, rks_report *report)
{
    for (size_t i = 0, named = 0; i < leaks->rows.count && named < NAMED_CHANGES; i++) {
        const rks_change *change = &leaks->rows.items[i];
        if (!is_new_leak(change)) continue;
        rks_finding finding = {.id = "new_leak",
                               .level = RKS_LEVEL_HIGH,
                               .advice = "Look for an allocation that was added to its event code.",
                               .leads = true};
        rks_node *node =
            rks_report_finding(report, &finding, "%s now leaks %s per event, up from %s.",
                               change->name, rks_bytes(change->value[RKS_AFTER]).text,
                               rks_bytes(fmax(change->value[RKS_BEFORE], 0)).text);
        rks_put_text(node, "component", change->name);
        rks_put_number(node, "kb_per_event", change->value[RKS_AFTER] / 1024);
        named++;
    }
}

/* A multi-threaded job measures no component's memory. */
static bool grows_anew_per_event(const comparison *c)
{
    return c->grows_seriously && c->growth.value[RKS_AFTER] > 2 * c->growth.value[RKS_BEFORE];
}

static bool grows_anew_over_time(const comparison *c)
{
    return c->trends[RKS_BEFORE].kind != RKS_PMON_NO_SERIES &&
           c->trends[RKS_AFTER].kb_per_second > 2 * c->trends[RKS_BEFORE].kb_per_second;
}

static void name_new_growth(const comparison *c, rks_report *report)
{
    rks_finding finding = {.id = "memory_growth",
                           .level = RKS_LEVEL_WARN,
                           .advice = "'rankscope report' on the later job says how to find it.",
                           .leads = true};
    if (grows_anew_per_event(c)) {
        const double *kb = c->growth.value;
        rks_node *node = rks_report_finding(
            report, &finding, "Vmem now grows by %s per event, up from %s.",
            rks_bytes(kb[RKS_AFTER] * 1024).text, rks_bytes(kb[RKS_BEFORE] * 1024).text);
        rks_put_number(node, "kb_per_event", kb[RKS_AFTER]);
    } else if (grows_anew_over_time(c)) {
        double kb = c->trends[RKS_AFTER].kb_per_second * 60;
        rks_node *node = rks_report_finding(report, &finding, "Memory now grows by %s a minute.",
                                            rks_bytes(kb * 1024).text);
        rks_put_number(node, "kb_per_minute", kb);
    }
}

/* The peak that says most of the memory in use, if it grew by more than a share; otherwise NULL.
 * RSS counts pages that processes share once for each, and vmem also counts untouched ones. */
static const rks_change *grown_peak(const comparison *c, double share)
{
    const rks_change *peaks[] = {&c->peak_pss, &c->peak_rss, &c->peak_vmem};
    for (size_t i = 0; i < RKS_COUNT(peaks); i++) {
        const double *bytes = peaks[i]->value;
        if (bytes[RKS_BEFORE] > 0 && bytes[RKS_AFTER] > 0)
            return rks_change_amount(peaks[i]) > share * bytes[RKS_BEFORE] ? peaks[i] : NULL;
    }
    return NULL;
}

static void name_grown_peak(const rks_change *peak, bool trips_gate, rks_report *report)
{
    rks_finding finding = {.id = "more_memory",
                           .level = trips_gate ? RKS_LEVEL_HIGH : RKS_LEVEL_WARN,
                           .advice = "Compare the memory of the phases in the two jobs' reports.",
                           .leads = true};
    rks_report_finding(report, &finding, "%s rose by %s, from %s to %s.", peak->name,
                       rks_percent(rks_change_amount(peak) / peak->value[RKS_BEFORE]).text,
                       rks_bytes(peak->value[RKS_BEFORE]).text,
                       rks_bytes(peak->value[RKS_AFTER]).text);
}

static rks_status show(rks_context *ctx, comparison *c, double allowance, rks_report *report,
                       rks_error *err)
{
    bool per_event = !isnan(c->per_event.value[RKS_BEFORE] + c->per_event.value[RKS_AFTER]);
    const rks_change *peak = grown_peak(c, isnan(allowance) ? NOTABLE_MEMORY : allowance);
    bool new_leak = has_new_leak(&c->tables[LEAKS]);
    const char *failure = peak ? "the peak of memory grew" : NULL;
    if (new_leak || grows_anew_per_event(c) || grows_anew_over_time(c))
        failure = "there is a new leak";
    RKS_TRY(rks_compare_gate(ctx, report, per_event ? &c->per_event : &c->whole, failure, err));
    rks_node *events = rks_put_object(rks_report_data(report), "events");
    rks_put_number(events, "before", c->events.value[RKS_BEFORE]);
    rks_put_number(events, "after", c->events.value[RKS_AFTER]);

    rks_node *section = rks_report_section(report, "changes", "Changes");
    if (fabs(c->events.value[RKS_AFTER] - c->events.value[RKS_BEFORE]) > 0)
        rks_section_note(section, "The jobs ran %s and %s events.",
                         rks_count(c->events.value[RKS_BEFORE]).text,
                         rks_count(c->events.value[RKS_AFTER]).text);
    for (size_t i = 0; i < TABLES; i++) {
        rks_changes *table = &c->tables[i];
        if (i != PHASES && i != MEMORY) rks_changes_sort(table);
        rks_compare_table(report, section, &LAYOUTS[i], table->rows.items, table->rows.count);
    }
    name_slowdowns(c, report);
    name_leaks(&c->tables[LEAKS], report);
    if (!new_leak) name_new_growth(c, report);
    if (peak) name_grown_peak(peak, !isnan(allowance), report);
    return RKS_OK;
}

rks_status rks_pmon_diff(rks_context *ctx, const char *const *paths, size_t count,
                         rks_report *report, rks_error *err)
{
    if (count != 2)
        return rks_fail(err, RKS_ERR_USAGE, "a diff of PerfMon files takes two, not %zu", count);
    RKS_TRY(rks_pmon_refuse_window(ctx, "diff", err));
    double allowance;
    rks_status status = rks_compare_allowance(ctx, &allowance, err);
    comparison c = {.per_event.name = "CPU time per event",
                    .whole.name = "CPU time of the job",
                    .peak_pss.name = "Peak PSS",
                    .peak_rss.name = "Peak RSS",
                    .peak_vmem.name = "Peak vmem"};
    for (rks_side side = RKS_BEFORE; side <= RKS_AFTER && status == RKS_OK; side++) {
        rks_pmon_job job;
        status = rks_pmon_job_load(ctx, &paths[side], 1, &job, err);
        if (status == RKS_OK) status = add_job(&c, side, &job, err);
        rks_pmon_job_release(&job);
    }
    rks_report_title(report, "From %s to %s", paths[RKS_BEFORE], paths[RKS_AFTER]);
    if (status == RKS_OK) status = show(ctx, &c, allowance, report, err);
    for (size_t i = 0; i < TABLES; i++)
        rks_changes_release(&c.tables[i]);
    return status;
}
