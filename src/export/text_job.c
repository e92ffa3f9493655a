#include "export/text_job.h"

#include "base/output.h"
#include <stdlib.h>

/* Leaves the quoted names in `*texts`, which the caller frees, each with a NUL after it. */
static rks_status quote_regions(rks_text_job *job, rks_quote_fn *quote, char **texts,
                                rks_error *err)
{
    size_t size = 0;
    uint32_t count = job->defs->region_count;
    job->quoted_regions = rks_arena_alloc(&job->arena, (size_t)count + 1, sizeof(char *));
    FILE *stream = job->quoted_regions ? open_memstream(texts, &size) : NULL;
    if (!stream) return rks_fail_memory(err);
    for (uint32_t i = 0; i < count; i++) {
        quote(stream, job->defs->regions[i].name);
        fputc('\0', stream);
    }
    if (fclose(stream) != 0 || !*texts) return rks_fail_memory(err);
    size_t at = 0;
    for (uint32_t i = 0; i < count; i++) {
        job->quoted_regions[i] = *texts + at;
        at += strlen(*texts + at) + 1;
        if (at > size) return rks_fail_memory(err);
    }
    return RKS_OK;
}

rks_status rks_run_text_job(rks_context *ctx, rks_trace *trace, const char *path,
                            rks_quote_fn *quote, rks_text_export_fn *write, rks_error *err)
{
    rks_text_job job = {.ctx = ctx, .trace = trace, .defs = rks_trace_defs(trace)};
    rks_output *output = NULL;
    char *texts = NULL;
    rks_status status = rks_scope_read(ctx, job.defs, &job.scope, err);
    if (status == RKS_OK && quote) status = quote_regions(&job, quote, &texts, err);
    if (status == RKS_OK) status = rks_output_begin(path, &output, err);
    if (status == RKS_OK) status = rks_printer_open(&job.out, rks_output_stream(output), path, err);
    if (status == RKS_OK) status = write(&job, err);
    if (status == RKS_OK) status = rks_printer_finish(&job.out, err);
    if (status == RKS_OK) status = rks_output_commit(output, err);
    rks_output_close(output);
    rks_printer_release(&job.out);
    rks_scope_release(&job.scope);
    rks_arena_release(&job.arena);
    free(texts);
    return status;
}
