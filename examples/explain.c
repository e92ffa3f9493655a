/* Prints why a run was slow: cc explain.c $(pkg-config --cflags --libs rankscope) */
#include <rankscope/jobs.h>

int main(int argc, char **argv)
{
    rks_context *ctx = NULL;
    rks_report *report = NULL;
    rks_error err;

    rks_status status = rks_context_open(&ctx, &err);
    if (status == RKS_OK) status = rks_context_set(ctx, "memory", "512M", &err);
    if (status == RKS_OK)
        status = rks_explain(ctx, (const char *const *)argv + 1, (size_t)argc - 1, &report, &err);
    if (status == RKS_OK) status = rks_report_print(report, RKS_REPORT_TEXT, stdout, &err);
    if (status != RKS_OK) fprintf(stderr, "%s\n", err.message);

    rks_report_close(report);
    rks_context_close(ctx);
    return status != RKS_OK;
}
