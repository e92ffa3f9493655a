/* Sections and what they hold: notes, facts, tables and charts. */
#include "report/document.h"

const char *const rks_unit_names[] = {"text",  "id",          "count", "number", "seconds",
                                      "bytes", "bytes_per_s", "ratio", "change", NULL};

rks_node *rks_report_section(rks_report *report, const char *id, const char *title)
{
    rks_node *section = rks_put_object(report->sections, NULL);
    rks_put_text(section, "id", id);
    rks_put_text(section, "title", title);
    return rks_put_list(section, "blocks");
}

static rks_node *add_block(rks_node *section, const char *type, const char *title)
{
    rks_node *block = rks_put_object(section, NULL);
    rks_put_text(block, "type", type);
    if (title) rks_put_text(block, "title", title);
    return block;
}

/* Adding to it does nothing if the list is empty or NULL. */
static rks_node last_of(rks_node *list)
{
    size_t count = list ? json_object_array_length(list->json) : 0;
    return count ? (rks_node){list->report, json_object_array_get_idx(list->json, count - 1)}
                 : (rks_node){0};
}

static rks_node *put_column(rks_node *parent, const char *key, rks_column column)
{
    rks_node *node = rks_put_object(parent, key);
    rks_put_text(node, "title", column.title ? column.title : "");
    rks_put_text(node, "unit", rks_unit_names[column.unit]);
    return node;
}

static void put_values(rks_node *parent, const char *key, const double *values, size_t count)
{
    rks_node *list = rks_put_list(parent, key);
    for (size_t i = 0; i < count; i++)
        rks_put_rounded(list, values[i]);
}

void rks_section_note(rks_node *section, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    rks_put_formatted(add_block(section, "note", NULL), "text", format, values);
    va_end(values);
}

rks_node *rks_section_facts(rks_node *section)
{
    return rks_put_list(add_block(section, "facts", NULL), "facts");
}

void rks_fact(rks_node *facts, const char *label, rks_unit unit, double value)
{
    rks_put_number(put_column(facts, NULL, (rks_column){label, unit}), "value", value);
}

void rks_fact_text(rks_node *facts, const char *label, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    rks_put_formatted(put_column(facts, NULL, (rks_column){label, RKS_UNIT_TEXT}), "value", format,
                      values);
    va_end(values);
}

rks_node *rks_section_table(rks_node *section, const char *title, const rks_column *columns,
                            size_t terminal_rows)
{
    rks_node *table = add_block(section, "table", title);
    rks_node *list = rks_put_list(table, "columns");
    for (; columns->title; columns++)
        put_column(list, NULL, *columns);
    rks_put_integer(table, "terminal_rows",
                    terminal_rows < INT32_MAX ? (int64_t)terminal_rows : INT32_MAX);
    return rks_put_list(table, "rows") && list ? table : NULL;
}

/* The row that the next cell belongs to. */
static rks_node open_row(rks_node *table)
{
    if (!table) return (rks_node){0};
    rks_node rows = rks_node_member(table, "rows");
    size_t count = json_object_array_length(rows.json);
    json_object *last = count ? json_object_array_get_idx(rows.json, count - 1) : NULL;
    size_t width = json_object_array_length(rks_node_member(table, "columns").json);
    if (last && json_object_array_length(last) < width) return (rks_node){table->report, last};
    rks_node *row = rks_put_list(&rows, NULL);
    return row ? *row : (rks_node){0};
}

void rks_cell(rks_node *table, double value)
{
    rks_node row = open_row(table);
    rks_put_number(&row, NULL, value);
}

void rks_cell_text(rks_node *table, const char *text)
{
    rks_node row = open_row(table);
    rks_put_text(&row, NULL, text ? text : "");
}

rks_node *rks_section_chart(rks_node *section, const char *title, rks_chart_style style,
                            rks_column x, rks_column y)
{
    static const char *const styles[] = {"bars", "stacked", "columns", "lines", "points"};
    rks_node *chart = add_block(section, "chart", title);
    rks_put_text(chart, "style", styles[style]);
    put_column(chart, "x", x);
    put_column(chart, "y", y);
    rks_put_list(chart, "labels");
    rks_put_list(chart, "series");
    return chart;
}

void rks_chart_label(rks_node *chart, const char *label)
{
    rks_node labels = rks_node_member(chart, "labels");
    rks_put_text(&labels, NULL, label ? label : "");
}

void rks_chart_series(rks_node *chart, const char *name, const double *x, const double *y,
                      size_t count)
{
    rks_node list = rks_node_member(chart, "series");
    rks_node *series = rks_put_object(&list, NULL);
    rks_put_text(series, "name", name ? name : "");
    if (x) put_values(series, "x", x, count);
    put_values(series, "y", y, count);
}

static void put_axis(rks_node *heatmap, const char *key, rks_heatmap_axis axis)
{
    rks_node *node = put_column(heatmap, key, axis.what);
    rks_put_integer(node, "cells", (int64_t)axis.cells);
    rks_put_number(node, "from", axis.from);
    rks_put_number(node, "to", axis.to);
}

void rks_section_heatmap(rks_node *section, const char *title, rks_heatmap_axis x,
                         rks_heatmap_axis y, rks_column value, const double *values)
{
    rks_node *heatmap = add_block(section, "heatmap", title);
    put_axis(heatmap, "x", x);
    put_axis(heatmap, "y", y);
    put_column(heatmap, "value", value);
    put_values(heatmap, "values", values, x.cells * y.cells);
}

rks_node *rks_section_flame(rks_node *section, const char *title, rks_unit unit)
{
    rks_node *flame = add_block(section, "flame", title);
    rks_put_text(flame, "unit", rks_unit_names[unit]);
    return rks_put_list(flame, "frames");
}

void rks_flame_frame(rks_node *flame, unsigned depth, const char *name, double value)
{
    rks_node *frame = rks_put_list(flame, NULL);
    rks_put_integer(frame, NULL, depth);
    rks_put_text(frame, NULL, name ? name : "");
    rks_put_rounded(frame, value);
}

void rks_flame_group(rks_node *flame, unsigned group)
{
    rks_node frame = last_of(flame);
    rks_put_integer(&frame, NULL, group);
}

const char *const rks_cut_names[] = {"omitted", "sampled", "estimated", NULL};

void rks_section_cut(rks_node *section, const rks_cut *cut)
{
    if (cut->shown >= cut->total) return;
    rks_node block = last_of(section);
    rks_node *node = rks_put_object(&block, "cut");
    rks_put_text(node, "how", rks_cut_names[cut->how]);
    rks_put_number(node, "shown", cut->shown);
    rks_put_number(node, "total", cut->total);
    rks_put_text(node, "what", cut->what);
    if (cut->rest) rks_put_text(node, "rest", cut->rest);
}
