/* A connection to the store. Like a report, it remembers its first failure and does nothing after
 * it, so a run of statements needs one rks_fleet_check() at its end. */
#ifndef RKS_ANALYSIS_FLEET_STORE_H
#define RKS_ANALYSIS_FLEET_STORE_H

#include "base/array.h"
#include "base/context.h"
#include <sqlite3.h>

/* Starts as {0}, and stays in place while it is open. */
typedef struct rks_fleet_store {
    const rks_context *ctx;
    const char *path;
    sqlite3 *db;
    int version;  /* of its schema */
    bool created; /* the file is ours, and goes again if nothing was committed */
    rks_error failure;
} rks_fleet_store;

/* Opens it inside a transaction, and for writing brings it to the current version. Close it also
 * after a failure. */
rks_status rks_fleet_open(rks_fleet_store *store, const rks_context *ctx, const char *path,
                          bool writing, rks_error *err);
/* Releases every statement, and drops what was not committed. */
void rks_fleet_close(rks_fleet_store *store);

static inline rks_status rks_fleet_check(const rks_fleet_store *store, rks_error *err)
{
    return rks_error_pass(&store->failure, err);
}

/* How many logs were judged by the rules of an earlier release. */
int64_t rks_fleet_outdated_jobs(rks_fleet_store *store);

/* Takes note of an SQLite result code. True if nothing has failed so far. */
bool rks_fleet_note(rks_fleet_store *store, int code);

void rks_fleet_exec(rks_fleet_store *store, const char *sql);
/* The store owns the statement. NULL after a failure, which the functions below accept. */
sqlite3_stmt *rks_fleet_prepare(rks_fleet_store *store, const char *sql);

/* NaN and a NULL text become SQL's NULL. A text must outlive the statement's run. */
typedef struct rks_fleet_value {
    int type;
    int64_t integer;
    double real;
    const char *text;
} rks_fleet_value;

#define RKS_SQL_INT(value) ((rks_fleet_value){SQLITE_INTEGER, .integer = (int64_t)(value)})
#define RKS_SQL_REAL(value) ((rks_fleet_value){SQLITE_FLOAT, .real = (value)})
#define RKS_SQL_TEXT(value) ((rks_fleet_value){SQLITE_TEXT, .text = (value)})

/* Restarts a statement with `values` as ?1, ?2 and so on. Those that it lacks are ignored. */
void rks_fleet_bind(rks_fleet_store *store, sqlite3_stmt *statement, const rks_fleet_value *values,
                    size_t count);
/* Moves to the next row. False at the end or after a failure. */
bool rks_fleet_next(rks_fleet_store *store, sqlite3_stmt *statement);

/* Binds the values and takes the first step. */
#define rks_fleet_run(store, statement, ...)                                                       \
    (rks_fleet_bind(store, statement, (const rks_fleet_value[]){__VA_ARGS__},                      \
                    RKS_COUNT(((const rks_fleet_value[]){__VA_ARGS__}))),                          \
     rks_fleet_next(store, statement))

/* SQL's NULL gives "" and NaN. */
const char *rks_fleet_text(rks_fleet_store *store, sqlite3_stmt *row, int column);
double rks_fleet_number(sqlite3_stmt *row, int column);

#endif
