#include "formats/pmon/shelf.h"

#include <sqlite3.h>
#include <string.h>

/* A real table has about ten. */
enum { MOST_ENTRIES = 1000 };

static int open_table(char *bytes, size_t size, sqlite3 **db, sqlite3_stmt **rows)
{
    int code = sqlite3_open(":memory:", db);
    if (code != SQLITE_OK) return code;
    /* The file's schema is input too: it gets no views to run and no large values to compute. */
    sqlite3_db_config(*db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(*db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(*db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_limit(*db, SQLITE_LIMIT_LENGTH, (int)size + 1024);
    code = sqlite3_deserialize(*db, "main", (unsigned char *)bytes, (sqlite3_int64)size,
                               (sqlite3_int64)size, SQLITE_DESERIALIZE_READONLY);
    if (code != SQLITE_OK) return code;
    return sqlite3_prepare_v2(*db, "SELECT key, value FROM shelf NOT INDEXED", -1, rows, NULL);
}

static rks_status read_row(rks_context *ctx, const char *name, sqlite3_stmt *rows,
                           rks_pmon_shelf_fn *take, void *user, rks_error *err)
{
    if (sqlite3_column_type(rows, 0) == SQLITE_NULL) return RKS_OK;
    rks_pmon_entry entry = {.key = (const char *)sqlite3_column_text(rows, 0)};
    entry.pickle = sqlite3_column_blob(rows, 1);
    if (!entry.key || sqlite3_errcode(sqlite3_db_handle(rows)) == SQLITE_NOMEM)
        return rks_fail_memory(err);
    entry.size = (size_t)sqlite3_column_bytes(rows, 1);

    rks_arena arena = {0};
    rks_error cause;
    rks_status status = rks_pickle_read(entry.pickle, entry.size, &arena, &entry.value, &cause);
    if (status == RKS_OK) {
        status = take(user, &entry, err);
    } else if (status == RKS_ERR_MEMORY) {
        status = rks_fail_memory(err);
    } else {
        /* Python 3 writers pickle one function in every sound file. */
        (status == RKS_ERR_USAGE ? rks_warn : rks_warn_damage)(ctx, "%s: '%s' is skipped: %s", name,
                                                               entry.key, cause.message);
        status = RKS_OK;
    }
    rks_arena_release(&arena);
    return status;
}

rks_status rks_pmon_read_shelf(rks_context *ctx, rks_pmon_source *source, rks_pmon_shelf_fn *take,
                               void *user, rks_error *err)
{
    char *bytes = NULL;
    size_t size = 0;
    RKS_TRY(rks_pmon_source_whole(source, &bytes, &size, err));
    const char *name = rks_pmon_source_name(source);
    sqlite3 *db = NULL;
    sqlite3_stmt *rows = NULL;
    rks_status status = RKS_OK;
    int code = open_table(bytes, size, &db, &rows);
    for (size_t count = 0; status == RKS_OK && (code == SQLITE_OK || code == SQLITE_ROW); count++) {
        code = sqlite3_step(rows);
        if (code != SQLITE_ROW) break;
        if (count < MOST_ENTRIES)
            status = read_row(ctx, name, rows, take, user, err);
        else
            status = rks_fail(err, RKS_ERR_LIMIT, "%s: more than %d entries", name, MOST_ENTRIES);
    }
    if (code == SQLITE_NOMEM)
        status = rks_fail_memory(err);
    else if (status == RKS_OK && code != SQLITE_DONE)
        rks_warn_damage(ctx, "%s: the metadata is not PerfMon's SQLite table (%s); skipped", name,
                        sqlite3_errmsg(db));
    sqlite3_finalize(rows);
    sqlite3_close(db);
    return status;
}

rks_status rks_pmon_read_shelf_of(rks_context *ctx, const char *path, rks_pmon_shelf_fn *take,
                                  void *user, rks_error *err)
{
    rks_pmon_source *source = NULL;
    RKS_TRY(rks_pmon_source_open(ctx, path, &source, err));
    rks_pmon_part part = RKS_PMON_PART_OTHER;
    rks_status status = RKS_OK;
    bool expects_shelf = true; /* PerfMonMT and prmon write none */
    while (status == RKS_OK && part != RKS_PMON_PART_METADATA && part != RKS_PMON_PART_END) {
        status = rks_pmon_source_next(source, &part, err);
        expects_shelf &= part != RKS_PMON_PART_JSON && part != RKS_PMON_PART_PRMON;
    }
    if (status == RKS_OK && part == RKS_PMON_PART_METADATA)
        status = rks_pmon_read_shelf(ctx, source, take, user, err);
    else if (status == RKS_OK && expects_shelf && rks_pmon_source_is_tarball(source))
        rks_pmon_warn_no_metadata(ctx, path);
    rks_pmon_source_close(source);
    return status;
}

void rks_pmon_warn_no_metadata(rks_context *ctx, const char *path)
{
    rks_warn_damage(ctx, "%s: the tarball has no .dat member, so the job's metadata is missing",
                    path);
}
