#include "formats/darshan/dxt_rows.h"

#include <stdlib.h>

typedef struct cursor {
    const rks_dxt_rows *rows;
    uint32_t page;
    rks_dxt_request scratch[RKS_DXT_PAGE];
} cursor;

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    (void)trace;
    cursor *reader = *out = malloc(sizeof *reader);
    if (!reader) return rks_fail_memory(err);
    reader->rows = state;
    reader->page = RKS_NONE;
    return RKS_OK;
}

static rks_status start(void *opaque, uint32_t location, rks_error *err)
{
    (void)err;
    cursor *reader = opaque;
    reader->page = reader->rows->first_pages.items[location];
    return RKS_OK;
}

static bool attach_striping(rks_events *events, const rks_dxt_file *file,
                            const rks_dxt_request *request)
{
    rks_darshan_ost_walk walk = rks_darshan_walk_osts(
        file->striping, &(rks_darshan_segment){request->offset, request->size});
    const int64_t *ost = request->region / 2 == RKS_DXT_POSIX ? rks_darshan_next_ost(&walk) : NULL;
    return rks_events_attach(events, RKS_DXT_LAYOUT, RKS_TYPE_STRING, file->layout) &&
           (!ost || rks_events_attach(events, RKS_DXT_OST, RKS_TYPE_INT64, (uint64_t)*ost));
}

static rks_status next(void *opaque, rks_events *events, rks_error *err)
{
    cursor *reader = opaque;
    if (reader->page == RKS_NONE) return RKS_OK;
    const rks_dxt_page *page = &reader->rows->pages.items[reader->page];
    const void *view = NULL;
    reader->page = page->next;
    RKS_TRY(rks_store_view(reader->rows->store, page->place, page->count * sizeof *reader->scratch,
                           reader->scratch, &view, err));
    for (const rks_dxt_request *request = view, *end = request + page->count; request < end;
         request++) {
        const rks_dxt_file *file = &reader->rows->files.items[request->file];
        uint64_t region = request->region;
        if (!rks_events_add(events, RKS_EVENT_ENTER, request->start, &region) ||
            !rks_events_attach(events, RKS_DXT_OFFSET, RKS_TYPE_INT64, (uint64_t)request->offset) ||
            !rks_events_attach(events, RKS_DXT_SIZE, RKS_TYPE_INT64, (uint64_t)request->size) ||
            !rks_events_attach(events, RKS_DXT_FILE, RKS_TYPE_STRING, file->name) ||
            (file->striping && !attach_striping(events, file, request)) ||
            !rks_events_add(events, RKS_EVENT_LEAVE, request->end, &region))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

static void close_rows(void *state)
{
    rks_dxt_rows *rows = state;
    if (!rows) return;
    rks_store_close(rows->store);
    free(rows->pages.items);
    free(rows->first_pages.items);
    free(rows->files.items);
    rks_darshan_stripes_release(&rows->stripes);
    free(rows);
}

const rks_source rks_dxt_source = {.open_cursor = open_cursor,
                                   .start = start,
                                   .next = next,
                                   .close_cursor = free,
                                   .close = close_rows};
