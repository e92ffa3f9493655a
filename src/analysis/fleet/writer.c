#include "analysis/fleet/writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_WARNINGS = 20, USER_ROOM = 64 };
static const double COMMIT_SECONDS = 1;

enum {
    FIND_PATH,
    FIND_ORIGINAL,
    IS_OUTDATED,
    NEXT_OUTDATED,
    REJUDGE_JOB,
    FORGET_FINDINGS,
    FORGET_LOG,
    ADD_LOG,
    ADD_USER,
    ADD_JOB,
    ADD_FINDING,
    ADD_MODULE,
    ADD_FILE,
    ADD_TO_TOTAL,
};

static const char *const statements[RKS_FLEET_STATEMENTS] = {
    [FIND_PATH] = "SELECT size, modified_ns, log FROM logs WHERE path = ?",
    [FIND_ORIGINAL] = "SELECT log FROM logs WHERE fingerprint = ? AND state IN ('ok', 'damaged')",
    [IS_OUTDATED] = "SELECT 1 FROM jobs WHERE log = ? AND rules < ?",
    /* The plus keeps SQLite from using the index on `rules`, and sorting all its rows each time. */
    [NEXT_OUTDATED] = ("SELECT log, path FROM jobs CROSS JOIN logs USING (log) "
                       "WHERE jobs.log > ? AND +rules < ? ORDER BY jobs.log LIMIT 1"),
    /* It takes the values of ADD_JOB. */
    [REJUDGE_JOB] =
        ("UPDATE jobs SET io_seconds = ?8, lost_seconds = ?9, bytes_read = ?10, "
         "bytes_written = ?11, file_system = ?12, main_finding = ?13, negligible = ?14, "
         "partial = ?15, rules = ?17 WHERE log = ?1"),
    [FORGET_FINDINGS] = "DELETE FROM findings WHERE log = ?",
    [FORGET_LOG] = "DELETE FROM logs WHERE path = ?",
    [ADD_LOG] = "INSERT INTO logs VALUES (NULL, ?, ?, ?, nullif(?, 0), ?, ?, ?)",
    [ADD_USER] = "INSERT OR IGNORE INTO users (uid, name) VALUES (?, ?)",
    [ADD_JOB] = "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [ADD_FINDING] = "INSERT INTO findings VALUES (?, ?, ?, ?, ?)",
    [ADD_MODULE] = "INSERT INTO job_modules VALUES (?, ?, ?, ?, ?, ?)",
    /* In a damaged log two records can have one name. */
    [ADD_FILE] = "INSERT OR IGNORE INTO job_files VALUES (?8, ?1, ?2, ?3, ?4, ?5, ?6, ?7)",
    [ADD_TO_TOTAL] =
        ("INSERT INTO file_totals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 1) "
         "ON CONFLICT (module, file) DO UPDATE SET time_by_slowest = time_by_slowest + ?3, "
         "bytes_read = bytes_read + excluded.bytes_read, "
         "bytes_written = bytes_written + excluded.bytes_written, reads = reads + excluded.reads, "
         "writes = writes + excluded.writes, total_jobs = total_jobs + 1"),
};

#define RUN(which, ...) rks_fleet_run(&writer->store, writer->statements[which], __VA_ARGS__)

/* The options that change a log's figures, as they were typed. */
static bool spell_rules(const rks_context *ctx, rks_fleet_bytes *text)
{
    static const char *const names[] = {"threshold", "include-names", "exclude-names"};
    for (size_t n = 0; n < RKS_COUNT(names); n++) {
        const char *value;
        for (size_t i = 0; (value = rks_setting_at(ctx, names[n], i)); i++) {
            const char *parts[] = {text->count ? " --" : "--", names[n], " '", value, "'"};
            for (size_t p = 0; p < RKS_COUNT(parts); p++)
                if (!rks_fleet_append(text, parts[p], strlen(parts[p]))) return false;
        }
    }
    return rks_fleet_append_text(text, "");
}

static rks_status agree_on_rules(rks_fleet_store *store, const char *given, rks_error *err)
{
    sqlite3_stmt *keep = rks_fleet_prepare(store, "INSERT OR IGNORE INTO settings VALUES (?, ?)");
    (void)rks_fleet_run(store, keep, RKS_SQL_TEXT("options"), RKS_SQL_TEXT(given));
    sqlite3_stmt *row = rks_fleet_prepare(store, "SELECT value FROM settings WHERE name = ?");
    const char *kept =
        rks_fleet_run(store, row, RKS_SQL_TEXT("options")) ? rks_fleet_text(store, row, 0) : "";
    RKS_TRY(rks_fleet_check(store, err));
    if (strcmp(kept, given) != 0)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: its logs were added with %s; do the same, or start another store",
                        store->path, *kept ? kept : "no --threshold and no name filter");
    sqlite3_reset(row);
    return RKS_OK;
}

rks_status rks_fleet_writer_open(rks_fleet_writer *writer, rks_context *ctx, const char *path,
                                 rks_error *err)
{
    writer->ctx = ctx;
    RKS_TRY(rks_fleet_open(&writer->store, ctx, path, true, err));
    for (size_t i = 0; i < RKS_FLEET_STATEMENTS; i++)
        writer->statements[i] = rks_fleet_prepare(&writer->store, statements[i]);
    writer->has_outdated = rks_fleet_outdated_jobs(&writer->store) > 0;
    rks_fleet_bytes rules = {0};
    rks_status status = spell_rules(ctx, &rules)
                            ? agree_on_rules(&writer->store, (const char *)rules.items, err)
                            : rks_fail_memory(err);
    free(rules.items);
    return status;
}

/* Returns the log's number, or 0 if the store lacks it. */
static int64_t find_path(rks_fleet_writer *writer, const char *path, rks_fleet_stamp *stamp)
{
    sqlite3_stmt *row = writer->statements[FIND_PATH];
    *stamp = (rks_fleet_stamp){-1, 0};
    if (!RUN(FIND_PATH, RKS_SQL_TEXT(path))) return 0;
    *stamp = (rks_fleet_stamp){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    int64_t log = sqlite3_column_int64(row, 2);
    sqlite3_reset(row);
    return log;
}

static bool is_outdated(rks_fleet_writer *writer, int64_t log)
{
    if (!writer->has_outdated ||
        !RUN(IS_OUTDATED, RKS_SQL_INT(log), RKS_SQL_INT(RKS_IO_RULES_VERSION)))
        return false;
    sqlite3_reset(writer->statements[IS_OUTDATED]);
    return true;
}

const char *rks_fleet_next_outdated(rks_fleet_writer *writer)
{
    sqlite3_stmt *row = writer->statements[NEXT_OUTDATED];
    if (!RUN(NEXT_OUTDATED, RKS_SQL_INT(writer->last_outdated),
             RKS_SQL_INT(RKS_IO_RULES_VERSION))) {
        writer->last_outdated = INT64_MAX;
        return NULL;
    }
    writer->last_outdated = sqlite3_column_int64(row, 0);
    snprintf(writer->outdated_path, sizeof writer->outdated_path, "%s",
             rks_fleet_text(&writer->store, row, 1));
    sqlite3_reset(row);
    return writer->outdated_path;
}

rks_fleet_stamp rks_fleet_stamp_of(rks_fleet_writer *writer, const char *path)
{
    rks_fleet_stamp stamp;
    if (is_outdated(writer, find_path(writer, path, &stamp))) stamp.size = -1;
    return stamp;
}

/* A log holds only the user's number, but Darshan names it USER_PROGRAM_idJOB.... */
static void write_user(rks_fleet_writer *writer, int64_t uid, const char *path, const char *program)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    size_t length = strlen(program);
    for (const char *at = name; (at = strchr(at, '_')) && at - name < USER_ROOM; at++) {
        if (at == name || strncmp(at + 1, program, length) != 0 ||
            strncmp(at + 1 + length, "_id", 3) != 0)
            continue;
        char user[USER_ROOM] = "";
        memcpy(user, name, (size_t)(at - name));
        (void)RUN(ADD_USER, RKS_SQL_INT(uid), RKS_SQL_TEXT(user));
        return;
    }
}

/* `statement` is ADD_JOB or REJUDGE_JOB. */
static void write_verdict(rks_fleet_writer *writer, int statement, int64_t log,
                          const rks_fleet_job *job, const char *program, const char *file_system)
{
    static const char *const levels[] = {"high", "warn", "info", "ok"};
    (void)RUN(
        statement, RKS_SQL_INT(log), RKS_SQL_INT(job->id), RKS_SQL_INT(job->uid),
        RKS_SQL_TEXT(program), RKS_SQL_INT(job->processes), RKS_SQL_REAL(job->start),
        RKS_SQL_REAL(job->run_seconds), RKS_SQL_REAL(job->io_seconds),
        RKS_SQL_REAL(job->lost_seconds), RKS_SQL_REAL(job->bytes[RKS_IO_READ]),
        RKS_SQL_REAL(job->bytes[RKS_IO_WRITE]), RKS_SQL_TEXT(file_system),
        RKS_SQL_TEXT(job->main_cause < RKS_IO_CAUSES ? rks_io_causes[job->main_cause].id : NULL),
        RKS_SQL_INT(job->negligible), RKS_SQL_INT(job->partial), RKS_SQL_INT(job->files_left_out),
        RKS_SQL_INT(RKS_IO_RULES_VERSION));
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES; cause++) {
        const struct rks_fleet_finding *found = &job->findings[cause];
        if (!found->listed) continue;
        (void)RUN(ADD_FINDING, RKS_SQL_TEXT(rks_io_causes[cause].id), RKS_SQL_INT(log),
                  RKS_SQL_TEXT(levels[found->level]), RKS_SQL_REAL(found->seconds),
                  RKS_SQL_REAL(job->negligible ? 0 : found->seconds * (double)job->processes));
    }
}

static void write_modules(rks_fleet_writer *writer, int64_t log, const rks_fleet_job *job)
{
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        const struct rks_fleet_layer *sums = &job->layers[layer];
        if (!sums->present) continue;
        (void)RUN(ADD_MODULE, RKS_SQL_INT(log), RKS_SQL_TEXT(rks_io_layer_names[layer]),
                  RKS_SQL_REAL(sums->seconds), RKS_SQL_INT(sums->bytes), RKS_SQL_INT(sums->files),
                  RKS_SQL_INT(sums->partial));
    }
}

static void write_file(rks_fleet_writer *writer, int64_t log, const rks_fleet_file *file,
                       const char *name)
{
    const rks_fleet_value values[] = {
        RKS_SQL_TEXT(rks_io_layer_names[file->layer]),
        RKS_SQL_TEXT(name),
        RKS_SQL_REAL(file->seconds),
        RKS_SQL_REAL(file->bytes[RKS_IO_READ]),
        RKS_SQL_REAL(file->bytes[RKS_IO_WRITE]),
        RKS_SQL_REAL(file->calls[RKS_IO_READ]),
        RKS_SQL_REAL(file->calls[RKS_IO_WRITE]),
        RKS_SQL_INT(log),
    };
    for (int which = ADD_FILE; which <= ADD_TO_TOTAL; which++) {
        rks_fleet_bind(&writer->store, writer->statements[which], values, RKS_COUNT(values));
        rks_fleet_next(&writer->store, writer->statements[which]);
        if (sqlite3_changes(writer->store.db) == 0) break;
    }
}

/* Makes room for a log that was read, and says what it is to the store. `*known` is the number of a
 * log that is to be judged anew. */
static rks_fleet_outcome admit(rks_fleet_writer *writer, const rks_fleet_log *log, const char *path,
                               int64_t *known)
{
    rks_fleet_stamp kept;
    *known = find_path(writer, path, &kept);
    if (*known) {
        /* Overlapping paths, or another add, can bring a log twice. */
        if (kept.size >= 0 && kept.size == log->stamp.size &&
            kept.modified_ns == log->stamp.modified_ns)
            return log->outcome != RKS_FLEET_BAD && is_outdated(writer, *known) ? RKS_FLEET_REJUDGED
                                                                                : RKS_FLEET_KNOWN;
        /* A passing read error is no reason to drop what was read before. */
        if (kept.size >= 0 && log->stamp.size < 0) return RKS_FLEET_KNOWN;
        (void)RUN(FORGET_LOG, RKS_SQL_TEXT(path));
    }
    *known = 0;
    if (log->outcome == RKS_FLEET_BAD || !RUN(FIND_ORIGINAL, RKS_SQL_INT(log->fingerprint)))
        return log->outcome;
    *known = sqlite3_column_int64(writer->statements[FIND_ORIGINAL], 0);
    sqlite3_reset(writer->statements[FIND_ORIGINAL]);
    return RKS_FLEET_COPY;
}

static void tell_of_problem(rks_fleet_writer *writer, const char *path, const char *problem)
{
    uint64_t told = writer->counts[RKS_FLEET_BAD] + writer->counts[RKS_FLEET_DAMAGED];
    if (told <= MOST_WARNINGS) rks_warn_damage(writer->ctx, "%s: %s", path, problem);
    if (told == MOST_WARNINGS + 1)
        rks_warn(writer->ctx, "more logs have problems; 'fleet report %s --csv problems' lists all",
                 writer->store.path);
}

void rks_fleet_write(rks_fleet_writer *writer, rks_cursor *in)
{
    static const char *const states[] = {"ok", "damaged", "bad", "copy"};
    rks_fleet_log log;
    rks_fleet_job job = {0};
    rks_fleet_take(in, &log, sizeof log);
    const char *path = rks_fleet_take_text(in);
    const char *problem = rks_fleet_take_text(in);
    const char *command = NULL, *program = "", *file_system = "";
    if (log.outcome <= RKS_FLEET_DAMAGED) {
        rks_fleet_take(in, &job, sizeof job);
        command = rks_fleet_take_text(in);
        program = rks_fleet_take_text(in);
        file_system = rks_fleet_take_text(in);
    }
    int64_t known = 0;
    rks_fleet_outcome outcome =
        log.outcome <= RKS_FLEET_BAD ? admit(writer, &log, path, &known) : log.outcome;
    writer->counts[outcome]++;
    /* A log that has moved comes as a copy. Its number stays, for users' own tables. */
    if (outcome == RKS_FLEET_REJUDGED ||
        (outcome == RKS_FLEET_COPY && is_outdated(writer, known))) {
        (void)RUN(FORGET_FINDINGS, RKS_SQL_INT(known));
        write_verdict(writer, REJUDGE_JOB, known, &job, program, file_system);
        writer->counts[RKS_FLEET_REJUDGED] += outcome == RKS_FLEET_COPY;
    }
    bool has_problem = outcome == RKS_FLEET_DAMAGED || outcome == RKS_FLEET_BAD;
    if (has_problem) tell_of_problem(writer, path, problem);
    if (outcome <= RKS_FLEET_COPY)
        (void)RUN(ADD_LOG, RKS_SQL_TEXT(path), RKS_SQL_INT(log.stamp.size),
                  RKS_SQL_INT(log.stamp.modified_ns), RKS_SQL_INT(log.fingerprint),
                  RKS_SQL_TEXT(states[outcome]), RKS_SQL_TEXT(has_problem ? problem : NULL),
                  RKS_SQL_TEXT(command));
    int64_t id = sqlite3_last_insert_rowid(writer->store.db);
    if (outcome <= RKS_FLEET_DAMAGED) {
        write_user(writer, job.uid, path, program);
        write_verdict(writer, ADD_JOB, id, &job, program, file_system);
        write_modules(writer, id, &job);
    }
    for (size_t i = 0; i < job.files; i++) {
        rks_fleet_file file;
        rks_fleet_take(in, &file, sizeof file);
        const char *name = rks_fleet_take_text(in);
        if (outcome <= RKS_FLEET_DAMAGED) write_file(writer, id, &file, name);
    }
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

rks_status rks_fleet_commit(rks_fleet_writer *writer, bool last, rks_error *err)
{
    if (last || seconds_now() - writer->committed_at >= COMMIT_SECONDS) {
        rks_fleet_exec(&writer->store, last ? "COMMIT" : "COMMIT; BEGIN IMMEDIATE");
        writer->committed_at = seconds_now();
    }
    return rks_fleet_check(&writer->store, err);
}
