#include "report/sources.h"

#include "base/array.h"
#include "base/file.h"
#include "report/document.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LINES_BEFORE = 3, LINES_AFTER = 8, LONGEST_LINE = 240, LARGEST_FILE = 16 << 20 };

static bool is_source_code(const char *path)
{
    static const char *const endings[] = {
        "c", "cc",  "cpp", "cxx", "c++", "h",   "hh",  "hpp", "hxx", "cu",  "cuh", "hip", "cl",
        "f", "for", "ftn", "f77", "f90", "f95", "f03", "f08", "py",  "pyx", "jl",  "rs"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < RKS_COUNT(endings); i++)
        if (strcasecmp(dot + 1, endings[i]) == 0) return true;
    return false;
}

/* The real path decides, so that a link named like source code does not lead elsewhere. */
static FILE *open_source(const char *folder, const char *name)
{
    char path[PATH_MAX];
    char real[PATH_MAX];
    int fd;
    uint64_t size;
    if (snprintf(path, sizeof path, "%s%s", folder, name) >= (int)sizeof path ||
        !realpath(path, real) || !is_source_code(real) ||
        rks_file_open(real, &fd, &size, NULL) != RKS_OK)
        return NULL;
    FILE *stream = size <= LARGEST_FILE ? fdopen(fd, "r") : NULL;
    if (!stream) close(fd);
    return stream;
}

static FILE *find_source(const char *file, const char *input)
{
    char inside[PATH_MAX];
    char above[PATH_MAX];
    char beside[PATH_MAX];
    snprintf(inside, sizeof inside, "%s/", input);
    snprintf(above, sizeof above, "%s/../", input);
    snprintf(beside, sizeof beside, "%.*s", (int)(basename(input) - input), input);
    const char *const folders[] = {inside, above, beside, ""};
    FILE *stream = open_source("", file);
    for (size_t i = 0; !stream && i < RKS_COUNT(folders); i++)
        stream = open_source(folders[i], basename(file));
    return stream;
}

/* A file that ends before `wanted` is not the one that was compiled, and adds nothing. */
static void add_lines(rks_node *source, FILE *stream, int64_t wanted)
{
    char kept[LINES_BEFORE + 1 + LINES_AFTER][LONGEST_LINE];
    int64_t first = RKS_MAX(wanted - LINES_BEFORE, 1);
    int64_t number = 1;
    char *line = NULL;
    size_t room = 0;
    for (; number <= wanted + LINES_AFTER && getline(&line, &room, stream) >= 0; number++)
        if (number >= first)
            snprintf(kept[number - first], LONGEST_LINE, "%.*s", (int)strcspn(line, "\r\n"), line);
    free(line);
    if (number <= wanted) return;
    rks_put_integer(source, "first_line", first);
    rks_node *lines = rks_put_list(source, "lines");
    for (int64_t i = 0; i < number - first; i++)
        rks_put_text(lines, NULL, kept[i]);
}

void rks_report_add_sources(rks_report *report, const char *input)
{
    json_object *findings = report->findings->json;
    for (size_t i = 0; i < json_object_array_length(findings); i++) {
        rks_node source = {
            report, json_object_object_get(json_object_array_get_idx(findings, i), "source")};
        const char *file = json_object_get_string(json_object_object_get(source.json, "file"));
        int line = json_object_get_int(json_object_object_get(source.json, "line"));
        FILE *stream = file && line > 0 ? find_source(file, input) : NULL;
        if (!stream) continue;
        add_lines(&source, stream, line);
        (void)fclose(stream);
    }
}
