#include "analysis/fleet/store.h"

#include "analysis/fleet/schema.h"
#include "analysis/io/causes.h"
#include "base/file.h"
#include "base/text.h"
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WAIT_MS = 20, MOST_WAITS = 60 * 1000 / WAIT_MS, STEPS_PER_CANCEL_CHECK = 100000 };

static void refuse_foreign(rks_fleet_store *store)
{
    rks_error_set(&store->failure, RKS_ERR_FORMAT,
                  "%s: is not a fleet store; name one that 'rankscope fleet add STORE PATH...' "
                  "made, or will make",
                  store->path);
}

static void explain(rks_fleet_store *store, int code)
{
    rks_error *failure = &store->failure;
    if (rks_check_cancel(store->ctx, failure) != RKS_OK) return;
    switch (code == SQLITE_IOERR_NOMEM ? SQLITE_NOMEM : code & 0xFF) {
    case SQLITE_NOMEM: (void)rks_fail_memory(failure); break;
    case SQLITE_NOTADB: refuse_foreign(store); break;
    case SQLITE_BUSY:
        rks_error_set(failure, RKS_ERR_IO,
                      "%s: another program has kept it locked for a minute; try again later",
                      store->path);
        break;
    case SQLITE_ERROR:
    case SQLITE_CORRUPT:
    case SQLITE_CONSTRAINT:
        rks_error_set(failure, RKS_ERR_FORMAT,
                      "%s: the store is damaged (%s); restore it, or add the logs to a new one",
                      store->path, sqlite3_errmsg(store->db));
        break;
    default:
        rks_error_set(failure, RKS_ERR_IO,
                      "%s: %s; the store needs free space, file locks, and write access to itself "
                      "and its folder",
                      store->path, sqlite3_errstr(code));
    }
}

bool rks_fleet_note(rks_fleet_store *store, int code)
{
    if (store->failure.status == RKS_OK && code != SQLITE_OK && code != SQLITE_ROW &&
        code != SQLITE_DONE)
        explain(store, code);
    return store->failure.status == RKS_OK;
}

void rks_fleet_exec(rks_fleet_store *store, const char *sql)
{
    if (store->failure.status == RKS_OK)
        rks_fleet_note(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

sqlite3_stmt *rks_fleet_prepare(rks_fleet_store *store, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (store->failure.status == RKS_OK)
        rks_fleet_note(store, sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL));
    return statement;
}

void rks_fleet_bind(rks_fleet_store *store, sqlite3_stmt *statement, const rks_fleet_value *values,
                    size_t count)
{
    sqlite3_reset(statement);
    int wanted = RKS_MIN((int)count, sqlite3_bind_parameter_count(statement));
    for (int at = 1; at <= wanted; at++, values++) {
        if (values->type == SQLITE_INTEGER)
            rks_fleet_note(store, sqlite3_bind_int64(statement, at, values->integer));
        else if (values->type == SQLITE_FLOAT)
            rks_fleet_note(store, sqlite3_bind_double(statement, at, values->real));
        else
            rks_fleet_note(store, sqlite3_bind_text(statement, at, values->text, -1, NULL));
    }
}

bool rks_fleet_next(rks_fleet_store *store, sqlite3_stmt *statement)
{
    if (store->failure.status != RKS_OK) return false;
    int code = sqlite3_step(statement);
    return rks_fleet_note(store, code) && code == SQLITE_ROW;
}

const char *rks_fleet_text(rks_fleet_store *store, sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    if (!text) rks_fleet_note(store, sqlite3_errcode(store->db));
    return text ? text : "";
}

double rks_fleet_number(sqlite3_stmt *row, int column)
{
    sqlite3_value *value = sqlite3_column_value(row, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

static int is_cancelled(void *user)
{
    return rks_check_cancel(((rks_fleet_store *)user)->ctx, NULL) != RKS_OK;
}

static int wait_for_lock(void *user, int waits)
{
    sqlite3_sleep(WAIT_MS);
    return waits < MOST_WAITS && !is_cancelled(user);
}

static rks_status find_file(rks_fleet_store *store, bool writing, rks_error *err)
{
    /* It holds the command lines and file names of logs that are private. */
    int fd = writing ? open(store->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    store->created = fd >= 0;
    if (writing && fd < 0 && errno != EEXIST)
        return rks_fail_errno(err, "%s: cannot create", store->path);
    struct stat file;
    if (stat(store->path, &file) == 0 && S_ISDIR(file.st_mode)) {
        refuse_foreign(store);
        return rks_fleet_check(store, err);
    }
    if (fd < 0) RKS_TRY(rks_file_open(store->path, &fd, NULL, err));
    close(fd);
    return RKS_OK;
}

static void connect_to_file(rks_fleet_store *store)
{
    /* Keeps SQLite from reading a meaning into names such as ":memory:" and "file:x". */
    char *plain = rks_format("%s%s", *store->path == '/' ? "" : "./", store->path);
    /* A reader too may have to undo what a killed writer left. On a protected file SQLite settles
     * for reading. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    int code = plain ? sqlite3_open_v2(plain, &store->db, flags, NULL) : SQLITE_NOMEM;
    free(plain);
    if (!rks_fleet_note(store, code)) return;
    sqlite3_extended_result_codes(store->db, 1);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_busy_handler(store->db, wait_for_lock, store);
    sqlite3_progress_handler(store->db, STEPS_PER_CANCEL_CHECK, is_cancelled, store);
}

static int64_t ask(rks_fleet_store *store, const char *sql)
{
    sqlite3_stmt *row = rks_fleet_prepare(store, sql);
    int64_t answer = rks_fleet_next(store, row) ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_finalize(row);
    return answer;
}

static void create_tables(rks_fleet_store *store)
{
    char marks[80];
    snprintf(marks, sizeof marks, "PRAGMA application_id = %d", RKS_FLEET_APPLICATION);
    rks_fleet_exec(store, marks);
    for (const char *const *sql = rks_fleet_schema; *sql; sql++)
        rks_fleet_exec(store, *sql);
}

/* Within the open transaction, so a store is of the old version or wholly of the new one. */
static void migrate(rks_fleet_store *store)
{
    for (; store->version < RKS_FLEET_VERSION; store->version++) {
        char mark[40];
        snprintf(mark, sizeof mark, "PRAGMA user_version = %d", store->version + 1);
        rks_fleet_exec(store, rks_fleet_migrations[store->version]);
        rks_fleet_exec(store, mark);
    }
}

int64_t rks_fleet_outdated_jobs(rks_fleet_store *store)
{
    char sql[80];
    snprintf(sql, sizeof sql, "SELECT count(*) FROM jobs WHERE %s < %d",
             store->version < 2 ? "1" : "rules", RKS_IO_RULES_VERSION);
    return ask(store, sql);
}

static bool is_empty(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && file.st_size == 0;
}

rks_status rks_fleet_open(rks_fleet_store *store, const rks_context *ctx, const char *path,
                          bool writing, rks_error *err)
{
    store->ctx = ctx;
    store->path = path;
    RKS_TRY(find_file(store, writing, err));
    connect_to_file(store);
    rks_fleet_exec(store, writing ? "PRAGMA cache_size = -8192; BEGIN IMMEDIATE"
                                  : "PRAGMA query_only = 1; BEGIN");
    int64_t application = ask(store, "PRAGMA application_id");
    int64_t version = ask(store, "PRAGMA user_version");
    RKS_TRY(rks_fleet_check(store, err));
    if (is_empty(path) && writing)
        create_tables(store);
    else if (application != RKS_FLEET_APPLICATION || version < 1)
        refuse_foreign(store);
    else if (version > RKS_FLEET_VERSION)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: has schema version %d, and this rankscope knows up to %d; use a newer "
                        "rankscope",
                        path, (int)version, RKS_FLEET_VERSION);
    store->version = (int)RKS_MAX(version, 1);
    if (writing) migrate(store);
    return rks_fleet_check(store, err);
}

void rks_fleet_close(rks_fleet_store *store)
{
    sqlite3_stmt *statement;
    while (store->db && (statement = sqlite3_next_stmt(store->db, NULL)))
        sqlite3_finalize(statement);
    sqlite3_close(store->db);
    if (store->created && is_empty(store->path)) unlink(store->path);
    *store = (rks_fleet_store){0};
}
