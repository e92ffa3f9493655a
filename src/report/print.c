/* A report as JSON or as a page, to a stream or a file. */
#include "report/document.h"

#include "base/file.h"
#include "base/output.h"
#include "report/assets.h"
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

static const char page_start[] =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<title>rankscope report</title><link rel=\"icon\" href=\"data:,\">\n<style>";

static void put_asset(const char *name, FILE *stream)
{
    const rks_asset *asset = rks_asset_named(name);
    if (asset) fwrite(asset->bytes, 1, asset->size, stream);
}

static void put_page(const char *json, FILE *stream)
{
    fputs(page_start, stream);
    put_asset("report.css", stream);
    fputs("</style></head><body><noscript>This report needs JavaScript.</noscript>\n"
          "<script type=\"application/json\" id=\"report\">",
          stream);
    /* With no "<" left, no name can end the script element. */
    for (const char *mark; (mark = strchr(json, '<')); json = mark + 1) {
        fwrite(json, 1, (size_t)(mark - json), stream);
        fputs("\\u003c", stream);
    }
    fputs(json, stream);
    fputs("</script>\n<script>", stream);
    put_asset("report.js", stream);
    fputs("</script></body></html>\n", stream);
}

static const char *serialise(const rks_report *report)
{
    /* json-c leaves pieces out when memory is short, and only errno tells. */
    errno = 0;
    const char *json = json_object_to_json_string_ext(
        report->root->json, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
    return errno == ENOMEM ? NULL : json;
}

rks_status rks_report_json(const rks_report *report, char **json, rks_error *err)
{
    const char *text = report->out_of_memory ? NULL : serialise(report);
    *json = text ? strdup(text) : NULL;
    return *json ? RKS_OK : rks_fail_memory(err);
}

static rks_status render(const rks_report *report, rks_report_format format, FILE *stream,
                         rks_error *err)
{
    if (format == RKS_REPORT_TEXT || format == RKS_REPORT_COLOUR) {
        rks_report_print_text(report, format == RKS_REPORT_COLOUR, stream);
        return RKS_OK;
    }
    const char *json = serialise(report);
    if (!json) return rks_fail_memory(err);
    if (format == RKS_REPORT_HTML)
        put_page(json, stream);
    else
        fprintf(stream, "%s\n", json);
    return RKS_OK;
}

rks_status rks_report_print(const rks_report *report, rks_report_format format, FILE *stream,
                            rks_error *err)
{
    RKS_TRY(render(report, format, stream, err));
    if (fflush(stream) != 0 || ferror(stream))
        return rks_fail_errno(err, "cannot write the report");
    return RKS_OK;
}

/* As in `report --html job.darshan`, where the page's name was left out. */
static rks_status check_replaceable_by_page(const char *path, rks_error *err)
{
    int fd;
    if (rks_file_open(path, &fd, NULL, NULL) != RKS_OK) return RKS_OK;
    char head[256];
    ssize_t size = read(fd, head, sizeof head);
    close(fd);
    if (size <= 0 || *head == '<') return RKS_OK;
    if (fnmatch("*.htm*", basename(path), FNM_CASEFOLD) == 0 && !memchr(head, 0, (size_t)size))
        return RKS_OK;
    return rks_fail(err, RKS_ERR_USAGE,
                    "%s: is the input, or another file that is no page; name another output", path);
}

rks_status rks_report_save(const rks_report *report, rks_report_format format, const char *path,
                           rks_error *err)
{
    rks_output *output;
    if (format == RKS_REPORT_HTML && !rks_output_is_stream(path))
        RKS_TRY(check_replaceable_by_page(path, err));
    RKS_TRY(rks_output_begin(path, &output, err));
    rks_status status = render(report, format, rks_output_stream(output), err);
    if (status == RKS_OK) status = rks_output_commit(output, err);
    rks_output_close(output);
    return status;
}
