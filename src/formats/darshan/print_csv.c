/* A log as one CSV table: a row for each counter, or for each DXT segment. */
#include "formats/darshan/print.h"

#include "base/text.h"
#include <inttypes.h>

static void begin(rks_darshan_printing *printing)
{
    rks_print(&printing->out, printing->dxt
                                  ? "module,rank,record_id,operation,segment,offset,length,start_s,"
                                    "end_s,thread_id,host,file_name,mount_point,fs_type\n"
                                  : "module,rank,record_id,counter,value,file_name,mount_point,"
                                    "fs_type\n");
}

/* Quotes a record's texts once, for all its rows. */
static rks_status set_tail(rks_darshan_printing *printing, const rks_darshan_record *record,
                           rks_error *err)
{
    rks_darshan_place place;
    rks_darshan_find_place(printing->log, printing->lister.module, record, &place);
    const char *const cells[] = {record->host, place.name, place.mount, place.type};
    FILE *tail = fmemopen(printing->tail, RKS_DARSHAN_TAIL_ROOM, "w");
    if (!tail) return rks_fail_memory(err);
    for (size_t i = printing->dxt ? 0 : 1; i < RKS_COUNT(cells); i++) {
        fputc(',', tail);
        rks_put_csv_text_for(tail, cells[i], printing->out.stream);
    }
    fputc('\n', tail);
    long size = ftell(tail);
    if (fclose(tail) != 0 || size < 0) return rks_fail_memory(err);
    printing->tail_size = (size_t)size;
    return RKS_OK;
}

static void print_field(void *user, const rks_darshan_field *field)
{
    rks_darshan_printing *printing = user;
    rks_printer *out = &printing->out;
    char *at = rks_printer_room(out, 128 + RKS_FIXED_ROOM);
    at = rks_write_bytes(at, printing->lead, printing->lead_size);
    out->at = rks_write_literal(rks_write_bytes(at, field->name, field->name_length), ",");
    if (field->type == RKS_FIELD_TEXT)
        rks_print_csv_text(out, field->text);
    else if (field->type == RKS_FIELD_FLOAT)
        rks_print_number(out, field->number, "");
    else
        out->at = rks_darshan_write_value(out->at, field);
    rks_print_bytes(out, printing->tail, printing->tail_size);
}

static void print_segment(rks_darshan_printing *printing, const rks_darshan_record *record,
                          const rks_darshan_segment *segment, uint64_t index)
{
    rks_printer *out = &printing->out;
    bool writes = index < record->write_count;
    char *at = rks_write_bytes(rks_printer_room(out, 256), printing->lead, printing->lead_size);
    at = rks_write_u64(stpcpy(at, writes ? "write," : "read,"),
                       writes ? index : index - record->write_count);
    at = rks_write_i64(stpcpy(at, ","), segment->offset);
    at = rks_write_i64(stpcpy(at, ","), segment->length);
    out->at = stpcpy(at, ",");
    rks_print_number(out, segment->start, "");
    rks_print(out, ",");
    rks_print_number(out, segment->end, "");
    rks_print(out, ",");
    if (printing->log->regions[printing->lister.module].thread_ids)
        rks_print_u64(out, segment->thread);
    rks_print_bytes(out, printing->tail, printing->tail_size);
}

static rks_status print_record(rks_darshan_printing *printing, const rks_darshan_record *record,
                               rks_darshan_reader *reader, rks_error *err)
{
    rks_darshan_set_lead(printing, record, ',');
    RKS_TRY(set_tail(printing, record, err));
    if (!printing->dxt) rks_darshan_list_fields(&printing->lister, record, print_field, printing);
    size_t count = 1;
    for (uint64_t index = 0; count > 0;) {
        const rks_darshan_segment *segments = NULL;
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
        for (size_t i = 0; i < count; i++)
            print_segment(printing, record, &segments[i], index++);
    }
    return RKS_OK;
}

/* Totals are rows without a rank or a file, whose counters start with `prefix`. */
static void begin_totals(rks_darshan_printing *printing, const char *prefix)
{
    char *at = stpcpy(printing->lead, rks_darshan_layouts[printing->lister.module].name);
    printing->lead_size = (size_t)(stpcpy(stpcpy(at, ",,,"), prefix) - printing->lead);
    printing->tail_size = (size_t)(stpcpy(printing->tail, ",,,\n") - printing->tail);
}

static void end_module(rks_darshan_printing *printing, const rks_darshan_totals *totals)
{
    if (!totals) return;
    begin_totals(printing, "total_");
    if (printing->flags & RKS_DARSHAN_PRINT_TOTAL)
        rks_darshan_list_fields(&printing->lister, &totals->summary, print_field, printing);
    begin_totals(printing, "files_");
    for (size_t i = 0; printing->flags & RKS_DARSHAN_PRINT_FILE && i < RKS_DARSHAN_FILE_LINES;
         i++) {
        static const char *const columns[] = {"count", "bytes", "max_offset"};
        rks_darshan_file_line line = rks_darshan_file_line_of(totals, i);
        const int64_t values[] = {line.count, line.bytes, line.max_offset};
        for (size_t k = 0; k < RKS_COUNT(columns); k++)
            rks_printf(&printing->out, "%s%s_%s,%" PRId64 "%s", printing->lead, line.name,
                       columns[k], values[k], printing->tail);
    }
    begin_totals(printing, "perf_");
    if (printing->flags & RKS_DARSHAN_PRINT_PERF)
        rks_darshan_list_perf(totals, print_field, printing);
}

const rks_darshan_style rks_darshan_csv_style = {begin, NULL, print_record, end_module, NULL};
