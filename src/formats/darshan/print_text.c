/* The text of darshan-parser. Its data lines and its "# key: value" lines are kept to the byte. */
#include "formats/darshan/print.h"

#include <inttypes.h>
#include <time.h>

static const char rule[] = "# -------------------------------------------------------\n";

/* Unlike a data line, a header line has no fields that a tab could shift. */
static void print_with_tabs(rks_printer *out, const char *text)
{
    rks_darshan_print_text(out, text);
    char *copy = out->at - strlen(text);
    for (const char *tab = text; (tab = strchr(tab, '\t')); tab++)
        copy[tab - text] = '\t';
}

static void print_time(rks_printer *out, const char *key, int64_t seconds)
{
    char text[32];
    struct tm parts;
    time_t moment = seconds;
    bool known = localtime_r(&moment, &parts) && parts.tm_year >= 0 && parts.tm_year < 8000 &&
                 asctime_r(&parts, text);
    rks_printf(out, "# %s: %" PRId64 "\n# %s_asci: %s", key, seconds, key,
               known ? text : "unknown\n");
}

static void print_regions(rks_printer *out, const rks_darshan *log)
{
    rks_printf(out,
               "\n# log file regions\n%s# header: %d bytes (uncompressed)\n"
               "# job data: %" PRIu64 " bytes (compressed)\n"
               "# record table: %" PRIu64 " bytes (compressed)\n",
               rule, RKS_DARSHAN_HEADER_BYTES, log->job_extent.size, log->name_extent.size);
    for (size_t module = 0; module < RKS_DARSHAN_MODULE_COUNT; module++) {
        const rks_darshan_region *region = &log->regions[module];
        if (region->stored_bytes > 0 || region->incomplete)
            rks_printf(out, "# %s module: %" PRIu64 " bytes (compressed), ver=%" PRIu32 "\n",
                       rks_darshan_layouts[module].name, region->stored_bytes, region->version);
    }
    rks_printf(out, "\n# mounted file systems (mount point and fs type)\n%s", rule);
    for (size_t i = 0; i < log->job.mount_count; i++) {
        rks_print(out, "# mount entry:\t");
        rks_darshan_print_text(out, log->job.mounts[i].path);
        rks_print(out, "\t");
        rks_darshan_print_text(out, log->job.mounts[i].type);
        rks_print(out, "\n");
    }
}

void rks_darshan_print_job(rks_darshan_printing *printing)
{
    static const char *const methods[] = {"ZLIB", "BZIP2", "NONE"};
    const rks_darshan_job *job = &printing->log->job;
    rks_printer *out = &printing->out;
    if (printing->log->format == 320)
        rks_print(out, "# WARNING: Darshan 3.2.0 wrote this log, and that release garbled some "
                       "counters, above all the common access sizes.\n");
    if (printing->log->job.damaged)
        rks_print(out, "# WARNING: this log is damaged; job data or file names are missing.\n");
    rks_printf(out, "# darshan log version: %s\n# compression method: %s\n# exe: ", job->format,
               methods[job->compression]);
    /* Darshan's tools find the command line only if a mount follows it. */
    if (job->mount_count > 0) print_with_tabs(out, job->exe);
    rks_printf(out, "\n# uid: %" PRId64 "\n# jobid: %" PRId64 "\n", job->uid, job->jobid);
    tzset();
    print_time(out, "start_time", job->start_s);
    print_time(out, "end_time", job->end_s);
    rks_printf(out, "# nprocs: %" PRId64 "\n# run time: ", job->nprocs);
    out->at = rks_write_fixed(rks_printer_room(out, RKS_FIXED_ROOM), job->run_time, 4);
    rks_darshan_note note;
    for (const char *rest = job->metadata; rks_darshan_next_note(&rest, &note);) {
        rks_print(out, "\n# metadata: ");
        print_with_tabs(out, note.key);
        rks_print(out, " = ");
        print_with_tabs(out, note.value);
    }
    rks_print(out, "\n");
    print_regions(out, printing->log);
}

void rks_darshan_print_banner(rks_darshan_printing *printing, int width)
{
    static const char stars[] = "*******************************************************";
    const char *name = rks_darshan_layouts[printing->lister.module].name;
    rks_printf(&printing->out, "\n# %.*s\n# %s module data\n# %.*s\n", width, stars, name, width,
               stars);
    if (printing->log->regions[printing->lister.module].incomplete)
        rks_printf(
            &printing->out,
            "\n# *WARNING*: the %s module is incomplete, as %s.\n"
            "# Some files or accesses are missing. What follows is right as far as it goes.\n",
            name, printing->why_incomplete);
}

static void begin(rks_darshan_printing *printing)
{
    rks_darshan_print_job(printing);
    if (printing->flags & RKS_DARSHAN_PRINT_BASE)
        rks_print(&printing->out,
                  "\n# Each line below is one counter of one record, in tab-separated columns.\n"
                  "# Rank -1 stands for all ranks together, and a value of -1 was not measured.\n"
                  "# Sizes are bytes. Times are seconds; a timestamp counts from the start of the\n"
                  "# process, and is 0 if the thing never happened.\n");
}

static const char *const descriptions[RKS_DARSHAN_MODULE_COUNT] = {
    [RKS_DARSHAN_POSIX] = "System calls, per file. OPENS includes FILENOS and DUPS.",
    [RKS_DARSHAN_MPIIO] = "MPI_File calls, per file. NB means nonblocking.",
    [RKS_DARSHAN_H5F] = "HDF5 calls on whole files.",
    [RKS_DARSHAN_H5D] = "HDF5 calls, per dataset. FILE_REC_ID is the record id of its file.",
    [RKS_DARSHAN_PNETCDF_FILE] = "PnetCDF calls on whole files.",
    [RKS_DARSHAN_PNETCDF_VAR] = "PnetCDF calls, per variable. FILE_REC_ID names its file.",
    [RKS_DARSHAN_BGQ] = "The Blue Gene/Q partition that the job ran on.",
    [RKS_DARSHAN_LUSTRE] = "How each file is striped, one component of its layout after another.",
    [RKS_DARSHAN_STDIO] = "Calls on C streams, per file. OPENS includes FDOPENS.",
    [RKS_DARSHAN_MDHIM] = "Key-value operations, and how many went to each server.",
    [RKS_DARSHAN_APXC] = "Traffic and stalls in the Cray Aries routers near the job.",
    [RKS_DARSHAN_APMPI] = "Calls, bytes and seconds of each MPI function, per rank.",
    [RKS_DARSHAN_HEATMAP] = "Bytes moved in each interval of the run, per rank and interface.",
    [RKS_DARSHAN_DFS] = "DAOS file system calls. The mount column holds POOL:CONTAINER.",
    [RKS_DARSHAN_DAOS] = "DAOS object calls. The name column holds the object id.",
};

static void begin_module(rks_darshan_printing *printing)
{
    rks_darshan_module module = printing->lister.module;
    uint32_t version = printing->log->regions[module].version;
    rks_darshan_print_banner(printing, 55);
    rks_printf(&printing->out, "\n# %s\n", descriptions[module]);
    if (version < rks_darshan_layouts[module].version)
        rks_printf(&printing->out, "# Counters newer than this log's version %" PRIu32 " are -1.\n",
                   version);
    if (module == RKS_DARSHAN_POSIX)
        rks_print(&printing->out, "# An access is CONSEC if it starts where the last one ended, "
                                  "and SEQ if there or later.\n");
    if (module == RKS_DARSHAN_MPIIO && version == 1)
        rks_print(&printing->out, "# That version's write start times are unreliable.\n");
    if (printing->flags & RKS_DARSHAN_PRINT_BASE)
        rks_print(&printing->out, "\n#<module>\t<rank>\t<record id>\t<counter>\t<value>\t"
                                  "<file name>\t<mount pt>\t<fs type>\n");
}

static void print_field(void *user, const rks_darshan_field *field)
{
    rks_darshan_printing *printing = user;
    char *at = rks_printer_room(&printing->out, 128 + RKS_FIXED_ROOM + printing->tail_size);
    memcpy(at, printing->lead, 64);
    at = rks_write_bytes(at + printing->lead_size, field->name, field->name_length);
    *at++ = '\t';
    at = rks_darshan_write_value(at, field);
    printing->out.at = rks_write_bytes(at, printing->tail, printing->tail_size);
}

static rks_status print_record(rks_darshan_printing *printing, const rks_darshan_record *record,
                               rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    (void)err;
    rks_darshan_place place;
    rks_darshan_find_place(printing->log, printing->lister.module, record, &place);
    rks_darshan_set_lead(printing, record, '\t');
    char *at = rks_darshan_write_text(stpcpy(printing->tail, "\t"), place.name);
    at = rks_darshan_write_text(stpcpy(at, "\t"), place.mount);
    at = rks_darshan_write_text(stpcpy(at, "\t"), place.type);
    printing->tail_size = (size_t)(stpcpy(at, "\n") - printing->tail);
    rks_darshan_list_fields(&printing->lister, record, print_field, printing);
    return RKS_OK;
}

static void print_total(void *user, const rks_darshan_field *field)
{
    rks_printer *out = user;
    rks_darshan_field total = *field;
    if (total.type == RKS_FIELD_ID) total.type = RKS_FIELD_SIGNED; /* as Darshan prints it here */
    rks_printf(out, "total_%s: ", field->name);
    out->at = rks_darshan_write_value(rks_printer_room(out, RKS_FIXED_ROOM), &total);
    rks_print(out, "\n");
}

static void print_files(rks_printer *out, const rks_darshan_totals *totals)
{
    rks_print(out, "\n# Total file counts\n# -----\n"
                   "# A file is unique if one process used it, and shared if several did.\n"
                   "\n# <file_type> <file_count> <total_bytes> <max_byte_offset>\n");
    for (size_t i = 0; i < RKS_DARSHAN_FILE_LINES; i++) {
        rks_darshan_file_line line = rks_darshan_file_line_of(totals, i);
        rks_printf(out, "# %s: %" PRId64 " %" PRId64 " %" PRId64 "\n", line.name, line.count,
                   line.bytes, line.max_offset);
    }
}

static void print_perf(void *user, const rks_darshan_field *field)
{
    /* In the order of rks_darshan_list_perf(). */
    static const char *const around[][2] = {
        {"\n# performance\n# -----------\n# ", "\n#\n"},
        {"# Seconds of the rank that spent longest on records of its own\n# unique files: ", "\n"},
        {"# unique files: ", "\n"},
        {"# unique files: ", "\n"},
        {"# unique files: ", "\n#\n"},
        {"# Seconds of each fully shared file's slowest rank, summed\n# shared files: ", "\n#\n"},
        {"# Both together, and all bytes divided by that time\n# ", " # seconds\n"},
        {"# ", " # MiB/s\n"},
    };
    rks_darshan_printing *printing = user;
    rks_printer *out = &printing->out;
    rks_printf(out, "%s%s: ", around[printing->fields][0], field->name);
    out->at = rks_darshan_write_value(rks_printer_room(out, RKS_FIXED_ROOM), field);
    rks_print(out, around[printing->fields++][1]);
}

static void end_module(rks_darshan_printing *printing, const rks_darshan_totals *totals)
{
    if (totals && printing->flags & RKS_DARSHAN_PRINT_TOTAL) {
        rks_print(&printing->out, "\n");
        rks_darshan_list_fields(&printing->lister, &totals->summary, print_total, &printing->out);
    }
    if (totals && printing->flags & RKS_DARSHAN_PRINT_FILE) print_files(&printing->out, totals);
    printing->fields = 0;
    if (totals && printing->flags & RKS_DARSHAN_PRINT_PERF)
        rks_darshan_list_perf(totals, print_perf, printing);
    rks_darshan_print_damage(printing, NULL);
}

void rks_darshan_print_damage(rks_darshan_printing *printing, const rks_darshan_totals *totals)
{
    (void)totals;
    if (printing->log->damaged[printing->lister.module])
        rks_printf(&printing->out, "\n# WARNING: the %s module is damaged; records are missing.\n",
                   rks_darshan_layouts[printing->lister.module].name);
}

static void end(rks_darshan_printing *printing)
{
    for (size_t module = 0; module < RKS_DARSHAN_MODULE_COUNT; module++)
        if (printing->log->regions[module].stored_bytes > 0) return;
    rks_print(&printing->out, "\n# no module data available.\n");
}

const rks_darshan_style rks_darshan_text_style = {begin, begin_module, print_record, end_module,
                                                  end};
