#include "serve/privacy.h"

#include "formats/pv3d/ext/write.h"
#include "jobs/options.h"
#include "trace/copy.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { DISGUISE_LETTERS = 8 };

typedef enum string_use { USE_OTHER, USE_ARGUMENT, USE_FILE_NAME } string_use;

typedef struct censor {
    uint8_t *uses; /* per string a string_use */
    bool has_arguments, hides_paths;
    const char *command_line;
    RKS_ARRAY(char) text;
} censor;

/* Letters that are the same for the same path, so that files can still be told apart. */
static void disguise(char *path, size_t length, size_t size)
{
    size_t rest = strlen(path + length);
    if (DISGUISE_LETTERS + rest >= size) {
        *path = '\0';
        return;
    }
    uint64_t hash = XXH3_64bits(path, length);
    memmove(path + DISGUISE_LETTERS, path + length, rest + 1);
    for (size_t i = 0; i < DISGUISE_LETTERS; i++, hash /= 26)
        path[i] = (char)('a' + hash % 26);
}

/* "/scratch", "./a", "src/a.c" and "a/b/c" are, while "I/O", "MiB/s" and "operator/" are not. */
static bool is_path(const char *word, size_t length)
{
    const char *slash = memchr(word, '/', length);
    if (!slash || slash + 1 == word + length) return false;
    size_t rest = (size_t)(word + length - slash) - 1;
    const char *dot = memchr(slash + 1, '.', rest);
    return slash == word || slash[-1] == '.' || slash[-1] == '~' || memchr(slash + 1, '/', rest) ||
           (dot && isalnum((unsigned char)dot[1]));
}

static void hide_paths_in(const void *user, char *text, size_t size)
{
    (void)user;
    if (*text == '/' && !strchr(text, '\n')) {
        disguise(text, strlen(text), size);
        return;
    }
    for (char *word = text; *word;) {
        size_t length = strcspn(word, " \t\n\"'`()<>[]@=,;:");
        if (is_path(word, length)) {
            disguise(word, length, size - (size_t)(word - text));
            length = strnlen(word, DISGUISE_LETTERS);
        }
        word += length + (word[length] != '\0');
    }
}

static const char *censored(void *user, uint32_t string, const char *text)
{
    censor *rules = user;
    string_use use = string == RKS_NONE ? USE_OTHER : rules->uses[string];
    if (use == USE_ARGUMENT || text == rules->command_line) return "";
    if (!rules->hides_paths || !*text) return text;
    size_t size = 4 * strlen(text) + DISGUISE_LETTERS + 1;
    if (!rks_array_reserve(&rules->text, size)) return NULL;
    char *copy = memcpy(rules->text.items, text, strlen(text) + 1);
    if (use == USE_FILE_NAME)
        disguise(copy, strlen(copy), size);
    else
        hide_paths_in(NULL, copy, size);
    return copy;
}

static void mark_arguments(const rks_batch *batch, censor *rules)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->kinds[i] != RKS_EVENT_PROGRAM_BEGIN) continue;
        const struct rks_ProgramBegin *begin = RKS_FIELDS(ProgramBegin, batch, i);
        const uint64_t *arguments = &begin->programArguments;
        for (size_t a = 0; a < begin->numberOfArguments; a++)
            if (arguments[a] != RKS_NONE) rules->uses[arguments[a]] = USE_ARGUMENT;
        rules->has_arguments |= begin->numberOfArguments > 0;
    }
}

/* OTF2 puts a program's start before a location's other events. */
static rks_status find_arguments(rks_trace *trace, censor *rules, rks_error *err)
{
    rks_reader *reader;
    rks_status status = rks_reader_open_small(trace, &reader, err);
    for (uint32_t at = 0; status == RKS_OK && at < rks_trace_defs(trace)->location_count; at++) {
        rks_batch batch;
        status = rks_reader_start(reader, at, err);
        if (status == RKS_OK) status = rks_reader_next(reader, &batch, err);
        if (status == RKS_OK) mark_arguments(&batch, rules);
    }
    rks_reader_close(reader);
    return status;
}

/* Equal texts share a string, so an argument may also be the name of a function or a file. */
static void mark_names(const rks_defs *defs, censor *rules)
{
    for (size_t at = 0; at < defs->records.count; at++) {
        const rks_def *record = &defs->records.items[at];
        if (record->kind == RKS_DEF_STRING) continue;
        const rks_layout *layout = &rks_def_layouts[record->kind];
        uint64_t name = record->fields[0];
        if (rks_layout_type(layout, record->fields, 0) != RKS_TYPE_STRING || name == RKS_NONE)
            continue;
        if (record->kind == RKS_DEF_IO_REGULAR_FILE || record->kind == RKS_DEF_IO_DIRECTORY)
            rules->uses[name] = USE_FILE_NAME;
        else if (rules->uses[name] == USE_ARGUMENT)
            rules->uses[name] = USE_OTHER;
    }
}

rks_status rks_privacy_copy_trace(rks_context *ctx, rks_trace *trace, rks_trace **copy,
                                  rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    censor rules = {calloc(rks_defs_count(defs, RKS_TYPE_STRING) + (size_t)1, 1),
                    .hides_paths = rks_setting(ctx, "hide-paths") != NULL};
    *copy = NULL;
    if (!rules.uses) return rks_fail_memory(err);
    rks_status status = RKS_OK;
    if (!rks_setting(ctx, "arguments")) {
        status = find_arguments(trace, &rules, err);
        /* The description of a log's trace is its command line. */
        if (strcmp(rks_defs_property(defs, RKS_EXT_KIND_PROPERTY), "darshan") == 0)
            rules.command_line = rks_defs_property(defs, "description");
    }
    mark_names(defs, &rules);
    const rks_trace_edit edit = {
        .name = rules.hides_paths ? RKS_HIDDEN_TITLE : NULL, .text = censored, .user = &rules};
    if (status == RKS_OK && (rules.has_arguments || rules.command_line || rules.hides_paths))
        status = rks_trace_copy(ctx, trace, &edit, copy, err);
    free(rules.text.items);
    free(rules.uses);
    return status;
}

rks_status rks_privacy_edit_report(const rks_context *ctx, const rks_kind *kind, rks_report *report,
                                   rks_error *err)
{
    if (!rks_setting(ctx, "hide-paths") || rks_kind_has_option(kind, "hide-paths")) return RKS_OK;
    rks_report_edit_texts(report, hide_paths_in, NULL);
    rks_report_title(report, RKS_HIDDEN_TITLE);
    return rks_report_finish(report, kind->name, true, err);
}
