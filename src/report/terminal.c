/* A report as text. Charts are left to the page. */
#include "report/document.h"

#include "base/array.h"
#include "base/text.h"
#include <math.h>
#include <string.h>
#include <utf8proc.h>

enum { LINE = 100, LEAST_TEXT_COLUMN = 24, MOST_COLUMNS = 32, FINDING_INDENT = 8 };
enum { DETAILED_FINDINGS = 5, SECTIONS_ON_A_SCREEN = 3, LEDGER_BAR = 50 };
/* From this growth on, a factor reads better than a percentage. */
enum { MANY_TIMES = 10 };

static const char bold[] = "1";
static const char dim[] = "2";

typedef struct terminal {
    FILE *stream;
    bool colour;
} terminal;

static const char *text_of(json_object *object, const char *key)
{
    const char *text = json_object_get_string(json_object_object_get(object, key));
    return text ? text : "";
}

static size_t length_of(json_object *list)
{
    return list ? json_object_array_length(list) : 0;
}

static void set_style(const terminal *out, const char *style)
{
    if (out->colour) fprintf(out->stream, "\033[%sm", style);
}

static int next_width(const char **text)
{
    uint32_t character = rks_text_next(text);
    return character < 0xA0 ? 1 : utf8proc_charwidth((utf8proc_int32_t)character);
}

static int width_between(const char *text, const char *end)
{
    int width = 0;
    while (text < end)
        width += next_width(&text);
    return width;
}

static int width_of(const char *text)
{
    return width_between(text, text + strlen(text));
}

static void put_between(const terminal *out, const char *text, const char *end)
{
    while (text < end) {
        char character[5] = "";
        const char *start = text;
        rks_text_next(&text);
        memcpy(character, start, (size_t)(text - start));
        rks_put_printable(out->stream, character);
    }
}

/* Continues a line that stands at `column`. */
static void put_wrapped(const terminal *out, const char *text, int column, int indent)
{
    for (bool first = true; *text; first = false) {
        const char *end = text + strcspn(text, " ");
        int width = width_between(text, end);
        if (!first && column + 1 + width > LINE)
            column = fprintf(out->stream, "\n%*s", indent, "") - 1;
        else if (!first)
            column += fprintf(out->stream, " ");
        put_between(out, text, end);
        column += width;
        text = end + (*end != '\0');
    }
    fputc('\n', out->stream);
}

static void put_styled(const terminal *out, const char *style, const char *text, int indent)
{
    fprintf(out->stream, "%*s", indent, "");
    set_style(out, style);
    rks_put_printable(out->stream, text);
    set_style(out, "0");
    fputc('\n', out->stream);
}

/* Too long a text loses its middle: paths and call paths differ at their ends. */
static void put_fitted(const terminal *out, const char *text, int room)
{
    const char *end = text + strlen(text);
    int width = width_between(text, end);
    if (width > room) {
        const char *cut = text;
        for (int used = 0; used < room / 3;)
            used += next_width(&cut);
        put_between(out, text, cut);
        fputs("...", out->stream);
        for (text = cut; width + 3 > room && text < end;)
            width -= next_width(&text);
    }
    put_between(out, text, end);
}

static const char *format_value(json_object *value, rks_unit unit, rks_figure *figure)
{
    if (json_object_is_type(value, json_type_string)) return json_object_get_string(value);
    double number = value ? json_object_get_double(value) : NAN;
    if (isnan(number)) return "unknown";
    if (unit == RKS_UNIT_SECONDS)
        *figure = rks_seconds(number);
    else if (unit == RKS_UNIT_BYTES)
        *figure = rks_bytes(number);
    else if (unit == RKS_UNIT_CHANGE && number >= MANY_TIMES)
        snprintf(figure->text, sizeof figure->text, "%.24s times",
                 rks_count(round(number + 1)).text);
    else if (unit == RKS_UNIT_RATIO || unit == RKS_UNIT_CHANGE)
        *figure = rks_percent(number);
    else if (unit == RKS_UNIT_BYTES_PER_SECOND)
        snprintf(figure->text, sizeof figure->text, "%.28s/s", rks_bytes(number).text);
    else if (unit == RKS_UNIT_ID)
        snprintf(figure->text, sizeof figure->text, "%.17g", number);
    else if (unit == RKS_UNIT_COUNT || fabs(number) >= 1000)
        *figure = rks_count(number);
    else
        snprintf(figure->text, sizeof figure->text, "%.4g", number);
    return figure->text;
}

static rks_unit unit_of(json_object *column)
{
    return (rks_unit)rks_member_choice(column, "unit", rks_unit_names);
}

static void put_facts(const terminal *out, json_object *facts)
{
    int widest = 0;
    for (size_t i = 0; i < length_of(facts); i++)
        widest = RKS_MAX(widest, width_of(text_of(json_object_array_get_idx(facts, i), "title")));
    for (size_t i = 0; i < length_of(facts); i++) {
        json_object *fact = json_object_array_get_idx(facts, i);
        const char *label = text_of(fact, "title");
        rks_figure figure;
        fputs("  ", out->stream);
        set_style(out, dim);
        rks_put_printable(out->stream, label);
        set_style(out, "0");
        fprintf(out->stream, "%*s", widest - width_of(label) + 2, "");
        put_wrapped(out,
                    format_value(json_object_object_get(fact, "value"), unit_of(fact), &figure),
                    widest + 4, widest + 4);
    }
}

typedef struct table_layout {
    json_object *columns;
    json_object *rows;
    size_t column_count;
    size_t shown_rows;
    rks_unit units[MOST_COLUMNS];
    int widths[MOST_COLUMNS];
} table_layout;

/* Row 0 is the heading. */
static const char *cell_text(const table_layout *table, size_t row, size_t column,
                             rks_figure *figure)
{
    if (row == 0) return text_of(json_object_array_get_idx(table->columns, column), "title");
    json_object *cells = json_object_array_get_idx(table->rows, row - 1);
    return format_value(json_object_array_get_idx(cells, column), table->units[column], figure);
}

static void measure_table(table_layout *table)
{
    int total = 0;
    for (size_t c = 0; c < table->column_count; c++) {
        table->units[c] = unit_of(json_object_array_get_idx(table->columns, c));
        for (size_t row = 0; row <= table->shown_rows; row++) {
            rks_figure figure;
            int width = width_of(cell_text(table, row, c, &figure));
            table->widths[c] = RKS_MAX(table->widths[c], RKS_MIN(width, LINE));
        }
        total += 2 + table->widths[c];
    }
    for (; total > LINE; total--) {
        size_t widest = 0;
        for (size_t c = 0; c < table->column_count; c++)
            if (table->widths[c] > table->widths[widest]) widest = c;
        if (table->widths[widest] <= LEAST_TEXT_COLUMN) break;
        table->widths[widest]--;
    }
}

static void put_row(const terminal *out, const table_layout *table, size_t row)
{
    if (row == 0) set_style(out, dim);
    int owed = 0;
    for (size_t c = 0; c < table->column_count; c++) {
        rks_figure figure;
        const char *text = cell_text(table, row, c, &figure);
        int spare = RKS_MAX(table->widths[c] - width_of(text), 0);
        bool left = table->units[c] == RKS_UNIT_TEXT;
        fprintf(out->stream, "%*s", owed + 2 + (left ? 0 : spare), "");
        put_fitted(out, text, table->widths[c]);
        owed = left ? spare : 0;
    }
    if (row == 0) set_style(out, "0");
    fputc('\n', out->stream);
}

static size_t shown_rows(json_object *table)
{
    size_t wanted = (size_t)json_object_get_int(json_object_object_get(table, "terminal_rows"));
    return RKS_MIN(wanted, length_of(json_object_object_get(table, "rows")));
}

static void put_table(const terminal *out, json_object *block, const char *section_title)
{
    table_layout table = {.columns = json_object_object_get(block, "columns"),
                          .rows = json_object_object_get(block, "rows"),
                          .shown_rows = shown_rows(block)};
    table.column_count = RKS_MIN(length_of(table.columns), MOST_COLUMNS);
    measure_table(&table);
    const char *title = text_of(block, "title");
    if (*title && strcmp(title, section_title) != 0) put_styled(out, "4", title, 2);
    for (size_t row = 0; row <= table.shown_rows; row++)
        put_row(out, &table, row);
    size_t hidden = length_of(table.rows) - table.shown_rows;
    if (hidden == 0) return;
    char more[80];
    snprintf(more, sizeof more, "and %s more in --html or --json", rks_count((double)hidden).text);
    put_styled(out, dim, more, 2);
}

static double number_of(json_object *object, const char *key)
{
    return json_object_get_double(json_object_object_get(object, key));
}

static void put_cut(const terminal *out, json_object *cut)
{
    static const char *const openings[] = {"Cut to", "Sampled:", "Estimated from", ""};
    const char *rest = text_of(cut, "rest");
    char line[320];
    snprintf(line, sizeof line, "%s %s of %s %s%s%s.",
             openings[rks_member_choice(cut, "how", rks_cut_names)],
             rks_count(number_of(cut, "shown")).text, rks_count(number_of(cut, "total")).text,
             text_of(cut, "what"), *rest ? "; " : "", rest);
    put_styled(out, dim, line, 2);
}

/* The keys "total_s" and "time_s" of a trace's report, as bars. */
static void put_ledger(const terminal *out, json_object *root)
{
    static const struct {
        const char *key;
        const char *title;
    } parts[] = {{"useful", "Useful work"},
                 {"waiting", "Waiting"},
                 {"transfer", "Transfer"},
                 {"io", "I/O"},
                 {"idle", "Idle"},
                 {"overhead", "Overhead"},
                 {"startup", "Start-up and end"},
                 {"unknown", "Unknown"}};
    json_object *times = json_object_object_get(root, "time_s");
    double total = number_of(root, "total_s");
    if (!json_object_is_type(times, json_type_object) || !(total > 0)) return;
    char title[96];
    snprintf(title, sizeof title, "Where the time went (%s over all threads)",
             rks_seconds(total).text);
    fputc('\n', out->stream);
    put_styled(out, bold, title, 0);
    for (size_t i = 0; i < RKS_COUNT(parts); i++) {
        double seconds = number_of(times, parts[i].key);
        if (!(seconds > 0)) continue;
        fprintf(out->stream, "  %-16s  %10s  %6s", parts[i].title, rks_seconds(seconds).text,
                rks_percent(seconds / total).text);
        for (long mark = 0; mark < lround(LEDGER_BAR * fmin(seconds / total, 1)); mark++)
            fputs(mark ? "#" : "  #", out->stream);
        fputc('\n', out->stream);
    }
}

static void put_section(const terminal *out, json_object *section)
{
    enum { NOTE, FACTS, TABLE };
    static const char *const types[] = {"note", "facts", "table", NULL};
    json_object *blocks = json_object_object_get(section, "blocks");
    bool started = false;
    for (size_t i = 0; i < length_of(blocks); i++) {
        json_object *block = json_object_array_get_idx(blocks, i);
        size_t type = rks_member_choice(block, "type", types);
        if (type > TABLE || (type == TABLE && shown_rows(block) == 0)) continue;
        fputc('\n', out->stream);
        if (!started) put_styled(out, bold, text_of(section, "title"), 0);
        started = true;
        if (type == NOTE) put_wrapped(out, text_of(block, "text"), fprintf(out->stream, "  "), 2);
        if (type == FACTS) put_facts(out, json_object_object_get(block, "facts"));
        if (type == TABLE) put_table(out, block, text_of(section, "title"));
        json_object *cut = json_object_object_get(block, "cut");
        if (cut) put_cut(out, cut);
    }
}

static void put_detail(const terminal *out, const char *mark, const char *text)
{
    int indent = fprintf(out->stream, "%*s%s", FINDING_INDENT, "", mark);
    put_wrapped(out, text, indent, indent);
}

static void put_finding(const terminal *out, json_object *finding, bool detailed)
{
    static const char *const labels[] = {"HIGH", "WARN", "INFO", "OK", ""};
    static const char *const styles[] = {"1;31", "1;33", "1;34", "1;32", "0"};
    size_t level = rks_member_choice(finding, "level", rks_level_names);
    set_style(out, styles[level]);
    fprintf(out->stream, "  %-*s", FINDING_INDENT - 2, labels[level]);
    set_style(out, "0");
    double seconds = json_object_get_double(json_object_object_get(finding, "seconds"));
    int column = FINDING_INDENT;
    set_style(out, bold);
    if (seconds > 0) column += fprintf(out->stream, "[%s] ", rks_seconds(seconds).text);
    set_style(out, "0");
    put_wrapped(out, text_of(finding, "summary"), column, FINDING_INDENT);

    json_object *evidence = json_object_object_get(finding, "evidence");
    for (size_t i = 0; detailed && i < length_of(evidence); i++)
        put_detail(out, "- ", json_object_get_string(json_object_array_get_idx(evidence, i)));
    if (*text_of(finding, "advice")) put_detail(out, "Do: ", text_of(finding, "advice"));
    for (const char *line = text_of(finding, "example"); detailed && *line;) {
        const char *end = line + strcspn(line, "\n");
        fprintf(out->stream, "%*s", FINDING_INDENT + 6, "");
        put_between(out, line, end);
        fputc('\n', out->stream);
        line = end + (*end != '\0');
    }
}

/* The end of a long report is what stays on the screen. */
static void put_reminder(const terminal *out, json_object *findings)
{
    if (length_of(findings) == 0) return;
    fputc('\n', out->stream);
    put_styled(out, bold, "Start here (the findings are at the top)", 0);
    put_finding(out, json_object_array_get_idx(findings, 0), false);
}

void rks_report_print_text(const rks_report *report, bool colour, FILE *stream)
{
    const terminal out = {stream, colour};
    json_object *root = report->root->json;
    if (*text_of(root, "title")) put_styled(&out, bold, text_of(root, "title"), 0);
    if (!json_object_get_boolean(json_object_object_get(root, "complete")))
        put_styled(&out, "1;31",
                   "Incomplete: the input is damaged. This covers what could be read.", 0);
    put_facts(&out, report->headline->json);
    put_ledger(&out, root);
    for (size_t i = 0; i < length_of(report->findings->json); i++) {
        fputc('\n', stream);
        if (i == 0) put_styled(&out, bold, "Findings, worst first", 0);
        put_finding(&out, json_object_array_get_idx(report->findings->json, i),
                    i < DETAILED_FINDINGS);
    }
    for (size_t i = 0; i < length_of(report->sections->json); i++)
        put_section(&out, json_object_array_get_idx(report->sections->json, i));
    if (colour && length_of(report->sections->json) > SECTIONS_ON_A_SCREEN)
        put_reminder(&out, report->findings->json);
}
