/* A table that goes into a report twice: for people, and as a list of objects for programs. */
#ifndef RKS_ANALYSIS_FLEET_SHEET_H
#define RKS_ANALYSIS_FLEET_SHEET_H

#include "analysis/fleet/store.h"
#include "report/tree.h"

/* People do not see a field without a title, nor programs one without a key. */
typedef struct rks_fleet_field {
    const char *key;
    const char *title;
    rks_unit unit;
    bool is_flag; /* a column of PyDarshan's True and False */
} rks_fleet_field;

typedef struct rks_fleet_sheet {
    const rks_fleet_field *fields;
    size_t count, next;
    rks_node *table, *list, *object;
} rks_fleet_sheet;

/* `key` names the list in the report's data. There are at most 20 fields. */
rks_fleet_sheet rks_fleet_sheet_begin(rks_report *report, rks_node *section, const char *key,
                                      const rks_fleet_field *fields, size_t count,
                                      size_t terminal_rows);

/* Each fills the next field. */
void rks_fleet_put(rks_fleet_sheet *sheet, double value);
void rks_fleet_put_text(rks_fleet_sheet *sheet, const char *text);
void rks_fleet_put_column(rks_fleet_sheet *sheet, rks_fleet_store *store, sqlite3_stmt *row,
                          int column);

#endif
