#include "report/compare.h"

#include "base/decimal.h"
#include "base/text.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two runs of one job rarely agree more closely than this. */
static const double NOISE = 0.01;
static const double SERIOUS = 0.10;
/* Keeps a slowdown of exactly the allowance from tripping the gate through rounding. */
static const double ROUNDING = 1e-12;

rks_status rks_changes_add(rks_changes *changes, rks_side side, const char *name, double value,
                           rks_error *err)
{
    if (isnan(value)) return RKS_OK;
    if (!rks_array_reserve(&changes->rows, 1)) return rks_fail_memory(err);
    uint32_t index = rks_names_add(&changes->names, name, strlen(name));
    if (index == RKS_NONE) return rks_fail_memory(err);
    if (index == changes->rows.count)
        changes->rows.items[changes->rows.count++] =
            (rks_change){changes->names.texts.items[index], {NAN, NAN}};
    double *sum = &changes->rows.items[index].value[side];
    *sum = isnan(*sum) ? value : *sum + value;
    return RKS_OK;
}

static double value_or_zero(const rks_change *change, rks_side side)
{
    return isnan(change->value[side]) ? 0 : change->value[side];
}

double rks_change_amount(const rks_change *change)
{
    return value_or_zero(change, RKS_AFTER) - value_or_zero(change, RKS_BEFORE);
}

/* The change as a share of the value before; NaN if there was none to compare with. */
static double change_ratio(const rks_change *change)
{
    double before = value_or_zero(change, RKS_BEFORE);
    double amount = rks_change_amount(change);
    if (before == 0) return amount == 0 ? 0 : NAN;
    return amount / fabs(before);
}

static int biggest_first(const void *left, const void *right)
{
    const rks_change *a = left;
    const rks_change *b = right;
    double excess = fabs(rks_change_amount(a)) - fabs(rks_change_amount(b));
    if (excess > 0) return -1;
    return excess < 0 ? 1 : strcmp(a->name, b->name);
}

void rks_changes_sort(rks_changes *changes)
{
    if (changes->rows.count)
        qsort(changes->rows.items, changes->rows.count, sizeof(rks_change), biggest_first);
}

void rks_changes_release(rks_changes *changes)
{
    free(changes->rows.items);
    rks_names_release(&changes->names);
    *changes = (rks_changes){0};
}

static void put_change(rks_node *object, const rks_change *change)
{
    rks_put_text(object, "name", change->name);
    rks_put_number(object, "before", change->value[RKS_BEFORE]);
    rks_put_number(object, "after", change->value[RKS_AFTER]);
    rks_put_number(object, "change", rks_change_amount(change));
    rks_put_number(object, "ratio", change_ratio(change));
}

void rks_compare_table(rks_report *report, rks_node *section, const rks_change_table *table,
                       const rks_change *changes, size_t count)
{
    if (table->key) {
        rks_node *list = rks_put_list(rks_report_data(report), table->key);
        for (size_t i = 0; i < count; i++)
            put_change(rks_put_object(list, NULL), &changes[i]);
    }
    if (count == 0) return;
    const rks_column columns[] = {{table->what, RKS_UNIT_TEXT},  {"Before", table->unit},
                                  {"After", table->unit},        {"Change", table->unit},
                                  {"Relative", RKS_UNIT_CHANGE}, {0}};
    rks_node *cells = rks_section_table(section, table->title, columns, table->terminal_rows);
    for (const rks_change *change = changes; change < changes + count; change++) {
        double ratio = change_ratio(change);
        rks_cell_text(cells, change->name);
        rks_cell(cells, value_or_zero(change, RKS_BEFORE));
        rks_cell(cells, value_or_zero(change, RKS_AFTER));
        rks_cell(cells, rks_change_amount(change));
        if (isnan(change->value[RKS_AFTER]))
            rks_cell_text(cells, "gone");
        else if (isnan(ratio))
            rks_cell_text(cells, "new");
        else
            rks_cell(cells, ratio);
    }
}

rks_status rks_compare_allowance(const rks_context *ctx, double *ratio, rks_error *err)
{
    *ratio = NAN;
    const char *text = rks_setting(ctx, "fail-over");
    if (!text) return RKS_OK;
    char *end = NULL;
    double percent = rks_read_decimal(text, &end);
    const char *rest = end + strspn(end, " ");
    if (*rest == '%') rest++;
    if (end == text || rest[strspn(rest, " ")] || !isfinite(percent) || percent < 0)
        return rks_fail(err, RKS_ERR_USAGE,
                        "--fail-over takes a percentage of 0 or more, such as 5, not '%s'", text);
    *ratio = percent / 100;
    return RKS_OK;
}

static rks_node *add_verdict(rks_report *report, const rks_change *seconds, bool tripped)
{
    double amount = rks_change_amount(seconds);
    double ratio = change_ratio(seconds);
    rks_finding finding = {.id = "unchanged",
                           .level = RKS_LEVEL_OK,
                           .seconds = fmax(amount, 0),
                           .advice = "",
                           .leads = true};
    rks_figure before = rks_seconds(seconds->value[RKS_BEFORE]);
    rks_figure after = rks_seconds(seconds->value[RKS_AFTER]);
    if (!tripped && fabs(ratio) < NOISE)
        return rks_report_finding(report, &finding,
                                  "%s is the same within %s: %s before, %s after.", seconds->name,
                                  rks_percent(NOISE).text, before.text, after.text);
    finding.id = amount > 0 ? "slower" : "faster";
    if (amount > 0) {
        finding.level = tripped || !(ratio < SERIOUS) ? RKS_LEVEL_HIGH : RKS_LEVEL_WARN;
        finding.advice = "Start with the biggest changes, which the tables list first.";
    }
    return rks_report_finding(report, &finding, "%s %s by %s, from %s to %s.", seconds->name,
                              amount > 0 ? "rose" : "fell",
                              (isnan(ratio) ? rks_seconds(amount) : rks_percent(fabs(ratio))).text,
                              before.text, after.text);
}

rks_status rks_compare_gate(const rks_context *ctx, rks_report *report, const rks_change *seconds,
                            const char *failure, rks_error *err)
{
    double allowance;
    RKS_TRY(rks_compare_allowance(ctx, &allowance, err));
    double before = seconds->value[RKS_BEFORE];
    double after = seconds->value[RKS_AFTER];
    if (isnan(before) || isnan(after)) {
        if (isnan(allowance)) return RKS_OK;
        return rks_fail(err, RKS_ERR_FORMAT,
                        "--fail-over cannot judge these runs: the %s one has no figure for '%s'",
                        isnan(before) ? "first" : "last", seconds->name);
    }
    bool too_slow = after > before * (1 + allowance + ROUNDING);
    bool tripped = too_slow || (failure && !isnan(allowance));
    if (tripped) rks_report_trip_gate(report);

    rks_node *headline = rks_report_headline(report);
    rks_fact_text(headline, "Compared", "%s", seconds->name);
    rks_fact(headline, "Before", RKS_UNIT_SECONDS, before);
    rks_fact(headline, "After", RKS_UNIT_SECONDS, after);
    rks_fact(headline, "Change", RKS_UNIT_RATIO, change_ratio(seconds));

    rks_node *gate = rks_put_object(rks_report_data(report), "gate");
    put_change(gate, seconds);
    rks_put_number(gate, "allowed_ratio", allowance);
    rks_put_bool(gate, "tripped", tripped);

    rks_node *finding = add_verdict(report, seconds, too_slow);
    if (tripped && !too_slow)
        rks_finding_evidence(finding, "The gate allows this, but it tripped because %s.", failure);
    else if (!isnan(allowance))
        rks_finding_evidence(finding, "The gate allows a slowdown of %s: %s.",
                             rks_percent(allowance).text, tripped ? "tripped" : "passed");
    return RKS_OK;
}

rks_status rks_compare_verdict(const rks_context *ctx, rks_report *report,
                               const rks_change *seconds, rks_error *err)
{
    return rks_compare_gate(ctx, report, seconds, NULL, err);
}
