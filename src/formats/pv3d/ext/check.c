/* Verifies every table of the extensions, and that the indexes point at tables. */
#include "base/file.h"
#include "base/parallel.h"
#include "formats/pv3d/ext/read.h"
#include <stdlib.h>

enum { MOST_CHECKERS = 16 };

typedef struct checker {
    const rks_ext_file *file;
    rks_ext_links tables; /* all, in the order of the file */
    rks_ext_links indexed;
    rks_ext_tile tiles[MOST_CHECKERS];
} checker;

static rks_status find_tables(rks_context *ctx, checker *work, rks_error *err)
{
    const rks_ext_file *file = work->file;
    uint64_t end = file->size - sizeof(rks_ext_footer);
    for (uint64_t offset = file->start; offset < end;) {
        uint32_t size;
        RKS_TRY(rks_check_cancel(ctx, err));
        RKS_TRY(rks_file_read_at(file->fd, file->path, offset, &size, sizeof size, err));
        if (!rks_array_push(&work->tables, (rks_ext_link){.offset = offset, .size = size}))
            return rks_fail_memory(err);
        if (size < RKS_EXT_TABLE_HEAD) break; /* loading it names the fault */
        offset += size;
    }
    return RKS_OK;
}

static rks_status check_table(void *job, size_t task, unsigned worker, rks_error *err)
{
    checker *work = job;
    RKS_TRY(rks_ext_load(work->file, &work->tables.items[task], &work->tiles[worker], err));
    if (rks_ext_tile_is_sound(&work->tiles[worker])) return RKS_OK;
    return rks_ext_fail(work->file, err, "a column does not hold the values that it claims");
}

static int compare_offsets(const void *left, const void *right)
{
    const rks_ext_link *a = left;
    const rks_ext_link *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static rks_status check_all(rks_context *ctx, checker *work, rks_error *err)
{
    const rks_ext_file *file = work->file;
    RKS_TRY(find_tables(ctx, work, err));
    RKS_TRY(rks_parallel(ctx, RKS_MIN(rks_workers(ctx), MOST_CHECKERS), work->tables.count,
                         check_table, work, err));
    for (size_t level = 0; level < file->roots.count; level++) {
        work->indexed.count = 0;
        RKS_TRY(rks_check_cancel(ctx, err));
        RKS_TRY(rks_ext_list(file, &file->roots.items[level], &work->indexed, err));
        for (size_t i = 0; i < work->indexed.count; i++) {
            const rks_ext_link *link = &work->indexed.items[i];
            const rks_ext_link *table = bsearch(link, work->tables.items, work->tables.count,
                                                sizeof *link, compare_offsets);
            if (!table || table->size != link->size)
                return rks_ext_fail(file, err, "an index points between its sections");
        }
    }
    return RKS_OK;
}

rks_status rks_ext_check(rks_context *ctx, const rks_ext_file *file, rks_error *err)
{
    checker work = {.file = file};
    rks_status status = check_all(ctx, &work, err);
    free(work.tables.items);
    free(work.indexed.items);
    for (size_t i = 0; i < MOST_CHECKERS; i++)
        rks_ext_tile_release(&work.tiles[i]);
    return status;
}
