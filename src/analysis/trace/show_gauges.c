/* Gauges, and the energy of those that measure power. */
#include "analysis/trace/show.h"
#include <fnmatch.h>
#include <math.h>
#include <string.h>

enum { TERMINAL_ROWS = 8 };

/* Plug-ins often declare no unit. These are the units that the sensors' own interfaces document. */
static const struct power_source {
    const char *name; /* patterns */
    const char *unit;
    double watts;
} power_sources[] = {
    {"*", "@(W|[Ww]att?(s))", 1},
    {"*", "mW", 1e-3},
    {"*", "@(uW|µW)", 1e-6},
    {"*@(rocm_smi|amd_smi):::*@(socket_power|power_average)*", "?(#)", 1e-6},
    {"*nvml:::*:power", "?(#)", 1e-3},
    {"*hwmon*power+([0-9])_@(input|average)", "?(#)", 1e-6},
};

static const struct power_source *source_of(const rks_metric_member *member)
{
    for (size_t at = 0; at < RKS_COUNT(power_sources); at++)
        if (fnmatch(power_sources[at].unit, member->unit, FNM_EXTMATCH) == 0 &&
            fnmatch(power_sources[at].name, member->name, FNM_EXTMATCH) == 0)
            return &power_sources[at];
    return NULL;
}

/* Tracers declare any counter a total, so its readings have to agree. */
static bool is_total(const rks_metric_member *member, const rks_gauge *gauge)
{
    return (member->mode & OTF2_METRIC_VALUE_MASK) == OTF2_METRIC_VALUE_ACCUMULATED &&
           !gauge->is_level && gauge->growth > 0 && !source_of(member);
}

static double joules_of(const rks_show *show, uint32_t index)
{
    const rks_metric_member *member = &show->defs->metric_members[index];
    const struct power_source *source = source_of(member);
    if (!source || !show->study->gpu.gauges[index].ticks) return NAN;
    return rks_in_seconds(show, show->study->gpu.gauges[index].integral) * member->scale *
           source->watts;
}

/* Two interfaces may read the same sensors, so only the first that the trace has is summed. */
static void show_energy(rks_show *show, rks_node *section)
{
    const rks_defs *defs = show->defs;
    for (size_t source = 0; source < RKS_COUNT(power_sources); source++) {
        double joules = 0;
        size_t sensors = 0;
        for (uint32_t at = 0; at < defs->metric_member_count; at++) {
            if (source_of(&defs->metric_members[at]) != &power_sources[source] ||
                isnan(joules_of(show, at)))
                continue;
            joules += joules_of(show, at);
            sensors++;
        }
        if (!sensors) continue;
        rks_put_number(show->data, "energy_j", joules);
        rks_fact_text(rks_report_headline(show->report), "Energy", "%s J",
                      rks_count(round(joules)).text);
        rks_section_note(section,
                         "The energy, %s J, is the sum over %zu power sensor%s of one "
                         "kind, whether or not the job used their devices.",
                         rks_count(round(joules)).text, sensors, sensors == 1 ? "" : "s");
        return;
    }
}

static void show_gauge(rks_show *show, rks_node *list, rks_node *table, uint32_t index)
{
    const rks_metric_member *member = &show->defs->metric_members[index];
    const rks_gauge *gauge = &show->study->gpu.gauges[index];
    const struct power_source *source = source_of(member);
    double scale = member->scale * (source ? source->watts : 1);
    double as_gauge = is_total(member, gauge) ? NAN : scale;
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"least", gauge->least * as_gauge},
        {"mean", gauge->integral / (double)gauge->ticks * as_gauge},
        {"most", gauge->most * as_gauge},
        {source ? "energy_j" : "growth", source ? joules_of(show, index) : gauge->growth * scale},
    };
    rks_node *item = rks_put_object(list, NULL);
    rks_put_text(item, "name", member->name);
    rks_put_text(item, "unit", source ? "W" : member->unit);
    rks_put_text(item, "kind", isnan(as_gauge) ? "total" : "gauge");
    rks_cell_text(table, member->name);
    rks_cell_text(table, source ? "W" : member->unit);
    for (size_t at = 0; at < RKS_COUNT(figures); at++) {
        rks_put_number(item, figures[at].key, figures[at].value);
        if (isnan(figures[at].value))
            rks_cell_text(table, "");
        else
            rks_cell(table, figures[at].value);
    }
}

void rks_show_gauges(rks_show *show)
{
    static const rks_column columns[] = {{"Metric", RKS_UNIT_TEXT},
                                         {"Unit", RKS_UNIT_TEXT},
                                         {"Least", RKS_UNIT_NUMBER},
                                         {"Mean", RKS_UNIT_NUMBER},
                                         {"Most", RKS_UNIT_NUMBER},
                                         {"Joules or growth", RKS_UNIT_NUMBER},
                                         {0}};
    const rks_gauge *gauges = show->study->gpu.gauges;
    if (!gauges) return;
    rks_node *section = rks_report_section(show->report, "gauges", "Gauges");
    show_energy(show, section);
    rks_node *list = rks_put_list(show->data, "gauges");
    rks_node *table = rks_section_table(section, "", columns, TERMINAL_ROWS);
    size_t count = 0;
    for (uint32_t at = 0; at < show->defs->metric_member_count; at++)
        if (gauges[at].ticks && count++ < RKS_TABLE_ROWS) show_gauge(show, list, table, at);
    rks_section_cut(section, &(rks_cut){RKS_CUT_OMITTED, (double)RKS_MIN(count, RKS_TABLE_ROWS),
                                        (double)count, "metrics",
                                        "the viewer's timeline has a track for each"});
}
