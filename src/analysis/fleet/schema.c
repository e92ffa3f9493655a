#include "analysis/fleet/schema.h"

#include "base/file.h"
#include <endian.h>
#include <unistd.h>

#include <stddef.h>

const char *const rks_fleet_schema[] = {
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",

    "CREATE TABLE logs (\n"
    "  log INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, size INTEGER, modified_ns INTEGER,\n"
    "  fingerprint INTEGER, state TEXT NOT NULL, problem TEXT, command TEXT)",
    "CREATE INDEX logs_by_fingerprint ON logs (fingerprint)",
    "CREATE INDEX logs_with_problems ON logs (state) WHERE problem IS NOT NULL",

    "CREATE TABLE users (uid INTEGER PRIMARY KEY, name TEXT)",

    /* Every report reads this table whole, so the long texts are in `logs`. */
    "CREATE TABLE jobs (\n"
    "  log INTEGER PRIMARY KEY, job_id INTEGER, uid INTEGER, program TEXT, processes INTEGER,\n"
    "  start_time INTEGER, run_seconds REAL, io_seconds REAL, lost_seconds REAL,\n"
    "  bytes_read INTEGER, bytes_written INTEGER, file_system TEXT, main_finding TEXT,\n"
    "  negligible INTEGER, partial INTEGER, files_left_out INTEGER)",
    "CREATE INDEX jobs_by_start ON jobs (start_time)",

    "CREATE TABLE findings (\n"
    "  finding TEXT, log INTEGER, level TEXT, seconds REAL, process_seconds REAL,\n"
    "  PRIMARY KEY (finding, log)) WITHOUT ROWID",
    "CREATE INDEX findings_by_log ON findings (log)",

    "CREATE TABLE job_modules (\n"
    "  log INTEGER, module TEXT, time_by_slowest REAL, total_bytes INTEGER, total_files INTEGER,\n"
    "  partial INTEGER, PRIMARY KEY (log, module)) WITHOUT ROWID",

    "CREATE TABLE job_files (\n"
    "  log INTEGER, module TEXT, file TEXT, time_by_slowest REAL, bytes_read INTEGER,\n"
    "  bytes_written INTEGER, reads INTEGER, writes INTEGER,\n"
    "  PRIMARY KEY (log, module, file)) WITHOUT ROWID",

    /* Running sums of job_files, which spare an unfiltered report from sorting it. */
    "CREATE TABLE file_totals (\n"
    "  module TEXT, file TEXT, time_by_slowest REAL, bytes_read INTEGER, bytes_written INTEGER,\n"
    "  reads INTEGER, writes INTEGER, total_jobs INTEGER,\n"
    "  PRIMARY KEY (module, file)) WITHOUT ROWID",

    "CREATE TRIGGER forget_file AFTER DELETE ON job_files BEGIN\n"
    "  UPDATE file_totals SET time_by_slowest = max(0, time_by_slowest - old.time_by_slowest),\n"
    "    bytes_read = bytes_read - old.bytes_read,\n"
    "    bytes_written = bytes_written - old.bytes_written,\n"
    "    reads = reads - old.reads, writes = writes - old.writes, total_jobs = total_jobs - 1\n"
    "    WHERE module = old.module AND file = old.file;\n"
    "  DELETE FROM file_totals WHERE module = old.module AND file = old.file AND total_jobs = 0;\n"
    "END",

    /* Copies go with their original, so that the next add counts one of them. */
    "CREATE TRIGGER forget_log AFTER DELETE ON logs WHEN old.state != 'copy' BEGIN\n"
    "  DELETE FROM jobs WHERE log = old.log;\n"
    "  DELETE FROM findings WHERE log = old.log;\n"
    "  DELETE FROM job_modules WHERE log = old.log;\n"
    "  DELETE FROM job_files WHERE log = old.log;\n"
    "  DELETE FROM logs WHERE fingerprint = old.fingerprint AND state = 'copy';\n"
    "END",
    NULL,
};

bool rks_fleet_is_store(const char *path)
{
    enum { APPLICATION_ID_AT = 68 }; /* in SQLite's header */
    int fd;
    uint32_t id = 0;
    if (rks_file_open(path, &fd, NULL, NULL) != RKS_OK) return false;
    bool has_id = rks_file_read_at(fd, path, APPLICATION_ID_AT, &id, sizeof id, NULL) == RKS_OK;
    close(fd);
    return has_id && be32toh(id) == RKS_FLEET_APPLICATION;
}

const char *const rks_fleet_migrations[RKS_FLEET_VERSION] = {
    [1] = ("ALTER TABLE jobs ADD COLUMN rules INTEGER NOT NULL DEFAULT 1;"
           "CREATE INDEX jobs_by_rules ON jobs (rules)"),
};
