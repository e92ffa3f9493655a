/* Writes one rank of a data-parallel job as the PyTorch profiler would, gzipped, to standard
 * output:
 *
 *     chrome_generate RANK RANKS MEGABYTES
 *
 * Each step loads data, launches a kernel from each of its operators, and ends with an all-reduce.
 * Rank 1 loads more slowly than the others. */
#include "base/digits.h"
#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <stdlib.h>

enum { OPERATORS = 500, STEP_BYTES = 560000, ROOM = 4 * STEP_BYTES, KINDS_OF_KERNEL = 200 };
/* Nanoseconds. */
enum { LOADING = 1000000, DELAY = 4000000, OPERATOR = 30000, TRANSFER = 500000, STEP = 21000000 };

static char text[ROOM];
static uint8_t packed[ROOM];
static uint8_t levels[ISAL_DEF_LVL1_DEFAULT];

/* Leaves the args open. */
static char *span(char *at, const char *category, const char *name, int64_t number, bool on_gpu,
                  int64_t begin, int64_t length)
{
    at = stpcpy(stpcpy(stpcpy(at, "  {\n    \"ph\": \"X\", \"cat\": \""), category),
                "\", \"name\": \"");
    at = stpcpy(at, name);
    if (number >= 0) at = rks_write_i64(at, number);
    at = stpcpy(at,
                on_gpu ? "\", \"pid\": 0, \"tid\": 7,\n" : "\", \"pid\": 4242, \"tid\": 4242,\n");
    at = rks_write_scaled(stpcpy(at, "    \"ts\": "), begin, 3);
    at = rks_write_scaled(stpcpy(at, ", \"dur\": "), length, 3);
    return rks_write_i64(stpcpy(at, ",\n    \"args\": {\n      \"External id\": "), begin % 999983);
}

static char *close_span(char *at, const char *args)
{
    return stpcpy(stpcpy(at, args), "\n    }\n  },\n");
}

static char *launch(char *at, const char *kernel, int64_t kind, int64_t time, int64_t length)
{
    static int64_t correlation;
    at = span(at, "cuda_runtime", "cudaLaunchKernel", -1, false, time, 6000);
    at = close_span(rks_write_i64(stpcpy(at, ", \"cbid\": 211, \"correlation\": "), ++correlation),
                    "");
    at = span(at, "kernel", kernel, kind, true, time + 9000, length);
    at =
        rks_write_i64(stpcpy(at, ", \"device\": 0, \"stream\": 7, \"correlation\": "), correlation);
    at = close_span(at, ",\n      \"registers per thread\": 40,\n      \"shared memory\": 0,\n"
                        "      \"grid\": [512, 1, 1],\n      \"block\": [128, 1, 1]");
    for (const char *phase = "sf"; *phase; phase++) {
        at = stpcpy(at, *phase == 's' ? "  {\n    \"ph\": \"s\"" : "  {\n    \"ph\": \"f\"");
        at = rks_write_i64(stpcpy(at, ", \"id\": "), correlation);
        at = rks_write_scaled(stpcpy(at, ", \"pid\": 0, \"tid\": 7, \"ts\": "), time, 3);
        at = stpcpy(at, ",\n    \"cat\": \"ac2g\", \"name\": \"ac2g\"\n  },\n");
    }
    return at;
}

static char *write_step(char *at, int64_t step, bool is_slow)
{
    int64_t start = 4000000000000000 + step * STEP;
    int64_t time = start + LOADING + (is_slow ? DELAY : 0);
    at = close_span(span(at, "user_annotation", "ProfilerStep#", step, false, start, STEP), "");
    at = close_span(span(at, "user_annotation", "enumerate(DataLoader)#_Iter.__next__", -1, false,
                         start, time - start),
                    "");
    for (int64_t number = 0; number < OPERATORS; number++, time += OPERATOR) {
        int64_t jitter = (step * 7919 + number * 104729) % 997;
        at = span(at, "cpu_op", "aten::operator_", number % 50, false, time, 20000 + jitter);
        at = close_span(at, ", \"Input Dims\": [[32, 512], [512, 512]]");
        at = launch(at,
                    "void at::native::vectorized_elementwise_kernel<4, at::native::Functor<float>, "
                    "at::detail::Array<char*, 2> >(int, at::detail::Array<char*, 2>)_",
                    number % KINDS_OF_KERNEL, time + 5000, 28000 + jitter);
    }
    int64_t end = time + (is_slow ? 0 : DELAY) + TRANSFER;
    at = close_span(span(at, "user_annotation", "nccl:all_reduce", -1, false, time, 20000), "");
    at = launch(at, "ncclDevKernel_AllReduce", -1, time + 5000, end - time - 14000);
    return close_span(
        span(at, "cuda_runtime", "cudaStreamSynchronize", -1, false, time + 30000, end - time), "");
}

int main(int count, char **arguments)
{
    if (count != 4) return 2;
    long rank = strtol(arguments[1], NULL, 10);
    struct isal_zstream stream;
    isal_deflate_init(&stream);
    stream.gzip_flag = IGZIP_GZIP;
    stream.level = 1;
    stream.level_buf = levels;
    stream.level_buf_size = sizeof levels;
    char *at = text + sprintf(text,
                              "{\"distributedInfo\": {\"rank\": %ld, \"world_size\": %s},\n"
                              "\"traceEvents\": [\n",
                              rank, arguments[2]);
    int64_t steps = strtol(arguments[3], NULL, 10) * 1000000 / STEP_BYTES + 1;
    for (int64_t step = 0; step < steps; step++, at = text) {
        at = write_step(at, step, rank == 1);
        stream.end_of_stream = step == steps - 1;
        if (stream.end_of_stream) at = stpcpy(at, "{}]}\n");
        stream.next_in = (uint8_t *)text;
        stream.avail_in = (uint32_t)(at - text);
        stream.next_out = packed;
        stream.avail_out = sizeof packed;
        if (isal_deflate(&stream) != COMP_OK) return 1;
        fwrite(packed, 1, sizeof packed - stream.avail_out, stdout);
    }
    return fclose(stdout) != 0;
}
