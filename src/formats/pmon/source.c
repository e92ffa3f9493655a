#include "formats/pmon/source.h"

#include "base/array.h"
#include "base/file.h"
#include "base/gunzip.h"
#include "formats/pmon/prmon.h"
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 128 << 10,
    LONGEST_LINE = 1 << 20,
    LARGEST_WHOLE_PART = 256 << 20,
    LOG_TAIL_BYTES = 4 << 20,
    SNIFFED_BYTES = 4096,
    MOST_TITLE_LINES = 5, /* that someone has put above a prmon series */
    SNIFFED_MEMBERS = 8,
    NAMED_LINES = 10,
};

struct rks_pmon_source {
    rks_context *ctx; /* NULL while only recognising */
    const char *path;
    rks_gunzip *file;
    struct archive *tar;
    char *block;
    size_t unread;       /* bytes of `block` that were read ahead */
    rks_error failure;   /* of reading the file, other than damage */
    bool broken;         /* damage was met, and nothing more is read */
    size_t parts;        /* begun so far */
    int64_t member_size; /* as the tarball states it */
    char name[600];

    RKS_ARRAY(char) text;
    size_t consumed;
    bool part_ended;
    char line_end; /* a spreadsheet on a Mac may save lines that end in CR alone */
    uint64_t line_number;
    uint64_t blamed;
};

static void report_damage(rks_pmon_source *source, const char *cause)
{
    if (!source->broken && source->ctx && source->failure.status == RKS_OK)
        rks_warn_damage(source->ctx, "%s: %s; using what comes before. Copy the file again",
                        source->path, cause);
    source->broken = true;
}

/* The size of the next block of the inflated file, or 0 at its end. */
static size_t read_block(rks_pmon_source *source)
{
    size_t size = source->unread;
    source->unread = 0;
    if (size || source->broken) return size;
    if (rks_gunzip_read(source->file, source->block, BLOCK_BYTES, &size, &source->failure) !=
        RKS_OK) {
        source->broken = true;
        return 0;
    }
    if (rks_gunzip_damage(source->file)) report_damage(source, rks_gunzip_damage(source->file));
    return size;
}

static la_ssize_t feed_tar(struct archive *tar, void *user, const void **bytes)
{
    (void)tar;
    rks_pmon_source *source = user;
    *bytes = source->block;
    return (la_ssize_t)read_block(source);
}

static void report_tar_failure(rks_pmon_source *source)
{
    if (archive_errno(source->tar) == ENOMEM) (void)rks_fail_memory(&source->failure);
    report_damage(source, "the tarball is cut short or corrupt");
}

static rks_status check_failure(const rks_pmon_source *source, rks_error *err)
{
    if (err && source->failure.status != RKS_OK) *err = source->failure;
    return source->failure.status;
}

static rks_status start_reading(rks_pmon_source *source, rks_error *err)
{
    RKS_TRY(rks_gunzip_open(source->ctx, source->path, &source->file, err));
    if (source->ctx) rks_progress_begin(source->ctx, "Reading", rks_gunzip_file_size(source->file));
    source->block = malloc(BLOCK_BYTES);
    if (!source->block) return rks_fail_memory(err);
    source->unread = read_block(source);
    RKS_TRY(check_failure(source, err));

    const size_t magic_at = 257;
    if (source->unread < magic_at + 5 || memcmp(source->block + magic_at, "ustar", 5) != 0)
        return RKS_OK;
    source->tar = archive_read_new();
    if (!source->tar || archive_read_support_format_tar(source->tar) != ARCHIVE_OK)
        return rks_fail_memory(err);
    if (archive_read_open(source->tar, source, NULL, feed_tar, NULL) == ARCHIVE_OK) return RKS_OK;
    if (archive_errno(source->tar) == ENOMEM) return rks_fail_memory(err);
    return rks_fail(err, RKS_ERR_FORMAT, "%s: the tarball's first header is corrupt; copy it again",
                    source->path);
}

rks_status rks_pmon_source_open(rks_context *ctx, const char *path, rks_pmon_source **out,
                                rks_error *err)
{
    *out = NULL;
    rks_pmon_source *source = calloc(1, sizeof *source);
    if (!source) return rks_fail_memory(err);
    source->ctx = ctx;
    source->path = path;
    rks_status status = start_reading(source, err);
    if (status == RKS_OK)
        *out = source;
    else
        rks_pmon_source_close(source);
    return status;
}

static void report_unnamed_lines(rks_pmon_source *source)
{
    if (source->blamed > NAMED_LINES)
        rks_warn_damage(source->ctx, "%s: %" PRIu64 " more lines have faults", source->name,
                        source->blamed - NAMED_LINES);
    source->blamed = 0;
}

void rks_pmon_source_close(rks_pmon_source *source)
{
    if (!source) return;
    report_unnamed_lines(source);
    if (source->tar) archive_read_free(source->tar);
    rks_gunzip_close(source->file);
    free(source->block);
    free(source->text.items);
    free(source);
}

void rks_pmon_source_blame(rks_pmon_source *source, uint64_t line, const char *format, ...)
{
    if (++source->blamed > NAMED_LINES) return;
    char fault[400];
    va_list values;
    va_start(values, format);
    vsnprintf(fault, sizeof fault, format, values);
    va_end(values);
    rks_warn_damage(source->ctx, "%s: line %" PRIu64 ": %s", source->name, line, fault);
}

/* Drops the consumed text and appends the part's next block. */
static rks_status read_more(rks_pmon_source *source, rks_error *err)
{
    if (source->consumed) {
        source->text.count -= source->consumed;
        memmove(source->text.items, source->text.items + source->consumed, source->text.count);
        source->consumed = 0;
    }
    const void *bytes = source->block;
    size_t size = 0;
    if (source->tar) {
        la_int64_t offset;
        int result = archive_read_data_block(source->tar, &bytes, &size, &offset);
        if (result != ARCHIVE_OK) size = 0;
        if (result < ARCHIVE_OK) report_tar_failure(source);
        source->part_ended = result != ARCHIVE_OK;
    } else {
        size = read_block(source);
        source->part_ended = size == 0;
    }
    if (!rks_array_reserve(&source->text, size + RKS_PMON_LINE_PADDING + 1))
        return rks_fail_memory(err);
    if (size) memcpy(source->text.items + source->text.count, bytes, size);
    source->text.count += size;
    memset(source->text.items + source->text.count, 0, RKS_PMON_LINE_PADDING + 1);
    return check_failure(source, err);
}

static bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcasecmp(text + length - strlen(suffix), suffix) == 0;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool has_stream_record(const char *text)
{
    static const char *const starts[] = {"#data format: comp-id", "/ini/", "/evt/", "/fin/",
                                         "/dso/"};
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += strspn(line, " \t\r\n");
        for (size_t i = 0; i < RKS_COUNT(starts); i++)
            if (starts_with(line, starts[i])) return true;
    }
    return false;
}

static rks_pmon_part part_of_content(const char *text, size_t size, char line_end)
{
    char head[SNIFFED_BYTES + 1] = "";
    memcpy(head, text, RKS_MIN(size, (size_t)SNIFFED_BYTES));
    if (starts_with(head, "SQLite format 3"))
        return memmem(text, size, "shelf", 5) ? RKS_PMON_PART_METADATA : RKS_PMON_PART_OTHER;
    for (char *at = head; (at = strchr(at, line_end)); at++)
        *at = '\n';
    char *first = head + strspn(head, " \t\r\n");
    if (*first == '{') {
        bool known = strstr(first, "\"componentLevel\"") || strstr(first, "\"eventLevel\"") ||
                     strstr(first, "\"snapshotLevel\"") ||
                     (strstr(first, "\"Avg\"") && strstr(first, "\"Max\""));
        return known ? RKS_PMON_PART_JSON : RKS_PMON_PART_OTHER;
    }
    if (has_stream_record(first)) return RKS_PMON_PART_STREAM;
    if (strstr(first, "PMonSD ")) return RKS_PMON_PART_PMONSD;
    for (int i = 0; first && i <= MOST_TITLE_LINES; i++)
        if (rks_prmon_is_header(strsep(&first, "\n"))) return RKS_PMON_PART_PRMON;
    return RKS_PMON_PART_OTHER;
}

static rks_pmon_part part_of_name(const char *name)
{
    const char *slash = strrchr(name, '/');
    /* macOS packs a companion "._NAME" with each file. */
    if (starts_with(slash ? slash + 1 : name, "._")) return RKS_PMON_PART_OTHER;
    if (ends_with(name, ".dat")) return RKS_PMON_PART_METADATA;
    if (ends_with(name, ".stream")) return RKS_PMON_PART_STREAM;
    if (ends_with(name, ".pmonsd.txt")) return RKS_PMON_PART_PMONSD;
    return RKS_PMON_PART_OTHER;
}

/* Athena prints the PMonSD report near the end of the job's log. */
static bool log_ends_with_report(const char *path)
{
    int fd;
    uint64_t size;
    if (rks_file_open(path, &fd, &size, NULL) != RKS_OK) return false;
    size_t length = RKS_MIN(size, (uint64_t)LOG_TAIL_BYTES);
    char *tail = malloc(length + 1);
    bool found = tail && rks_file_read_at(fd, path, size - length, tail, length, NULL) == RKS_OK &&
                 memmem(tail, length, "PMonSD [", 8);
    free(tail);
    close(fd);
    return found;
}

/* Moves to the tarball's next file. `*name` is NULL after the last. */
static void next_member(rks_pmon_source *source, const char **name)
{
    struct archive_entry *entry = NULL;
    *name = NULL;
    while (!*name) {
        int result = archive_read_next_header(source->tar, &entry);
        if (result == ARCHIVE_EOF) {
            /* The gzip checksum follows the tarball's padding. */
            while (source->ctx && read_block(source)) {
            }
            return;
        }
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
            report_tar_failure(source);
            return;
        }
        if (archive_entry_filetype(entry) == AE_IFREG) *name = archive_entry_pathname(entry);
    }
    source->member_size = archive_entry_size(entry);
    snprintf(source->name, sizeof source->name, "%s (%s)", source->path, *name);
}

rks_status rks_pmon_source_next(rks_pmon_source *source, rks_pmon_part *part, rks_error *err)
{
    report_unnamed_lines(source);
    *part = RKS_PMON_PART_END;
    const char *name = source->parts++ ? NULL : source->path;
    snprintf(source->name, sizeof source->name, "%s", source->path);
    if (source->tar) next_member(source, &name);
    if (!name) return check_failure(source, err);

    rks_pmon_part named = part_of_name(name);
    source->text.count = source->consumed = 0;
    source->line_number = 0;
    do {
        RKS_TRY(read_more(source, err));
    } while (!source->part_ended && source->text.count < SNIFFED_BYTES);
    if (starts_with(source->text.items, "\xEF\xBB\xBF")) source->consumed = 3;
    source->line_end =
        strchr(source->text.items, '\n') || !strchr(source->text.items, '\r') ? '\n' : '\r';

    *part = source->tar ? named : RKS_PMON_PART_OTHER;
    if (*part == RKS_PMON_PART_OTHER)
        *part = part_of_content(source->text.items + source->consumed,
                                source->text.count - source->consumed, source->line_end);
    if (*part != RKS_PMON_PART_OTHER || source->tar) return RKS_OK;

    if (named != RKS_PMON_PART_METADATA || ends_with(name, ".pmon.dat")) *part = named;
    bool is_text = !memchr(source->text.items, 0, source->text.count);
    if (*part == RKS_PMON_PART_OTHER && is_text && log_ends_with_report(source->path))
        *part = RKS_PMON_PART_PMONSD;
    return RKS_OK;
}

rks_status rks_pmon_source_find(rks_pmon_source *source, rks_pmon_part wanted, bool *found,
                                rks_error *err)
{
    rks_pmon_part part;
    do {
        RKS_TRY(rks_pmon_source_next(source, &part, err));
    } while (part != wanted && part != RKS_PMON_PART_END);
    *found = part == wanted;
    return RKS_OK;
}

bool rks_pmon_recognise(const char *path)
{
    if (ends_with(path, ".pmon.gz")) return true;
    rks_pmon_source *source = NULL;
    rks_pmon_part part = RKS_PMON_PART_OTHER;
    rks_status status = rks_pmon_source_open(NULL, path, &source, NULL);
    /* Someone else's tarball is given up on before much of it is inflated. */
    while (status == RKS_OK && part == RKS_PMON_PART_OTHER && source->parts < SNIFFED_MEMBERS &&
           source->member_size < LOG_TAIL_BYTES)
        status = rks_pmon_source_next(source, &part, NULL);
    rks_pmon_source_close(source);
    /* Short of memory it is better tried, and that reported, than called unknown. */
    return status == RKS_ERR_MEMORY || (status == RKS_OK && part < RKS_PMON_PART_OTHER);
}

bool rks_pmon_source_is_tarball(const rks_pmon_source *source)
{
    return source->tar != NULL;
}

const char *rks_pmon_source_name(const rks_pmon_source *source)
{
    return source->name;
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\r' || letter == '\t';
}

rks_status rks_pmon_source_line(rks_pmon_source *source, rks_pmon_line *line, rks_error *err)
{
    bool overlong = false;
    for (;;) {
        char *start = source->text.items + source->consumed;
        size_t left = source->text.count - source->consumed;
        char *end = memchr(start, source->line_end, left);
        if (!end && !source->part_ended) {
            if (left > LONGEST_LINE) {
                overlong = true;
                source->consumed = source->text.count;
            }
            RKS_TRY(read_more(source, err));
            continue;
        }
        *line = (rks_pmon_line){.unterminated = !end};
        if (left == 0 && !overlong) return RKS_OK;
        source->consumed += end ? (size_t)(end - start) + 1 : left;
        line->number = ++source->line_number;
        if (!end) end = start + left;
        if (overlong || end - start > LONGEST_LINE) {
            rks_pmon_source_blame(source, line->number, "longer than 1 MiB; skipped");
            overlong = false;
            continue;
        }
        while (end > start && is_blank(end[-1]))
            end--;
        while (start < end && is_blank(*start))
            start++;
        if (start == end) continue;
        *end = '\0';
        line->text = start;
        line->length = (size_t)(end - start);
        return RKS_OK;
    }
}

rks_status rks_pmon_source_whole(rks_pmon_source *source, char **bytes, size_t *size,
                                 rks_error *err)
{
    while (!source->part_ended) {
        if (source->text.count > LARGEST_WHOLE_PART || source->member_size > LARGEST_WHOLE_PART)
            return rks_fail(err, RKS_ERR_LIMIT, "%s: larger than the limit of 256 MiB",
                            source->name);
        RKS_TRY(read_more(source, err));
    }
    *bytes = source->text.items + source->consumed;
    *size = source->text.count - source->consumed;
    return RKS_OK;
}
