#include "analysis/trace/context_text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RUNS = 6, MOST_FRAMES = 256, SHOWN_FRAMES = 8 };

void rks_words_add(rks_words *words, const char *format, ...)
{
    size_t used = strlen(words->text);
    va_list values;
    va_start(values, format);
    vsnprintf(words->text + used, sizeof words->text - used, format, values);
    va_end(values);
}

rks_words rks_ranks_words(const uint32_t *ranks, size_t count)
{
    rks_words words = {""};
    rks_words_add(&words, count == 1 ? "rank" : "ranks");
    size_t at = 0;
    for (size_t runs = 0; at < count && runs < MOST_RUNS; runs++) {
        size_t last = at;
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        if (last == at + 1) last = at;
        const char *before = last + 1 == count ? " and" : ",";
        rks_words_add(&words, "%s %u", runs ? before : "", ranks[at]);
        if (last > at) rks_words_add(&words, "-%u", ranks[last]);
        at = last + 1;
    }
    if (at < count) rks_words_add(&words, " and %zu more", count - at);
    return words;
}

/* Innermost first. */
static size_t frames_of(const rks_defs *defs, uint32_t context, uint32_t frames[MOST_FRAMES])
{
    size_t count = 0;
    for (; context != RKS_NONE && count < MOST_FRAMES; context = defs->contexts[context].parent)
        if (defs->contexts[context].region != RKS_NONE) frames[count++] = context;
    return count;
}

static const rks_region *region_at(const rks_defs *defs, uint32_t context)
{
    return &defs->regions[defs->contexts[context].region];
}

/* The position of the innermost frame of the user's code, or else 0. */
static size_t own_frame(const rks_defs *defs, const uint32_t *frames, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        const rks_region *region = region_at(defs, frames[at]);
        if (region->role == RKS_ROLE_WORK) return at;
    }
    return 0;
}

/* NULL if the line is not known. */
static const char *source_of(const rks_defs *defs, uint32_t context, uint32_t *line)
{
    uint64_t source =
        RKS_DEF_FIELDS(CallingContext, rks_defs_record(defs, RKS_TYPE_CALLING_CONTEXT, context))
            ->sourceCodeLocation;
    if (source == RKS_NONE) return NULL;
    const struct rks_def_SourceCodeLocation *place = RKS_DEF_FIELDS(
        SourceCodeLocation, rks_defs_record(defs, RKS_TYPE_SOURCE_CODE_LOCATION, source));
    *line = (uint32_t)place->lineNumber;
    return rks_defs_string(defs, place->file);
}

static void add_line(rks_words *words, const rks_defs *defs, uint32_t context)
{
    uint32_t line;
    const char *file = source_of(defs, context, &line);
    if (file) rks_words_add(words, " (%s:%u)", basename(file), line);
}

rks_words rks_context_place(const rks_defs *defs, uint32_t context)
{
    uint32_t frames[MOST_FRAMES];
    size_t count = frames_of(defs, context, frames);
    if (count == 0) return (rks_words){"code that was not sampled"};
    rks_words words = {""};
    size_t own = own_frame(defs, frames, count);
    if (own > 0) rks_words_add(&words, "`%s` in ", region_at(defs, frames[0])->name);
    rks_words_add(&words, "`%s`", region_at(defs, frames[own])->name);
    add_line(&words, defs, frames[own]);
    return words;
}

rks_words rks_context_stack(const rks_defs *defs, uint32_t context)
{
    uint32_t frames[MOST_FRAMES];
    size_t count = frames_of(defs, context, frames);
    if (count == 0) return (rks_words){"unknown"};
    rks_words words = {""};
    if (count > SHOWN_FRAMES) rks_words_add(&words, "... > ");
    for (size_t at = RKS_MIN(count, SHOWN_FRAMES); at-- > 0;) {
        rks_words_add(&words, "%s", region_at(defs, frames[at])->name);
        add_line(&words, defs, frames[at]);
        if (at > 0) rks_words_add(&words, " > ");
    }
    return words;
}

void rks_put_context(rks_node *node, const rks_defs *defs, uint32_t context)
{
    uint32_t frames[MOST_FRAMES];
    size_t count = frames_of(defs, context, frames);
    if (count == 0) return;
    uint32_t own = frames[own_frame(defs, frames, count)];
    rks_put_text(node, "region", region_at(defs, own)->name);
    rks_node *path = rks_put_list(node, "path");
    while (count > 0)
        rks_put_text(path, NULL, region_at(defs, frames[--count])->name);
    uint32_t line;
    const char *file = source_of(defs, own, &line);
    if (!file) return;
    rks_node *source = rks_put_object(node, "source");
    rks_put_text(source, "file", file);
    rks_put_integer(source, "line", line);
}
