/* Prints the raw trace in a folder, a line for each event, for tests to count and compare:
 * rank thread kind function flags key peer tag request bytes count ns path */
#include "record/drain/reader.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const kinds[RKS_RAW_KINDS] = {"CALL",
                                                 "SEND",
                                                 "RECV",
                                                 "PROBE",
                                                 "ISEND",
                                                 "IRECV",
                                                 "COLLECTIVE",
                                                 "ICOLLECTIVE",
                                                 "ISEND_DONE",
                                                 "IRECV_DONE",
                                                 "ICOLLECTIVE_DONE",
                                                 "POLLS",
                                                 "ONE_SIDED",
                                                 "IO",
                                                 "SLEEP",
                                                 "FORK",
                                                 "TEAM_BEGIN",
                                                 "BODY_END",
                                                 "JOIN",
                                                 "ENTER",
                                                 "LEAVE",
                                                 "LOCK",
                                                 "UNLOCK",
                                                 "SAMPLE",
                                                 "GAP"};

static void print_path(const rks_raw *raw, uint32_t number)
{
    if (!number) return;
    const rks_raw_path *path = &raw->paths[number];
    const rks_raw_module *module = &raw->modules[path->module];
    print_path(raw, path->parent);
    if (module->kind == RKS_RAW_PYTHON)
        printf("/%s:%" PRIu64, module->name, path->address);
    else
        printf("/%s+%" PRIx64, path->module ? basename(module->file) : "cut", path->address);
}

static void print_event(const rks_raw *raw, size_t thread, const rks_raw_event *event)
{
    bool is_total = event->flags & RKS_RAW_TOTAL;
    bool is_open = !event->end && !(event->flags & RKS_RAW_DETAIL);
    printf("%d\t%zu\t%s\t%s\t%s%s%s%s%s%s-\t%" PRIx64 "\t%d\t%d\t%u\t%" PRIu64 "\t%" PRIu64
           "\t%" PRIu64 "\t",
           raw->process.rank, thread, kinds[event->kind], rks_raw_function_name(event->function),
           is_open ? "open" : "", is_total ? "total" : "",
           event->flags & RKS_RAW_AWAITED ? "awaited" : "",
           event->flags & RKS_RAW_CANCELLED ? "cancelled" : "",
           event->flags & RKS_RAW_FREED ? "freed" : "", event->flags & RKS_RAW_OFF_CPU ? "off" : "",
           rks_raw_is_of_team(event) ? event->object : raw->objects[event->object].key, event->peer,
           event->tag, event->request, event->bytes, is_total ? event->total_count : event->count,
           is_total  ? event->total_ns
           : is_open ? 0
                     : event->end - event->start);
    print_path(raw, event->path);
    putchar('\n');
}

static rks_status print_stream(const rks_raw *raw, size_t thread, rks_raw_stream stream,
                               rks_error *err)
{
    rks_raw_cursor *cursor;
    RKS_TRY(rks_raw_cursor_open(raw, thread, stream, &cursor, err));
    const rks_raw_event *events;
    size_t count;
    rks_status st;
    while ((st = rks_raw_next(cursor, &events, &count, err)) == RKS_OK && count > 0)
        for (size_t i = 0; i < count; i++)
            print_event(raw, thread, &events[i]);
    rks_raw_cursor_close(cursor);
    return st;
}

int main(int argc, char **argv)
{
    rks_listing listing = {0};
    rks_error err = {0};
    rks_status st = argc == 2 ? rks_raw_list(argv[1], &listing, &err) : RKS_ERR_USAGE;
    for (size_t i = 0; st == RKS_OK && i < listing.paths.count; i++) {
        rks_raw *raw;
        if ((st = rks_raw_open(listing.paths.items[i], &raw, &err)) != RKS_OK || !raw) continue;
        printf("%d\t%zu\tPROCESS\t%s\tfate=%u notes=%u\n", raw->process.rank, raw->thread_count,
               basename(raw->process.program), raw->process.fate,
               raw->process.notes & ~(uint32_t)RKS_RAW_HAS_STATUS);
        for (size_t lane = 0; st == RKS_OK && lane < raw->thread_count * RKS_RAW_STREAMS; lane++)
            st = print_stream(raw, lane / RKS_RAW_STREAMS, lane % RKS_RAW_STREAMS, &err);
        rks_raw_close(raw);
    }
    rks_listing_release(&listing);
    if (st != RKS_OK) (void)fprintf(stderr, "raw_dump: %s\n", err.message);
    return st != RKS_OK;
}
