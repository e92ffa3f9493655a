/* The summary is the head, each array as a count and its items, and the packed definitions. */
#include "record/archive/part.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include <stdlib.h>
#include <unistd.h>

enum { PART_VERSION = 3 };
#define SUMMARY "%s/summary"
#define MOST_SUMMARY_BYTES (UINT64_C(1) << 34)
#define EACH_ARRAY(X) X(threads) X(waits) X(totals) X(channels) X(comm_keys)

static void put_array(FILE *out, const void *items, uint64_t count, size_t size)
{
    fwrite(&count, sizeof count, 1, out);
    if (count > 0) fwrite(items, size, count, out);
}

static rks_status write_summary(const rks_part *part, const char *path, const uint8_t *defs,
                                size_t size, rks_error *err)
{
    FILE *out = fopen(path, "we");
    if (!out) return rks_fail_errno(err, "cannot write %s", path);
    rks_part_head head = part->head;
    head.version = PART_VERSION;
    fwrite(&head, sizeof head, 1, out);
#define PUT(name) put_array(out, part->name.items, part->name.count, sizeof *part->name.items);
    EACH_ARRAY(PUT)
    fwrite(defs, 1, size, out);
    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? rks_fail_errno(err, "cannot write %s", path) : RKS_OK;
}

rks_status rks_part_store(const rks_part *part, const char *folder, rks_error *err)
{
    uint8_t *defs = NULL;
    size_t size;
    char *path = rks_format(SUMMARY, folder);
    rks_status status = path ? rks_defs_pack(part->defs, &defs, &size, err) : rks_fail_memory(err);
    if (status == RKS_OK) status = write_summary(part, path, defs, size, err);
    free(defs);
    free(path);
    return status;
}

static rks_status fail_damaged(const char *folder, rks_error *err)
{
    return rks_fail(err, RKS_ERR_FORMAT, "%s: is damaged, or from another version of rankscope",
                    folder);
}

rks_status rks_part_load_head(const char *folder, rks_part_head *head, rks_error *err)
{
    char *path = rks_format(SUMMARY, folder);
    if (!path) return rks_fail_memory(err);
    int fd;
    uint64_t size;
    rks_status status = rks_file_open(path, &fd, &size, err);
    if (status == RKS_OK) {
        *head = (rks_part_head){0};
        if (size >= sizeof *head) status = rks_file_read_at(fd, path, 0, head, sizeof *head, err);
        close(fd);
    }
    free(path);
    RKS_TRY(status);
    rks_raw_process *process = &head->process;
    process->clock[sizeof process->clock - 1] = process->host[sizeof process->host - 1] = '\0';
    process->program[sizeof process->program - 1] = '\0';
    return head->version == PART_VERSION ? RKS_OK : fail_damaged(folder, err);
}

/* NULL if memory is short. */
static void *take_array(rks_cursor *in, size_t size, size_t *count)
{
    *count = rks_cursor_uint(in, sizeof(uint64_t));
    if (*count > rks_cursor_left(in) / size) {
        in->overrun = true;
        *count = 0;
    }
    void *items = malloc(*count * size + 1);
    if (items) memcpy(items, rks_cursor_take(in, *count * size), *count * size);
    return items;
}

static rks_status take_summary(rks_cursor *in, const char *folder, rks_part *part, rks_error *err)
{
    rks_cursor_take(in, sizeof part->head);
#define TAKE(name)                                                                                 \
    if (!(part->name.items = take_array(in, sizeof *part->name.items, &part->name.count)))         \
        return rks_fail_memory(err);
    EACH_ARRAY(TAKE)
    if (in->overrun) return fail_damaged(folder, err);
    RKS_TRY(rks_defs_unpack(in->at, rks_cursor_left(in), &part->defs, err));
    return part->comm_keys.count == part->defs->comm_count ? RKS_OK : fail_damaged(folder, err);
}

rks_status rks_part_load(const char *folder, rks_part *part, rks_error *err)
{
    RKS_TRY(rks_part_load_head(folder, &part->head, err));
    char *path = rks_format(SUMMARY, folder);
    char *bytes = NULL;
    size_t size;
    rks_status status =
        path ? rks_file_load(path, MOST_SUMMARY_BYTES, &bytes, &size, err) : rks_fail_memory(err);
    if (status == RKS_OK) {
        rks_cursor in = rks_cursor_over(bytes, size);
        status = take_summary(&in, folder, part, err);
    }
    free(bytes);
    free(path);
    return status;
}

void rks_part_release(rks_part *part)
{
#define RELEASE(name) free(part->name.items);
    EACH_ARRAY(RELEASE)
    rks_defs_close(part->defs);
    *part = (rks_part){0};
}
