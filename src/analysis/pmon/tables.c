/* The report's tables of phases, components, domains and containers. */
#include "analysis/pmon/describe.h"
#include "base/text.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TERMINAL_ROWS = 10, FEW_ROWS = 5, MOST_ROWS = 5000 };

static const struct {
    rks_unit unit;
    double scale; /* from the job's units */
} QUANTITIES[RKS_COST_COUNT] = {
    {RKS_UNIT_SECONDS, 1e-3}, {RKS_UNIT_SECONDS, 1e-3}, {RKS_UNIT_BYTES, 1024},
    {RKS_UNIT_BYTES, 1024},   {RKS_UNIT_BYTES, 1024},   {RKS_UNIT_BYTES, 1024},
    {RKS_UNIT_COUNT, 1},      {RKS_UNIT_COUNT, 1},
};

/* A set of columns: a bit for the self cost of each measure, then one for its total. */
#define SELF(measure) (1U << (2 * (measure)))
#define TOTAL(measure) (2U << (2 * (measure)))
enum { COST_COLUMNS = 2 * RKS_COST_COUNT, ALL_TOTALS = 0xAAAA, ALL_COSTS = 0xFFFF };

static double cost_cell(const rks_pmon_cost *cost, unsigned column)
{
    return (column % 2 ? cost->total : cost->self)[column / 2] * QUANTITIES[column / 2].scale;
}

/* The columns that would say something, so that what a monitor did not measure takes no room. */
static unsigned columns_with_values(const rks_pmon_cost *cost)
{
    unsigned set = 0;
    for (unsigned column = 0; column < COST_COLUMNS; column++)
        set |= (unsigned)(fabs(cost_cell(cost, column)) > 0) << column;
    return set;
}

static rks_node *begin_cost_table(rks_node *section, const char *title, const char *what,
                                  unsigned set, size_t terminal_rows)
{
    char titles[COST_COLUMNS][24];
    rks_column columns[COST_COLUMNS + 3] = {{what, RKS_UNIT_TEXT}, {"Calls", RKS_UNIT_COUNT}};
    size_t count = 2;
    for (unsigned column = 0; column < COST_COLUMNS; column++) {
        if (!(set >> column & 1)) continue;
        snprintf(titles[column], sizeof titles[column], "%s%s",
                 rks_pmon_measure_terms[column / 2].title,
                 column % 2 && (set & ~(unsigned)ALL_TOTALS) ? " total" : "");
        columns[count++] = (rks_column){titles[column], QUANTITIES[column / 2].unit};
    }
    return rks_section_table(section, title, columns, terminal_rows);
}

static void add_cost_row(rks_node *table, const char *name, const rks_pmon_cost *cost, unsigned set)
{
    rks_cell_text(table, name);
    rks_cell(table, cost->calls);
    for (unsigned column = 0; column < COST_COLUMNS; column++)
        if (set >> column & 1) rks_cell(table, cost_cell(cost, column));
}

void rks_pmon_show_phases(const rks_pmon_job *job, rks_report *report)
{
    const rks_pmon_cost *stages = job->account.stages;
    unsigned set = 0;
    for (size_t stage = 0; stage < RKS_STAGE_OTHER; stage++)
        set |= columns_with_values(&stages[stage]) & ALL_TOTALS & ~TOTAL(RKS_COST_FREES);
    if (!set) return;
    rks_node *section = rks_report_section(report, "phases", "Phases");
    rks_node *table =
        begin_cost_table(section, "Time and change of memory", "Phase", set, RKS_STAGE_COUNT);
    for (size_t stage = 0; stage < RKS_STAGE_COUNT; stage++)
        if (stages[stage].calls > 0)
            add_cost_row(table, rks_pmon_stage_terms[stage].title, &stages[stage], set);
    if (job->account.file == job->accounts[RKS_FROM_METADATA].file)
        rks_section_note(section, "These are from the metadata, which leaves out the first event.");
    if (job->has_coarse_wall)
        rks_section_note(section, "PerfMon's wall clock moves in coarse steps, typically 256 ms: "
                                  "only long calls and sums of many have a meaningful wall time.");
}

static const struct listing {
    const char *section; /* NULL to stay in the one before */
    const char *heading;
    const char *title;
    const char *kind;
    unsigned stages;
    size_t terminal_rows;
} LISTINGS[] = {
    {"events", "Event loop", "Events after the first", NULL, 1 << RKS_STAGE_EVENT_LOOP,
     TERMINAL_ROWS},
    {NULL, NULL, "First event", NULL, 1 << RKS_STAGE_FIRST_EVENT, FEW_ROWS},
    {"setup", "Initialise and finalise", "Initialise", NULL, 1 << RKS_STAGE_INITIALISE, FEW_ROWS},
    {NULL, NULL, "Finalise", NULL, 1 << RKS_STAGE_FINALISE, FEW_ROWS},
    {"conditions", "Conditions data", "Callbacks", "cbk", RKS_IN_JOB, FEW_ROWS},
    {NULL, NULL, "Loading", "preLoadProxy", RKS_IN_JOB, FEW_ROWS},
    {"libraries", "Loaded libraries", "Loading time and memory", "dso", RKS_IN_JOB, FEW_ROWS},
    {"components", "All components", "Whole job", NULL, RKS_IN_JOB, 0},
};

static void show_ranking(const rks_pmon_job *job, rks_node *section, const struct listing *listing,
                         const rks_pmon_ranking *ranking)
{
    const unsigned brief = SELF(RKS_COST_CPU) | TOTAL(RKS_COST_CPU) | SELF(RKS_COST_WALL) |
                           SELF(RKS_COST_VMEM) | SELF(RKS_COST_HEAP) | SELF(RKS_COST_ALLOCATIONS);
    size_t count = RKS_MIN(ranking->count, (size_t)MOST_ROWS);
    unsigned set = SELF(RKS_COST_CPU);
    for (size_t i = 0; i < count; i++)
        if (!rks_pmon_is_remainder(ranking->items[i].component))
            set |= columns_with_values(&ranking->items[i].cost);
    set &= listing->terminal_rows ? brief : ALL_COSTS;
    if (job->lacks_self) set = (set << 1) & ALL_TOTALS;
    rks_node *table =
        begin_cost_table(section, listing->title, "Name", set, listing->terminal_rows);
    for (const rks_pmon_ranked *row = ranking->items; row < ranking->items + count; row++)
        add_cost_row(table,
                     rks_pmon_is_remainder(row->component) ? RKS_PMON_REMAINDER
                                                           : row->component->name,
                     &row->cost, set);
    if (count < ranking->count)
        rks_section_note(section, "The table stops at %s of %s rows; JSON and CSV have them all.",
                         rks_count((double)count).text, rks_count((double)ranking->count).text);
}

static const char *explain_event_costs(const rks_pmon_job *job)
{
    if (job->lacks_self) return "PerfMonMT's costs include those of nested components.";
    if (job->has_algorithm_spans)
        return "Costs are a component's own; totals add those of what it calls.";
    if (job->pmonsd_rows.count)
        return "Costs are a component's own, from the rounded means of the PMonSD report.";
    return "The stream was written in fast mode, so only the job's .pmonsd.txt has the costs of "
           "algorithms. Name that file too.";
}

rks_status rks_pmon_show_components(const rks_pmon_job *job, rks_report *report, rks_error *err)
{
    rks_pmon_ranking ranking = {0};
    rks_status status = RKS_OK;
    const struct listing *opener = LISTINGS;
    rks_node *section = NULL;
    for (const struct listing *listing = LISTINGS; listing < LISTINGS + RKS_COUNT(LISTINGS);
         listing++) {
        if (listing->section) {
            opener = listing;
            section = NULL;
        }
        status = rks_pmon_rank(job, listing->kind, listing->stages, &ranking, err);
        if (status != RKS_OK) break;
        if (ranking.count == 0) continue;
        if (!section) {
            section = rks_report_section(report, opener->section, opener->heading);
            if (opener == LISTINGS) rks_section_note(section, "%s", explain_event_costs(job));
        }
        show_ranking(job, section, listing, &ranking);
    }
    free(ranking.items);
    return status;
}

static void note_unmapped(const rks_pmon_job *job, rks_node *section)
{
    const rks_pmon_component *costliest = NULL;
    double most = -INFINITY;
    size_t count = 0;
    for (size_t i = 0; i < job->components.count; i++) {
        const rks_pmon_component *component = &job->components.items[i];
        rks_pmon_cost cost = rks_pmon_cost_in(component->stages, 1 << RKS_STAGE_EVENT_LOOP);
        if (cost.calls == 0 || !component->domain ||
            rks_pmon_domain_of(&job->domains, component->kind, component->name) ||
            (strcmp(component->domain, RKS_PMON_ADMIN) != 0 &&
             strcmp(component->domain, RKS_PMON_UNASSIGNED) != 0))
            continue;
        count++;
        if (cost.self[RKS_COST_CPU] > most) {
            most = cost.self[RKS_COST_CPU];
            costliest = component;
        }
    }
    if (costliest)
        rks_section_note(section,
                         "Algorithms without a domain, such as %s, count as '%s' (%s in all). "
                         "Assign them with --domains FILE.",
                         costliest->name, costliest->domain, rks_count((double)count).text);
}

void rks_pmon_show_domains(const rks_pmon_job *job, rks_report *report)
{
    static const rks_column columns[] = {{"Domain", RKS_UNIT_TEXT},
                                         {"CPU in events", RKS_UNIT_SECONDS},
                                         {"Share", RKS_UNIT_RATIO},
                                         {"CPU per event", RKS_UNIT_SECONDS},
                                         {"Vmem per event", RKS_UNIT_BYTES},
                                         {"CPU in the job", RKS_UNIT_SECONDS},
                                         {0}};
    double whole = 0;
    for (size_t i = 0; i < job->domain_costs.count; i++)
        whole += rks_pmon_domain_cpu(&job->domain_costs.items[i], RKS_IN_EVENTS);
    if (!(whole > 0)) return;
    rks_node *section = rks_report_section(report, "domains", "Domains");
    rks_node *table =
        rks_section_table(section, "Costs by domain", columns, 2 * (size_t)TERMINAL_ROWS);
    for (size_t i = 0; i < RKS_MIN(job->domain_costs.count, (size_t)MOST_ROWS); i++) {
        const rks_pmon_domain_cost *domain = &job->domain_costs.items[i];
        double cpu = rks_pmon_domain_cpu(domain, RKS_IN_EVENTS);
        rks_cell_text(table, domain->name);
        rks_cell(table, cpu / 1000);
        rks_cell(table, cpu / whole);
        rks_cell(table, rks_pmon_per_event(job, domain->cpu[RKS_STAGE_EVENT_LOOP]) / 1000);
        rks_cell(table, rks_pmon_per_event(job, domain->loop_vmem) * 1024);
        rks_cell(table, rks_pmon_domain_cpu(domain, RKS_IN_JOB) / 1000);
    }
    if (job->lacks_self)
        rks_section_note(section, "A nested component counts again in its caller's domain.");
    note_unmapped(job, section);
}

void rks_pmon_show_containers(const rks_pmon_job *job, rks_report *report)
{
    static const rks_column columns[] = {
        {"Container", RKS_UNIT_TEXT},       {"Events", RKS_UNIT_COUNT},  {"Read", RKS_UNIT_SECONDS},
        {"Read in ROOT", RKS_UNIT_SECONDS}, {"Write", RKS_UNIT_SECONDS}, {0}};
    if (job->containers.count == 0) return;
    rks_node *section = rks_report_section(report, "io", "I/O containers");
    rks_node *table = rks_section_table(section, "CPU time", columns, TERMINAL_ROWS);
    for (size_t i = 0; i < RKS_MIN(job->containers.count, (size_t)MOST_ROWS); i++) {
        const rks_pmon_container *container = &job->containers.items[i];
        bool is_commit = strcmp(container->name, RKS_PMON_SLICE "Io") == 0;
        rks_cell_text(table, is_commit ? "(commit of the output file)" : container->name);
        rks_cell(table, container->records);
        for (size_t transfer = 0; transfer < RKS_TRANSFER_COUNT; transfer++)
            rks_cell(table, container->cpu[transfer] / 1000);
    }
    rks_section_note(section, "PerfMon records only a container's last transfer in each event.");
}
