/* A log as one JSON document, streamed with a record on each line. */
#include "formats/darshan/print.h"

#include <inttypes.h>

static const char *json_bool(bool value)
{
    return value ? "true" : "false";
}

static void print_member(rks_printer *out, const char *before, const char *text)
{
    rks_print(out, before);
    rks_print_json_string(out, text);
}

static void begin(rks_darshan_printing *printing)
{
    const rks_darshan_job *job = &printing->log->job;
    rks_printer *out = &printing->out;
    rks_printf(out,
               "{\"schema\":1,\"format\":\"%s\",\"uid\":%" PRId64 ",\"jobid\":%" PRId64
               ",\"nprocs\":%" PRId64 ",\"start_time\":%" PRId64 ",\"start_time_ns\":%" PRId64
               ",\"end_time\":%" PRId64 ",\"end_time_ns\":%" PRId64 ",\"run_time\":",
               job->format, job->uid, job->jobid, job->nprocs, job->start_s, job->start_ns,
               job->end_s, job->end_ns);
    rks_print_number(out, job->run_time, "null");
    print_member(out, ",\"exe\":", job->exe);
    rks_print(out, ",\n\"metadata\":{");
    rks_darshan_note note;
    size_t notes = 0;
    for (const char *rest = job->metadata; rks_darshan_next_note(&rest, &note);) {
        print_member(out, notes++ ? "," : "", note.key);
        print_member(out, ":", note.value);
    }
    rks_print(out, "},\n\"mounts\":[");
    for (size_t i = 0; i < job->mount_count; i++) {
        print_member(out, i ? ",{\"path\":" : "{\"path\":", job->mounts[i].path);
        print_member(out, ",\"type\":", job->mounts[i].type);
        rks_print(out, "}");
    }
    rks_print(out, "],\n\"modules\":{");
}

static void begin_module(rks_darshan_printing *printing)
{
    const rks_darshan_region *region = &printing->log->regions[printing->lister.module];
    rks_printf(&printing->out, "%s\n\"%s\":{\"version\":%" PRIu32 ",\"incomplete\":%s%s",
               printing->modules ? "," : "", rks_darshan_layouts[printing->lister.module].name,
               region->version, json_bool(region->incomplete),
               printing->flags & RKS_DARSHAN_PRINT_BASE ? ",\"records\":[" : "");
}

static void print_field(void *user, const rks_darshan_field *field)
{
    rks_darshan_printing *printing = user;
    rks_printer *out = &printing->out;
    char *at = rks_printer_room(out, 128 + RKS_FIXED_ROOM);
    if (printing->fields++) *at++ = ',';
    *at++ = '"';
    out->at = at = rks_write_literal(rks_write_bytes(at, field->name, field->name_length), "\":");
    if (field->type == RKS_FIELD_TEXT)
        rks_print_json_string(out, field->text);
    else if (field->type == RKS_FIELD_FLOAT)
        rks_print_number(out, field->number, "null");
    else if (field->type == RKS_FIELD_ID)
        out->at = stpcpy(rks_write_u64(stpcpy(at, "\""), field->bits), "\"");
    else
        out->at = rks_darshan_write_value(at, field);
}

static void open_object(rks_darshan_printing *printing, const char *opening)
{
    rks_print(&printing->out, opening);
    printing->fields = 0;
}

static void print_segment(rks_printer *out, const rks_darshan_segment *segment, bool thread)
{
    rks_print(out, "{\"offset\":");
    rks_print_i64(out, segment->offset);
    rks_print(out, ",\"length\":");
    rks_print_i64(out, segment->length);
    rks_print(out, ",\"start\":");
    rks_print_number(out, segment->start, "null");
    rks_print(out, ",\"end\":");
    rks_print_number(out, segment->end, "null");
    if (thread) {
        rks_print(out, ",\"thread\":\"");
        rks_print_u64(out, segment->thread);
    }
    rks_print(out, thread ? "\"}" : "}");
}

static rks_status print_segments(rks_darshan_printing *printing, rks_darshan_reader *reader,
                                 uint64_t wanted, rks_error *err)
{
    bool threads = printing->log->regions[printing->lister.module].thread_ids;
    size_t count = 1;
    for (uint64_t done = 0; done < wanted && count > 0;) {
        const rks_darshan_segment *segments = NULL;
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
        for (size_t i = 0; i < count; i++) {
            if (done++) rks_print(&printing->out, ",");
            print_segment(&printing->out, &segments[i], threads);
        }
    }
    rks_print(&printing->out, "]");
    return RKS_OK;
}

static rks_status print_record(rks_darshan_printing *printing, const rks_darshan_record *record,
                               rks_darshan_reader *reader, rks_error *err)
{
    rks_printer *out = &printing->out;
    rks_darshan_place place;
    rks_darshan_find_place(printing->log, printing->lister.module, record, &place);
    rks_printf(out, "%s\n{\"id\":\"%" PRIu64 "\",\"rank\":%" PRId64, printing->records ? "," : "",
               record->id, record->rank);
    print_member(out, ",\"name\":", place.name);
    print_member(out, ",\"mount\":", place.mount);
    print_member(out, ",\"fs_type\":", place.type);
    if (printing->dxt) {
        print_member(out, ",\"host\":", record->host);
        rks_print(out, ",\"writes\":[");
        RKS_TRY(print_segments(printing, reader, record->write_count, err));
        rks_print(out, ",\"reads\":[");
        RKS_TRY(print_segments(printing, reader, record->read_count, err));
    } else {
        open_object(printing, ",\"counters\":{");
        rks_darshan_list_fields(&printing->lister, record, print_field, printing);
    }
    rks_print(out, printing->dxt ? "}" : "}}");
    return RKS_OK;
}

static void print_totals(rks_darshan_printing *printing, const rks_darshan_totals *totals)
{
    rks_printer *out = &printing->out;
    if (printing->flags & RKS_DARSHAN_PRINT_TOTAL) {
        open_object(printing, ",\n\"total\":{");
        rks_darshan_list_fields(&printing->lister, &totals->summary, print_field, printing);
        rks_print(out, "}");
    }
    if (printing->flags & RKS_DARSHAN_PRINT_FILE) {
        for (size_t i = 0; i < RKS_DARSHAN_FILE_LINES; i++) {
            rks_darshan_file_line line = rks_darshan_file_line_of(totals, i);
            rks_printf(
                out,
                "%s\"%s\":{\"count\":%" PRId64 ",\"bytes\":%" PRId64 ",\"max_offset\":%" PRId64 "}",
                i ? "," : ",\n\"files\":{", line.name, line.count, line.bytes, line.max_offset);
        }
        rks_print(out, "}");
    }
    if (printing->flags & RKS_DARSHAN_PRINT_PERF) {
        open_object(printing, ",\n\"perf\":{");
        rks_darshan_list_perf(totals, print_field, printing);
        rks_print(out, "}");
    }
}

static void end_module(rks_darshan_printing *printing, const rks_darshan_totals *totals)
{
    if (printing->flags & RKS_DARSHAN_PRINT_BASE) rks_print(&printing->out, "]");
    if (totals) print_totals(printing, totals);
    rks_printf(&printing->out, ",\"damaged\":%s}",
               json_bool(printing->log->damaged[printing->lister.module]));
}

static void end(rks_darshan_printing *printing)
{
    rks_printf(&printing->out, "},\n\"complete\":%s}\n",
               json_bool(!rks_darshan_is_damaged(printing->log)));
}

const rks_darshan_style rks_darshan_json_style = {begin, begin_module, print_record, end_module,
                                                  end};
