/* darshan-diff: the counters that differ between records of the same file, module and rank. */
#include "formats/darshan/print.h"

#include "formats/darshan/tools.h"
#include <inttypes.h>
#include <stdlib.h>

/* A field that outlives its record. A text value is an index in `texts`. */
typedef struct value {
    uint32_t name;
    rks_darshan_type type;
    uint64_t bits;
} value;

typedef struct entry {
    uint32_t file; /* in order of first appearance */
    rks_darshan_module module;
    int64_t rank;
    size_t side;
    uint64_t id;
    uint32_t name;
    size_t first, count; /* its values */
} entry;

typedef struct comparison {
    rks_darshan *logs[2];
    rks_printer out;
    size_t side; /* being loaded */
    rks_darshan_lister lister;
    bool short_of_memory;
    RKS_ARRAY(entry) entries;
    RKS_ARRAY(value) values;
    rks_names texts;
    rks_map files;
    uint32_t files_of_first;
    const value **partners; /* by name, while two entries are compared */
} comparison;

static uint32_t keep_text(comparison *diff, const char *text, size_t length)
{
    uint32_t index = rks_names_add(&diff->texts, text, length);
    diff->short_of_memory |= index == RKS_NONE;
    return index;
}

static void keep_field(void *user, const rks_darshan_field *field)
{
    comparison *diff = user;
    value kept = {keep_text(diff, field->name, field->name_length), field->type, field->bits};
    if (field->type == RKS_FIELD_TEXT)
        kept.bits = keep_text(diff, field->text, strlen(field->text));
    diff->short_of_memory |= !rks_array_push(&diff->values, kept);
}

static rks_status keep_record(void *user, const rks_darshan_record *record,
                              rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    comparison *diff = user;
    rks_darshan_place place;
    rks_darshan_find_place(diff->logs[diff->side], diff->lister.module, record, &place);
    entry kept = {.file = rks_map_get(&diff->files, record->id),
                  .module = diff->lister.module,
                  .rank = record->rank,
                  .side = diff->side,
                  .id = record->id,
                  .name = keep_text(diff, place.name, strlen(place.name)),
                  .first = diff->values.count};
    if (kept.file == RKS_NONE) {
        kept.file = (uint32_t)diff->files.count;
        diff->short_of_memory |= !rks_map_put(&diff->files, record->id, kept.file);
    }
    rks_darshan_list_fields(&diff->lister, record, keep_field, diff);
    kept.count = diff->values.count - kept.first;
    return diff->short_of_memory || !rks_array_push(&diff->entries, kept) ? rks_fail_memory(err)
                                                                          : RKS_OK;
}

static rks_status load_side(comparison *diff, size_t side, rks_error *err)
{
    diff->side = side;
    for (rks_darshan_module module = RKS_DARSHAN_POSIX; module <= RKS_DARSHAN_DAOS; module++) {
        const rks_darshan_layout *layout = &rks_darshan_layouts[module];
        const rks_darshan_region *first = &diff->logs[0]->regions[module];
        const rks_darshan_region *second = &diff->logs[1]->regions[module];
        if (layout->shape == RKS_SHAPE_DXT || layout->shape == RKS_SHAPE_LUSTRE) continue;
        diff->lister = (rks_darshan_lister){.module = module};
        if (!first->readable || !second->readable || first->version == second->version)
            RKS_TRY(rks_darshan_each(diff->logs[side], module, keep_record, diff, err));
        else if (side == 0)
            rks_warn(diff->logs[0]->ctx,
                     "not comparing %s, as the logs have versions %" PRIu32 " and %" PRIu32
                     "; `rankscope darshan convert` upgrades a log",
                     layout->name, first->version, second->version);
    }
    return RKS_OK;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_keys(const entry *a, const entry *b)
{
    if (a->file != b->file) return ORDER(a->file, b->file);
    return a->module != b->module ? ORDER(a->module, b->module) : ORDER(a->rank, b->rank);
}

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    int order = compare_keys(a, b);
    return order ? order : ORDER(a->first, b->first);
}

static void print_value(comparison *diff, const entry *record, const value *kept)
{
    rks_printer *out = &diff->out;
    const char **texts = diff->texts.texts.items;
    rks_darshan_field field = {.type = kept->type, .bits = kept->bits};
    if (kept->type == RKS_FIELD_TEXT) field.text = texts[kept->bits];
    char *at = stpcpy(rks_printer_room(out, 256 + RKS_FIXED_ROOM), record->side ? "+ " : "- ");
    at = rks_write_i64(stpcpy(stpcpy(at, rks_darshan_layouts[record->module].name), "\t"),
                       record->rank);
    at = stpcpy(rks_write_u64(stpcpy(at, "\t"), record->id), "\t");
    at = rks_darshan_write_value(stpcpy(stpcpy(at, texts[kept->name]), "\t"), &field);
    out->at = stpcpy(at, "\t");
    rks_darshan_print_text(out, texts[record->name]);
    rks_print(out, "\t\t\n");
}

/* Either entry may be NULL. */
static void print_pair(comparison *diff, const entry *old, const entry *new)
{
    const value *values = diff->values.items;
    for (size_t i = 0; new &&i < new->count; i++)
        diff->partners[values[new->first + i].name] = &values[new->first + i];
    for (size_t i = 0; old && i < old->count; i++) {
        const value *before = &values[old->first + i];
        const value *after = diff->partners[before->name];
        diff->partners[before->name] = NULL;
        if (after && after->bits == before->bits) continue;
        print_value(diff, old, before);
        if (new &&after) print_value(diff, new, after);
    }
    for (size_t i = 0; new &&i < new->count; i++) {
        const value *added = &values[new->first + i];
        if (diff->partners[added->name]) print_value(diff, new, added);
        diff->partners[added->name] = NULL;
    }
}

static void print_records(comparison *diff)
{
    const entry *entries = diff->entries.items;
    for (size_t from = 0, to = 0; from < diff->entries.count; from = to) {
        size_t second = from; /* where the second log's entries of this key start */
        for (; to < diff->entries.count && compare_keys(&entries[from], &entries[to]) == 0; to++)
            second += entries[to].side == 0;
        if (entries[from].file < diff->files_of_first &&
            (from == 0 || entries[from - 1].file != entries[from].file))
            rks_print(&diff->out, "\n");
        for (size_t i = 0; from + i < second || second + i < to; i++)
            print_pair(diff, from + i < second ? &entries[from + i] : NULL,
                       second + i < to ? &entries[second + i] : NULL);
    }
}

static void print_job_figure(rks_printer *out, const char *key, int64_t before, int64_t after)
{
    if (before != after)
        rks_printf(out, "- # %s: %" PRId64 "\n+ # %s: %" PRId64 "\n", key, before, key, after);
}

static int64_t whole_seconds(const rks_darshan_job *job)
{
    return (int64_t)((uint64_t)job->end_s - (uint64_t)job->start_s + 1);
}

static void print_jobs(rks_printer *out, const rks_darshan_job *old, const rks_darshan_job *new)
{
    if (strcmp(old->exe, new->exe) != 0) {
        rks_print(out, "- # exe:  ");
        rks_darshan_print_text(out, old->exe);
        rks_print(out, "\n+ # exe:  ");
        rks_darshan_print_text(out, new->exe);
        rks_print(out, "\n");
    }
    print_job_figure(out, "uid", old->uid, new->uid);
    print_job_figure(out, "start_time", old->start_s, new->start_s);
    print_job_figure(out, "end_time", old->end_s, new->end_s);
    print_job_figure(out, "nprocs", old->nprocs, new->nprocs);
    print_job_figure(out, "run time", whole_seconds(old), whole_seconds(new));
}

static rks_status compare_logs(comparison *diff, rks_error *err)
{
    RKS_TRY(load_side(diff, 0, err));
    diff->files_of_first = (uint32_t)diff->files.count;
    RKS_TRY(load_side(diff, 1, err));
    diff->partners = calloc(diff->texts.texts.count + 1, sizeof(const value *));
    if (!diff->partners) return rks_fail_memory(err);
    if (diff->entries.count)
        qsort(diff->entries.items, diff->entries.count, sizeof(entry), compare_entries);
    print_jobs(&diff->out, &diff->logs[0]->job, &diff->logs[1]->job);
    print_records(diff);
    return rks_printer_finish(&diff->out, err);
}

rks_status rks_darshan_print_plain_diff(rks_context *ctx, const char *first, const char *second,
                                        FILE *stream, rks_error *err)
{
    comparison diff = {0};
    rks_status st = rks_darshan_open(ctx, first, &diff.logs[0], err);
    if (st == RKS_OK) st = rks_darshan_open(ctx, second, &diff.logs[1], err);
    if (st == RKS_OK) st = rks_printer_open(&diff.out, stream, "the output", err);
    if (st == RKS_OK) st = compare_logs(&diff, err);
    rks_printer_release(&diff.out);
    free(diff.partners);
    free(diff.entries.items);
    free(diff.values.items);
    rks_names_release(&diff.texts);
    rks_map_release(&diff.files);
    rks_darshan_close(diff.logs[0]);
    rks_darshan_close(diff.logs[1]);
    return st;
}
