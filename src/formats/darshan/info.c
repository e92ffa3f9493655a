#include "formats/darshan/info.h"

#include "base/parallel.h"
#include "formats/darshan/log.h"
#include <inttypes.h>
#include <math.h>
#include <time.h>

enum { MOST_THREADS = 4 }; /* each module's reader has buffers of its own */

typedef struct tally {
    uint64_t records, segments;
} tally;

typedef struct census {
    rks_darshan *log;
    tally modules[RKS_DARSHAN_MODULE_COUNT];
} census;

static rks_status count_record(void *user, const rks_darshan_record *record,
                               rks_darshan_reader *reader, rks_error *err)
{
    tally *counts = user;
    const rks_darshan_segment *segments = NULL;
    counts->records++;
    for (size_t count = record->write_count || record->read_count; count > 0;
         counts->segments += count)
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
    return RKS_OK;
}

static rks_status count_module(void *job, size_t module, unsigned worker, rks_error *err)
{
    (void)worker;
    census *all = job;
    return rks_darshan_each(all->log, (rks_darshan_module)module, count_record,
                            &all->modules[module], err);
}

static void describe_job(const rks_darshan *log, rks_report *report)
{
    static const char *const methods[] = {"zlib", "bzip2", "none"};
    const rks_darshan_job *job = &log->job;
    double duration = job->run_time < 0 ? NAN : job->run_time;
    rks_node *data = rks_report_data(report);
    rks_put_text(data, "format", job->format);
    rks_put_text(data, "compression", methods[job->compression]);
    rks_put_text(data, "byte_order", log->big_endian ? "big" : "little");
    rks_put_text(data, "exe", job->exe);
    rks_put_integer(data, "uid", job->uid);
    rks_put_integer(data, "jobid", job->jobid);
    rks_put_integer(data, "start_time", job->start_s);
    rks_put_integer(data, "ranks", job->nprocs);
    rks_put_number(data, "duration_s", duration);
    rks_put_integer(data, "names", (int64_t)log->names.count);

    char started[64] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){job->start_s}, &parts))
        strftime(started, sizeof started, "%F %T UTC", &parts);
    rks_node *facts = rks_report_headline(report);
    rks_fact_text(facts, "Command", "%s", job->exe);
    rks_fact_text(facts, "Job", "%" PRId64 ", of user %" PRId64, job->jobid, job->uid);
    rks_fact_text(facts, "Started", "%s", started);
    rks_fact(facts, "Duration", RKS_UNIT_SECONDS, duration);
    rks_fact(facts, "Ranks", RKS_UNIT_COUNT, (double)job->nprocs);
    rks_fact(facts, "Names", RKS_UNIT_COUNT, (double)log->names.count);
    rks_fact_text(facts, "Format", "%s, compression %s%s", job->format, methods[job->compression],
                  log->big_endian ? ", big-endian" : "");
}

static const char *state_of(const rks_darshan *log, size_t module)
{
    const rks_darshan_region *region = &log->regions[module];
    if (log->damaged[module]) return "damaged";
    if (region->stored_bytes && !region->readable) return "unknown version";
    return region->incomplete ? "incomplete" : "whole";
}

static void describe_modules(const census *all, rks_report *report)
{
    static const rks_column columns[] = {{"Module", RKS_UNIT_TEXT},
                                         {"Version", RKS_UNIT_ID},
                                         {"Records", RKS_UNIT_COUNT},
                                         {"Segments", RKS_UNIT_COUNT},
                                         {"Stored", RKS_UNIT_BYTES},
                                         {"State", RKS_UNIT_TEXT},
                                         {0}};
    rks_node *modules = rks_put_object(rks_report_data(report), "modules");
    rks_node *table = rks_section_table(rks_report_section(report, "modules", "Modules"), NULL,
                                        columns, RKS_DARSHAN_MODULE_COUNT);
    for (size_t module = 0; module < RKS_DARSHAN_MODULE_COUNT; module++) {
        const rks_darshan_region *region = &all->log->regions[module];
        const tally *counts = &all->modules[module];
        if (region->stored_bytes == 0 && !region->incomplete) continue;
        rks_node *data = rks_put_object(modules, rks_darshan_layouts[module].name);
        rks_put_integer(data, "version", region->version);
        rks_put_integer(data, "records", (int64_t)counts->records);
        rks_put_integer(data, "segments", (int64_t)counts->segments);
        rks_put_number(data, "stored_bytes", (double)region->stored_bytes);
        rks_put_text(data, "state", state_of(all->log, module));
        rks_cell_text(table, rks_darshan_layouts[module].name);
        rks_cell(table, region->version);
        rks_cell(table, (double)counts->records);
        rks_cell(table, (double)counts->segments);
        rks_cell(table, (double)region->stored_bytes);
        rks_cell_text(table, state_of(all->log, module));
    }
}

rks_status rks_darshan_info(rks_context *ctx, const char *const *paths, size_t count,
                            rks_report *report, rks_error *err)
{
    (void)count;
    census all = {0};
    RKS_TRY(rks_darshan_open(ctx, paths[0], &all.log, err));
    rks_status st = rks_parallel(ctx, RKS_MIN(rks_workers(ctx), (unsigned)MOST_THREADS),
                                 RKS_DARSHAN_MODULE_COUNT, count_module, &all, err);
    if (st == RKS_OK) {
        rks_report_title(report, "Darshan log %s", paths[0]);
        describe_job(all.log, report);
        describe_modules(&all, report);
    }
    rks_darshan_close(all.log);
    return st;
}
