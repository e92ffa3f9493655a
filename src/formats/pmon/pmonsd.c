/* The PMonSD report: mean self costs per component, and snapshots of the whole job. */
#include "base/decimal.h"
#include "formats/pmon/readers.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 1000000 };
enum { CPU, WALL, VMEM, HEAP, COLUMNS };

/* Consecutive snapshots enclose the stages from initialisation on. */
static const char *const SNAPSHOTS[] = {"snapshot_pre_ini", "snapshot_post_ini",
                                        "snapshot_post_1stevt", "snapshot_post_lastevt",
                                        "snapshot_post_fin"};

typedef struct reading {
    rks_pmon_job *job;
    rks_pmon_account *account;
    bool has_snapshot[RKS_COUNT(SNAPSHOTS)];
    double snapshots[RKS_COUNT(SNAPSHOTS)][COLUMNS];
    bool ended;
    bool faulty; /* the current line is */
} reading;

/* A number, or NaN for "-". Sets `faulty` if the next word is neither. */
static double take_number(reading *r, char **at)
{
    char *word = *at + strspn(*at, " \t");
    if (word[0] == '-' && word[1] == ' ') {
        *at = word + 1;
        return NAN;
    }
    double value = rks_read_decimal(word, at);
    r->faulty |= *at == word || !isfinite(value) || !strchr(" \t@", **at);
    return value;
}

/* "maximum@event" */
static double take_maximum(reading *r, char **at)
{
    double value = take_number(r, at);
    r->faulty |= **at != '@';
    *at += **at == '@';
    take_number(r, at);
    return value;
}

static rks_status read_row(reading *r, const char *step, char *at, rks_error *err)
{
    static const rks_pmon_measure columns[] = {RKS_COST_CPU, RKS_COST_VMEM, RKS_COST_HEAP};
    if (strstr(at, " [total_for_")) return RKS_OK;
    rks_pmonsd_row row = {.cost = rks_pmon_unknown_cost(take_number(r, &at)), .largest_vmem = NAN};
    for (size_t i = 0; i < RKS_COUNT(columns); i++) {
        row.cost.self[columns[i]] = row.cost.calls * take_number(r, &at);
        double maximum = strcmp(step, "evt") == 0 ? take_maximum(r, &at) : NAN;
        if (columns[i] == RKS_COST_VMEM) row.largest_vmem = maximum;
    }
    at += strspn(at, " \t");
    r->faulty |= !*at || !(row.cost.calls >= 0);
    if (r->faulty) return RKS_OK;
    if (strcmp(step, "cbk") == 0) rks_pmon_drop_address(at);
    row.step = rks_arena_text(&r->job->arena, step, strlen(step));
    row.name = rks_arena_text(&r->job->arena, at, strlen(at));
    return row.step && row.name && rks_array_push(&r->job->pmonsd_rows, row) ? RKS_OK
                                                                             : rks_fail_memory(err);
}

static rks_status read_pairs(reading *r, char *line, rks_error *err)
{
    static const rks_pmon_term shown[] = {{"release", "Release"},
                                          {"jobstart", "Started"},
                                          {"cpu_model", "Processor"},
                                          {"malloc", "Allocator"}};
    for (char *value; (value = strsep(&line, " \t"));) {
        const char *key = strsep(&value, "=");
        if (!value) continue;
        if (strcmp(key, "vmem_peak") == 0) r->account->peak_vmem = take_number(r, &value);
        for (size_t i = 0; i < RKS_COUNT(shown); i++)
            if (strcmp(key, shown[i].key) == 0)
                RKS_TRY(rks_pmon_job_note(r->job, shown[i].title, value, err));
    }
    return RKS_OK;
}

static void read_special(reading *r, char *at)
{
    double count = take_number(r, &at);
    double values[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        values[i] = take_number(r, &at);
    if (r->faulty) return;
    const char *label = at + strspn(at, " \t");
    if (strcmp(label, "evtloop_time") == 0) r->account->events = count;
    if (strncmp(label, "leakperevt_", strlen("leakperevt_")) == 0 && count > 1)
        r->account->vmem_per_event = values[VMEM];
    for (size_t i = 0; i < RKS_COUNT(SNAPSHOTS); i++) {
        if (strcmp(label, SNAPSHOTS[i]) != 0) continue;
        r->has_snapshot[i] = count > 0;
        memcpy(r->snapshots[i], values, sizeof values);
    }
}

static rks_status read_line(reading *r, char *line, rks_error *err)
{
    line += strspn(line, " \t");
    if (line[0] == '=' && strstr(line, "semi-detailed perfmon info")) {
        r->ended = strstr(line, "/ end") != NULL;
        /* A log can hold the reports of several steps of a job. The last counts. */
        if (!r->ended) {
            r->job->pmonsd_rows.count = 0;
            memset(r->has_snapshot, 0, sizeof r->has_snapshot);
            r->account->vmem_per_event = NAN;
        }
    }
    if (*line++ != '[') return RKS_OK;
    const char *step = strsep(&line, "]");
    r->faulty = !line || strchr(step, '/');
    if (r->faulty) return RKS_OK;
    if (strcmp(step, "---") != 0) return read_row(r, step, line, err);
    if (strchr(line, '=')) return read_pairs(r, line, err);
    read_special(r, line);
    return RKS_OK;
}

static void derive_stages(const reading *r)
{
    size_t from = 0;
    for (size_t to = 1; to < RKS_COUNT(SNAPSHOTS) && r->has_snapshot[0]; to++) {
        if (!r->has_snapshot[to]) continue;
        size_t stage = RKS_STAGE_INITIALISE + to - 1;
        rks_pmon_cost cost =
            rks_pmon_unknown_cost(stage == RKS_STAGE_EVENT_LOOP ? r->account->events - 1 : 1);
        cost.total[RKS_COST_CPU] = r->snapshots[to][CPU] - r->snapshots[from][CPU];
        cost.total[RKS_COST_WALL] = r->snapshots[to][WALL] - r->snapshots[from][WALL];
        cost.total[RKS_COST_VMEM] = r->snapshots[to][VMEM] - r->snapshots[from][VMEM];
        cost.total[RKS_COST_HEAP] = r->snapshots[to][HEAP] - r->snapshots[from][HEAP];
        if (cost.calls > 0) r->account->stages[stage] = cost;
        from = to;
    }
}

rks_status rks_pmon_read_pmonsd(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                                rks_error *err)
{
    static const char prefix[] = "PMonSD ";
    reading r = {.job = job, .account = &job->accounts[RKS_FROM_PMONSD]};
    for (;;) {
        rks_pmon_line line;
        RKS_TRY(rks_pmon_source_line(source, &line, err));
        if (!line.text) break;
        char *start = strstr(line.text, prefix);
        if (!start) continue;
        if (job->pmonsd_rows.count == MOST_ROWS)
            return rks_fail(err, RKS_ERR_LIMIT, "%s: more than 1,000,000 rows",
                            rks_pmon_source_name(source));
        start += strlen(prefix);
        r.faulty = line.unterminated && *start == '[';
        if (!r.faulty) RKS_TRY(read_line(&r, start, err));
        if (r.faulty) rks_pmon_source_blame(source, line.number, "not a PMonSD row; skipped");
    }
    if (!r.ended)
        rks_warn_damage(ctx, "%s: the PMonSD report lacks its last line, so rows may be missing",
                        rks_pmon_source_name(source));
    else if (job->pmonsd_rows.count == 0 && !r.has_snapshot[0])
        rks_warn_damage(ctx, "%s: the PMonSD report has no rows; check its line ends",
                        rks_pmon_source_name(source));
    derive_stages(&r);
    return RKS_OK;
}

static rks_pmon_stage stage_of(const char *step)
{
    static const char *const steps[] = {"ini", "1st", "evt", "fin"};
    for (unsigned i = 0; i < RKS_COUNT(steps); i++)
        if (strcmp(step, steps[i]) == 0) return RKS_STAGE_INITIALISE + i;
    return RKS_STAGE_OTHER;
}

static rks_status charge_remainder(rks_pmon_job *job, rks_pmon_stage stage, double calls,
                                   const double *measures, double sign, rks_error *err)
{
    if (job->account.stages[stage].calls == 0) return RKS_OK;
    rks_pmon_cost cost = {.calls = calls};
    for (size_t i = 0; i < RKS_COST_COUNT; i++) {
        cost.self[i] = sign * measures[i];
        cost.total[i] = calls > 0 ? measures[i] : 0;
    }
    rks_pmon_component *remainder = NULL;
    return rks_pmon_job_charge(job, RKS_PMON_COMPONENT, RKS_PMON_SLICE, RKS_PMON_ADMIN, stage,
                               &cost, &remainder, err);
}

rks_status rks_pmon_charge_pmonsd(rks_pmon_job *job, rks_error *err)
{
    if (job->has_algorithm_spans || job->pmonsd_rows.count == 0) return RKS_OK;
    /* All of an event starts as its remainder, as in a fast stream. Each row then takes its part.
     */
    for (unsigned stage = RKS_STAGE_FIRST_EVENT; !job->spans && RKS_IN_EVENTS >> stage & 1;
         stage++) {
        const rks_pmon_cost *whole = &job->account.stages[stage];
        RKS_TRY(charge_remainder(job, stage, whole->calls, whole->total, 1, err));
    }
    for (size_t i = 0; i < job->pmonsd_rows.count; i++) {
        const rks_pmonsd_row *row = &job->pmonsd_rows.items[i];
        rks_pmon_stage stage = stage_of(row->step);
        bool in_events = RKS_IN_EVENTS >> stage & 1;
        if (job->spans && !in_events && strcmp(row->step, "preLoadProxy") != 0) continue;

        const char *kind = stage == RKS_STAGE_OTHER ? row->step : RKS_PMON_COMPONENT;
        const char *domain = rks_pmon_domain_of(&job->domains, kind, row->name);
        if (!domain) domain = RKS_PMON_UNASSIGNED;
        /* The stream has this time too, in the spans that caused the loading. */
        if (job->spans && !in_events) domain = NULL;
        rks_pmon_component *component = NULL;
        RKS_TRY(
            rks_pmon_job_charge(job, kind, row->name, domain, stage, &row->cost, &component, err));
        if (stage == RKS_STAGE_EVENT_LOOP)
            component->growth = (rks_pmon_growth){row->largest_vmem, NAN, NAN};
        if (in_events) RKS_TRY(charge_remainder(job, stage, 0, row->cost.self, -1, err));
    }
    return RKS_OK;
}
