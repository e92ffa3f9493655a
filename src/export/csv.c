#include "export/csv.h"

#include "base/text.h"
#include "export/text_job.h"

enum { MOST_ATTRIBUTES = 256, NUMBERS_ROOM = 12 * RKS_INTEGER_ROOM };

typedef struct sheet {
    rks_text_job *job;
    const rks_location *location;
    uint32_t attribute_count;
} sheet;

static rks_status begin_batch(void *user, uint32_t location, const rks_batch *batch, rks_error *err)
{
    (void)batch;
    sheet *csv = user;
    csv->location = &csv->job->defs->locations[location];
    return rks_printer_check(&csv->job->out, err);
}

static void print_attributes(const sheet *csv, const rks_walk_call *call)
{
    rks_printer *out = &csv->job->out;
    const rks_attribute_value *cells[MOST_ATTRIBUTES];
    memset((void *)cells, 0, csv->attribute_count * sizeof(void *));
    for (size_t i = 0; i < call->attribute_count; i++)
        if (call->attributes[i].attribute < csv->attribute_count)
            cells[call->attributes[i].attribute] = &call->attributes[i];
    for (uint32_t i = 0; i < csv->attribute_count; i++) {
        out->at = rks_write_literal(rks_printer_room(out, 1 + RKS_INTEGER_ROOM), ",");
        if (!cells[i]) continue;
        const char *text = rks_attribute_text(csv->job->defs, cells[i]);
        if (text)
            rks_print_csv_text(out, text);
        else
            out->at = rks_write_value(out->at, cells[i]->type, cells[i]->value);
    }
}

static void print_call(void *user, const rks_walk_call *call)
{
    if (!call->is_chosen) return;
    const sheet *csv = user;
    const rks_defs *defs = csv->job->defs;
    rks_printer *out = &csv->job->out;
    char *at = rks_printer_room(out, NUMBERS_ROOM);
    at = rks_write_literal(rks_write_u64(at, csv->location->rank), ",");
    at = rks_write_literal(rks_write_u64(at, csv->location->thread), ",");
    out->at = rks_write_literal(rks_write_u64(at, call->depth), ",");
    rks_print(out, csv->job->quoted_regions[call->region]);

    at = rks_write_literal(rks_printer_room(out, NUMBERS_ROOM), ",");
    at = stpcpy(at, rks_region_group_name(defs->regions[call->region].group));
    const int64_t times[] = {rks_nanoseconds_since_origin(defs, call->begin),
                             rks_nanoseconds_since_origin(defs, call->end),
                             rks_nanoseconds(defs, call->end - call->begin),
                             rks_nanoseconds(defs, call->exclusive)};
    for (size_t i = 0; i < RKS_COUNT(times); i++)
        at = rks_write_scaled(rks_write_literal(at, ","), times[i], 9);
    out->at = at;
    if (csv->attribute_count) print_attributes(csv, call);
    out->at = rks_write_literal(rks_printer_room(out, 1), "\n");
}

static rks_status print_sheet(rks_text_job *job, rks_error *err)
{
    sheet csv = {.job = job,
                 .attribute_count = RKS_MIN(job->defs->attribute_count, MOST_ATTRIBUTES)};
    if (csv.attribute_count < job->defs->attribute_count)
        rks_warn(job->ctx, "%s: only the first %d attributes get a column; --to perfetto has all",
                 rks_trace_name(job->trace), MOST_ATTRIBUTES);
    rks_print(&job->out, "rank,thread,depth,region,group,begin_s,end_s,inclusive_s,exclusive_s");
    for (uint32_t i = 0; i < csv.attribute_count; i++) {
        rks_print(&job->out, ",");
        rks_print_csv_text(&job->out, job->defs->attributes[i].name);
    }
    rks_print(&job->out, "\n");
    static const rks_walk_visitor visitor = {.batch = begin_batch, .call = print_call};
    return rks_walk_all(job->ctx, job->trace, &job->scope, NULL, &visitor, &csv, err);
}

rks_status rks_export_csv(rks_context *ctx, rks_trace *trace, const char *output, rks_error *err)
{
    return rks_run_text_job(ctx, trace, output, rks_put_csv_text, print_sheet, err);
}
