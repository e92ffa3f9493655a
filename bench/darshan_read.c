/* The two ends of bench/darshan.sh's reading comparison:
 *
 *     darshan_read zlib LOG      only inflates the log, with zlib
 *     darshan_read records LOG   reads every record and segment, on one thread */
#include "base/file.h"
#include "formats/darshan/log.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* It assumes no gaps between the regions, as in every log that Darshan or rankscope finishes. */
static rks_status inflate_all(const char *path, uint64_t *total, rks_error *err)
{
    static Bytef output[1 << 18];
    char *bytes = NULL;
    size_t size = 0;
    RKS_TRY(rks_file_load(path, UINT32_MAX, &bytes, &size, err));
    size_t header = strcmp(bytes, "3.41") == 0 ? 1328 : 360;
    z_stream stream = {.next_in = (Bytef *)bytes + header, .avail_in = (uInt)(size - header)};
    int result = size > header ? inflateInit(&stream) : Z_DATA_ERROR;
    while (result == Z_OK && stream.avail_in > 0) {
        stream.next_out = output;
        stream.avail_out = sizeof output;
        result = inflate(&stream, Z_NO_FLUSH);
        *total += sizeof output - stream.avail_out;
        if (result == Z_STREAM_END) result = inflateReset(&stream);
    }
    inflateEnd(&stream);
    free(bytes);
    return result == Z_OK ? RKS_OK : rks_fail(err, RKS_ERR_FORMAT, "%s: zlib failed", path);
}

static rks_status touch(void *user, const rks_darshan_record *record, rks_darshan_reader *reader,
                        rks_error *err)
{
    uint64_t sum = record->id;
    for (size_t count = 1; count > 0;) {
        const rks_darshan_segment *segments = NULL;
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
        for (size_t i = 0; i < count; i++)
            sum += (uint64_t)segments[i].length;
    }
    *(uint64_t *)user += sum;
    return RKS_OK;
}

static rks_status read_all(const char *path, uint64_t *total, rks_error *err)
{
    rks_context *ctx = NULL;
    rks_darshan *log = NULL;
    rks_status st = rks_context_open(&ctx, err);
    if (st == RKS_OK) st = rks_context_set(ctx, "workers", "1", err);
    if (st == RKS_OK) st = rks_darshan_open(ctx, path, &log, err);
    for (rks_darshan_module module = 0; st == RKS_OK && rks_darshan_module_name(module); module++)
        st = rks_darshan_each(log, module, touch, total, err);
    rks_darshan_close(log);
    rks_context_close(ctx);
    return st;
}

int main(int argc, char **argv)
{
    rks_error err = {.message = "usage: darshan_read zlib|records LOG"};
    uint64_t total = 0;
    if (argc != 3 ||
        (strcmp(argv[1], "zlib") == 0 ? inflate_all : read_all)(argv[2], &total, &err) != RKS_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    printf("%" PRIu64 "\n", total);
    return 0;
}
