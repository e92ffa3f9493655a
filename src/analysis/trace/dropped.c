/* Shows what the gaps of a recording held. */
#include "analysis/trace/hang.h"

#include "analysis/trace/context_text.h"
#include "trace/last_state.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 200, TERMINAL_ROWS = 5 };

typedef struct total {
    uint32_t context;
    uint64_t calls;
    uint64_t ticks;
    uint64_t bytes;
} total;

static int longest_first(const void *left, const void *right)
{
    const total *a = left;
    const total *b = right;
    if (a->ticks != b->ticks) return a->ticks > b->ticks ? -1 : 1;
    return (a->context > b->context) - (a->context < b->context);
}

static void show(const rks_defs *defs, const total *totals, size_t count, rks_report *report)
{
    static const rks_column columns[] = {{"Time", RKS_UNIT_SECONDS},
                                         {"Calls", RKS_UNIT_COUNT},
                                         {"Data", RKS_UNIT_BYTES},
                                         {"Call path", RKS_UNIT_TEXT},
                                         {0}};
    rks_node *section = rks_report_section(report, "dropped", "The part that was not kept");
    rks_section_note(section, "Of this part the recording has only totals, summed over all "
                              "threads. No other figure of the report includes it.");
    rks_node *table = rks_section_table(section, "", columns, TERMINAL_ROWS);
    rks_node *list = rks_put_list(rks_report_data(report), "dropped");
    for (const total *sum = totals; sum < totals + count; sum++) {
        double seconds = rks_defs_seconds(defs, (double)sum->ticks);
        rks_node *entry = rks_put_object(list, NULL);
        rks_put_context(entry, defs, sum->context);
        rks_put_number(entry, "time_s", seconds);
        rks_put_integer(entry, "calls", (int64_t)sum->calls);
        rks_put_integer(entry, "bytes", (int64_t)sum->bytes);
        if (sum - totals >= MOST_ROWS) continue;
        rks_cell(table, seconds);
        rks_cell(table, (double)sum->calls);
        rks_cell(table, (double)sum->bytes);
        rks_cell_text(table, rks_context_stack(defs, sum->context).text);
    }
    rks_section_cut(section, &(rks_cut){RKS_CUT_OMITTED, (double)RKS_MIN(count, MOST_ROWS),
                                        (double)count, "call paths", "--json has all"});
}

/* A context's properties follow each other, starting with its calls. */
rks_status rks_report_dropped(const rks_defs *defs, rks_report *report, rks_error *err)
{
    RKS_ARRAY(total) totals = {0};
    for (size_t at = 0; defs->context_count > 0 && at < defs->records.count; at++) {
        const rks_def *record = &defs->records.items[at];
        if (record->kind != RKS_DEF_CALLING_CONTEXT_PROPERTY) continue;
        const struct rks_def_CallingContextProperty *property =
            RKS_DEF_FIELDS(CallingContextProperty, record);
        const char *name = rks_defs_string(defs, property->name);
        if (strcmp(name, RKS_PROPERTY_DROPPED_CALLS) == 0 &&
            !rks_array_push(&totals,
                            (total){(uint32_t)property->callingContext, property->value})) {
            free(totals.items);
            return rks_fail_memory(err);
        }
        if (totals.count == 0) continue;
        total *latest = &totals.items[totals.count - 1];
        if (strcmp(name, RKS_PROPERTY_DROPPED_TICKS) == 0) latest->ticks = property->value;
        if (strcmp(name, RKS_PROPERTY_DROPPED_BYTES) == 0) latest->bytes = property->value;
    }
    if (totals.count > 0) {
        qsort(totals.items, totals.count, sizeof *totals.items, longest_first);
        show(defs, totals.items, totals.count, report);
    }
    free(totals.items);
    return RKS_OK;
}
