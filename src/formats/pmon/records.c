/* The public readers, which hand the stream and the metadata to a listener. */
#include "formats/pmon/shelf.h"
#include "formats/pmon/stream.h"
#include <stdlib.h>
#include <string.h>

enum { BATCH_RECORDS = 16384 };

typedef struct delivery {
    rks_pmon_records_fn *take_records;
    rks_pmon_entry_fn *take_entry;
    void *user;
    rks_pmon_record *batch;
    size_t count;
} delivery;

static rks_status carry_on(bool wanted, rks_error *err)
{
    return wanted ? RKS_OK : rks_fail(err, RKS_ERR_CANCELLED, "the listener ended the reading");
}

static rks_status flush(delivery *out, rks_error *err)
{
    size_t count = out->count;
    out->count = 0;
    return carry_on(count == 0 || out->take_records(out->user, out->batch, count), err);
}

static rks_status add(delivery *out, const rks_pmon_label *label, const rks_pmon_span *span,
                      rks_pmon_record_type type, const double *values, rks_error *err)
{
    rks_pmon_record *record = &out->batch[out->count++];
    *record = (rks_pmon_record){
        .step = label->step, .name = label->name, .label = label->index, .type = (uint8_t)type};
    record->span = span ? span->number : 0;
    record->roles = (uint8_t)(span ? span->roles : 0);
    record->phase = (uint8_t)(span ? span->phase : RKS_PMON_OUTSIDE);
    if (type != RKS_PMON_UNFINISHED)
        memcpy(record->values, values, span ? sizeof span->start : sizeof record->values);
    return out->count == BATCH_RECORDS ? flush(out, err) : RKS_OK;
}

static rks_status add_start(void *user, rks_pmon_span *span, rks_error *err)
{
    return add(user, span->label, span, RKS_PMON_START, span->start, err);
}

static rks_status add_stop(void *user, const rks_pmon_span *span, rks_error *err)
{
    return add(user, span->label, span, span->finished ? RKS_PMON_STOP : RKS_PMON_UNFINISHED,
               span->stop, err);
}

static rks_status add_io(void *user, const rks_pmon_label *label, const double *values,
                         rks_error *err)
{
    return add(user, label, NULL, RKS_PMON_IO, values, err);
}

rks_status rks_pmon_read_stream(rks_context *ctx, const char *path, rks_pmon_records_fn *listener,
                                void *user, rks_error *err)
{
    static const rks_pmon_visitor visitor = {RKS_PMON_ROW | RKS_PMON_NODE, add_start, add_stop,
                                             add_io};
    delivery out = {.take_records = listener, .user = user};
    out.batch = malloc(BATCH_RECORDS * sizeof *out.batch);
    if (!out.batch) return rks_fail_memory(err);
    rks_pmon_labels labels = {0};
    bool found = false;
    rks_status status = rks_pmon_visit_file(ctx, path, &labels, &visitor, &out, &found, err);
    if (status == RKS_OK) status = flush(&out, err);
    rks_pmon_labels_release(&labels);
    free(out.batch);
    return status;
}

static rks_status pass_entry(void *user, const rks_pmon_entry *entry, rks_error *err)
{
    delivery *out = user;
    return carry_on(out->take_entry(out->user, entry->key, entry->pickle, entry->size), err);
}

rks_status rks_pmon_read_metadata(rks_context *ctx, const char *path, rks_pmon_entry_fn *listener,
                                  void *user, rks_error *err)
{
    delivery out = {.take_entry = listener, .user = user};
    return rks_pmon_read_shelf_of(ctx, path, pass_entry, &out, err);
}
