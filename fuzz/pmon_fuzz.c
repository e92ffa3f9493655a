/* Any PerfMon input, from the container down to the report, and as a map of domains. */
#include "analysis/pmon/commands.h"
#include "formats/pmon/domains.h"
#include "report/tree.h"
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_file("job", bytes, size);
    rks_context *ctx = fuzz_context();
    rks_report *report = NULL;
    if (rks_report_open(&report, NULL) == RKS_OK) rks_pmon_explain(ctx, &path, 1, report, NULL);
    rks_report_close(report);

    rks_pmon_domains domains = {0};
    if (rks_context_store(ctx, "domains", path, NULL) == RKS_OK)
        rks_pmon_domains_from_option(&domains, ctx, NULL);
    rks_pmon_domains_release(&domains);
    rks_context_close(ctx);
    return 0;
}
