/* A report's renderings in memory. */
#include "binding/python.h"
#include "binding/vectors.h"
#include <stdlib.h>

static rks_status add_form(const rks_report *report, rks_report_format format, const char *name,
                           rks_vectors *vectors, rks_error *err)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    if (!stream) return rks_fail_memory(err);
    rks_status status = rks_report_print(report, format, stream, err);
    if ((fclose(stream) != 0 || !bytes) && status == RKS_OK) status = rks_fail_memory(err);
    rks_vectors_start(vectors, name, 'B');
    if (status == RKS_OK) rks_vectors_append(vectors, bytes, size);
    free(bytes);
    return status;
}

rks_status rks_report_forms(const rks_report *report, rks_vectors **out, rks_error *err)
{
    rks_vectors vectors = {0};
    rks_status status = add_form(report, RKS_REPORT_TEXT, "report.text", &vectors, err);
    if (status == RKS_OK) status = add_form(report, RKS_REPORT_JSON, "report.json", &vectors, err);
    if (status == RKS_OK) status = add_form(report, RKS_REPORT_HTML, "report.html", &vectors, err);
    return rks_vectors_finish(&vectors, status, out, err);
}
