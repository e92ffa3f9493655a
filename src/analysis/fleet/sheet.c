#include "analysis/fleet/sheet.h"

#include <string.h>

enum { MOST_FIELDS = 20 };

rks_fleet_sheet rks_fleet_sheet_begin(rks_report *report, rks_node *section, const char *key,
                                      const rks_fleet_field *fields, size_t count,
                                      size_t terminal_rows)
{
    rks_column columns[MOST_FIELDS + 1] = {0};
    size_t shown = 0;
    for (size_t i = 0; i < count; i++)
        if (fields[i].title) columns[shown++] = (rks_column){fields[i].title, fields[i].unit};
    return (rks_fleet_sheet){fields, count,
                             .table = rks_section_table(section, "", columns, terminal_rows),
                             .list = rks_put_list(rks_report_data(report), key)};
}

static const rks_fleet_field *advance(rks_fleet_sheet *sheet)
{
    size_t at = sheet->next++ % sheet->count;
    if (at == 0) sheet->object = rks_put_object(sheet->list, NULL);
    return &sheet->fields[at];
}

void rks_fleet_put(rks_fleet_sheet *sheet, double value)
{
    const rks_fleet_field *field = advance(sheet);
    if (field->key) rks_put_number(sheet->object, field->key, value);
    if (field->title) rks_cell(sheet->table, value);
}

void rks_fleet_put_text(rks_fleet_sheet *sheet, const char *text)
{
    const rks_fleet_field *field = advance(sheet);
    if (field->key) rks_put_text(sheet->object, field->key, text);
    if (field->title) rks_cell_text(sheet->table, text);
}

void rks_fleet_put_column(rks_fleet_sheet *sheet, rks_fleet_store *store, sqlite3_stmt *row,
                          int column)
{
    const rks_fleet_field *field = &sheet->fields[sheet->next % sheet->count];
    if (field->is_flag) {
        bool yes = strcmp(rks_fleet_text(store, row, column), "True") == 0;
        advance(sheet);
        rks_put_bool(sheet->object, field->key, yes);
        rks_cell_text(sheet->table, yes ? "yes" : "");
    } else if (field->unit == RKS_UNIT_TEXT) {
        rks_fleet_put_text(sheet, rks_fleet_text(store, row, column));
    } else {
        rks_fleet_put(sheet, rks_fleet_number(row, column));
    }
}
