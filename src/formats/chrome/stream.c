/* The file passes through a window that always holds whole events: when one runs past the window's
 * end, the window is refilled from that event's start and the event is parsed again. */
#include "formats/chrome/stream.h"

#include "base/array.h"
#include "base/gunzip.h"
#include <stdlib.h>

enum {
    WINDOW_BYTES = 128 << 10, /* it stays in the processor's cache */
    LOOKAHEAD_BYTES = 256,
    MOST_KEY_BYTES = 64,
    SNIFFED_BYTES = 1 << 20,
};

/* JSON that is mistaken for trace events, by a key of its outer object. */
static const struct other_format {
    const char *key;
    const char *description;
} other_formats[] = {
    {"rocprofiler-sdk-tool", "rocprofv3's own JSON, not trace events; record with "
                             "'rocprofv3 --output-format otf2' instead"},
    {"nodes", "a PyTorch execution trace, which has no times; use the profiler's trace of the run, "
              "from export_chrome_trace()"},
    {"shared", "a speedscope profile, not trace events"},
};

typedef struct scanner {
    const char *path;
    const rks_chrome_visitor *visitor;
    void *user;
    rks_chrome_outcome *outcome;
    rks_gunzip *file;
    char *window;
    size_t capacity;
    const char *at;
    const char *end;
    bool exhausted; /* the window holds the end of the file */
    bool has_list;
    const struct other_format *other_format;
    rks_chrome_event event;
} scanner;

static size_t bytes_left(const scanner *s)
{
    return (size_t)(s->end - s->at);
}

static bool can_refill(const scanner *s)
{
    return !s->exhausted && bytes_left(s) < RKS_CHROME_MOST_EVENT_BYTES;
}

/* Keeps the text from `at` on, and reads at least as much again. */
static rks_status refill(scanner *s, rks_error *err)
{
    size_t kept = bytes_left(s);
    if (kept) memmove(s->window, s->at, kept);
    if (RKS_MAX(2 * kept, WINDOW_BYTES) > s->capacity) {
        s->capacity = RKS_MAX(2 * kept, WINDOW_BYTES);
        char *grown = realloc(s->window, s->capacity + RKS_JSON_PADDING);
        if (!grown) return rks_fail_memory(err);
        s->window = grown;
    }
    size_t size;
    RKS_TRY(rks_gunzip_read(s->file, s->window + kept, s->capacity - kept, &size, err));
    s->exhausted = kept + size < s->capacity;
    s->at = s->window;
    s->end = memset(s->window + kept + size, 0, RKS_JSON_PADDING);
    return RKS_OK;
}

/* Moves to the next token, with some text in sight after it. At the end of the file `*at` is 0. */
static inline rks_status skip_space(scanner *s, rks_error *err)
{
    for (;;) {
        s->at = rks_json_skip_space(s->at);
        if (bytes_left(s) >= LOOKAHEAD_BYTES || s->exhausted) return RKS_OK;
        RKS_TRY(refill(s, err));
    }
}

/* Moves to the next object that looks like an event, and is not the value of a key. */
static rks_status find_next_event(scanner *s, rks_error *err)
{
    for (char before = *s->at++;; before = *s->at++) {
        RKS_TRY(skip_space(s, err));
        if (s->at == s->end || (before != ':' && rks_chrome_starts_event(s->at))) return RKS_OK;
    }
}

static rks_status read_event(scanner *s, rks_error *err)
{
    rks_chrome_parse_result result = RKS_PARSE_INVALID;
    while (*s->at == '{' &&
           (result = rks_chrome_parse_event(&s->at, s->end, &s->event)) == RKS_PARSE_SHORT &&
           can_refill(s))
        RKS_TRY(refill(s, err));
    if (result == RKS_PARSE_DONE) {
        s->outcome->events++;
        s->outcome->repaired += s->event.repaired;
        return s->visitor->event(s->user, &s->event, err);
    }
    RKS_TRY(find_next_event(s, err));
    if (result == RKS_PARSE_SHORT && s->at == s->end)
        s->outcome->damage = "the file is cut short";
    else
        s->outcome->skipped++;
    return RKS_OK;
}

/* Reads up to the list's closing bracket or the end of the file. Commas are optional. */
static rks_status read_list(scanner *s, rks_error *err)
{
    s->has_list = true;
    for (;;) {
        RKS_TRY(skip_space(s, err));
        if (s->at == s->end || *s->at == ']') return RKS_OK;
        if (*s->at == ',')
            s->at++;
        else
            RKS_TRY(read_event(s, err));
    }
}

typedef RKS_ARRAY(char) text_buffer;

/* Passes a value or key of the outer object, of any size, and keeps its first `most` bytes. */
static rks_status pass_value(scanner *s, text_buffer *kept, size_t most, rks_error *err)
{
    bool in_string = false;
    bool is_escaped = false;
    kept->count = 0;
    for (uint64_t depth = 0;; s->at++) {
        if (s->at == s->end && !s->exhausted) RKS_TRY(refill(s, err));
        char byte = *s->at;
        bool ends = byte == ',' || byte == ':' || (byte | 0x20) == '}';
        if (s->at == s->end || (!in_string && depth == 0 && ends)) break;
        if (kept->count < most && !rks_array_push(kept, byte)) return rks_fail_memory(err);
        if (byte == '"' && !is_escaped) in_string = !in_string;
        is_escaped = in_string && !is_escaped && byte == '\\';
        if (!in_string && (byte | 0x20) == '{') depth++;
        if (!in_string && (byte | 0x20) == '}') depth--;
    }
    if (!rks_array_reserve(kept, RKS_JSON_PADDING)) return rks_fail_memory(err);
    memset(kept->items + kept->count, 0, RKS_JSON_PADDING);
    return RKS_OK;
}

static bool is_key(const text_buffer *quoted, const char *key)
{
    size_t length = strlen(key);
    return quoted->count >= length + 2 && strncmp(quoted->items + 1, key, length) == 0 &&
           quoted->items[length + 1] == '"';
}

static rks_status read_member(scanner *s, text_buffer *text, rks_error *err)
{
    RKS_TRY(pass_value(s, text, MOST_KEY_BYTES, err));
    if (*s->at != ':') return RKS_OK;
    s->at++;
    RKS_TRY(skip_space(s, err));
    if (is_key(text, "traceEvents") && *s->at == '[') {
        s->at++;
        return read_list(s, err);
    }
    for (size_t at = 0; at < RKS_COUNT(other_formats); at++)
        if (is_key(text, other_formats[at].key)) s->other_format = &other_formats[at];
    const char *const *key = s->visitor->wanted;
    while (*key && !is_key(text, *key))
        key++;
    RKS_TRY(pass_value(s, text, *key ? RKS_CHROME_MOST_EVENT_BYTES : 0, err));
    rks_json_value value;
    if (!*key || s->at == s->end || !rks_json_parse_value(text->items, text->count, &value))
        return RKS_OK;
    return s->visitor->member(s->user, *key, value, err);
}

static rks_status read_object(scanner *s, rks_error *err)
{
    text_buffer text = {0};
    rks_status status = RKS_OK;
    while (status == RKS_OK && s->at < s->end && *s->at != '}') {
        s->at++;
        status = skip_space(s, err);
        if (status == RKS_OK) status = read_member(s, &text, err);
    }
    free(text.items);
    if (s->at == s->end) s->outcome->damage = "the file is cut short";
    return status;
}

static const char *skip_byte_order_mark(const char *text)
{
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

/* Whether the text starts with an event, after any empty objects. */
static bool starts_with_event(const char *at, const char *end)
{
    rks_chrome_event event;
    while (*(at = rks_json_skip_space(at)) == '{') {
        const char *first = at;
        if (rks_chrome_parse_event(&at, end, &event) != RKS_PARSE_DONE)
            return rks_chrome_has(&event, RKS_KEY_PHASE) && rks_chrome_starts_event(first);
        if (*rks_json_skip_space(first + 1) != '}') return rks_chrome_has(&event, RKS_KEY_PHASE);
        at = rks_json_skip_space(at);
        at += *at == ',';
    }
    return false;
}

/* Lists may follow each other, as when files were joined. */
static rks_status read_lists(scanner *s, rks_error *err)
{
    while (s->at < s->end) {
        s->at += *s->at == '[';
        RKS_TRY(read_list(s, err));
        s->at += s->at < s->end;
        RKS_TRY(skip_space(s, err));
    }
    return RKS_OK;
}

static rks_status read_file(scanner *s, rks_error *err)
{
    RKS_TRY(refill(s, err));
    s->at = skip_byte_order_mark(s->at);
    RKS_TRY(skip_space(s, err));
    if (starts_with_event(s->at + (*s->at == '['), s->end)) return read_lists(s, err);
    if (*s->at != '{') return RKS_OK;
    RKS_TRY(read_object(s, err));
    /* The checksum comes last. */
    while (s->at < s->end) {
        s->at++;
        RKS_TRY(skip_space(s, err));
        if (s->at < s->end && s->has_list) s->outcome->damage = "more text follows the trace";
    }
    return RKS_OK;
}

static rks_status refuse(const scanner *s, rks_error *err)
{
    if (s->other_format)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: is %s", s->path, s->other_format->description);
    if (s->outcome->damage)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: %s before any trace event", s->path,
                        s->outcome->damage);
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s: is JSON, but neither a list of trace events nor an object with "
                    "\"traceEvents\", as the PyTorch profiler writes",
                    s->path);
}

rks_status rks_chrome_scan(rks_context *ctx, const char *path, const rks_chrome_visitor *visitor,
                           void *user, rks_chrome_outcome *outcome, rks_error *err)
{
    *outcome = (rks_chrome_outcome){0};
    scanner s = {.path = path, .visitor = visitor, .user = user, .outcome = outcome};
    RKS_TRY(rks_gunzip_open(ctx, path, &s.file, err));
    rks_status status = read_file(&s, err);
    if (rks_gunzip_damage(s.file)) outcome->damage = rks_gunzip_damage(s.file);
    if (status == RKS_OK && !s.has_list) status = refuse(&s, err);
    rks_gunzip_close(s.file);
    free(s.window);
    return status;
}

static rks_json_content judge(const char *text, const char *end)
{
    text = rks_json_skip_space(skip_byte_order_mark(text));
    if ((*text | 0x20) != '{') return RKS_CONTENT_NOT_JSON;
    if (starts_with_event(text + (*text == '['), end)) return RKS_CONTENT_EVENTS;
    if (*text == '{' && memmem(text, (size_t)(end - text), "\"traceEvents\"", 13))
        return RKS_CONTENT_EVENTS;
    return RKS_CONTENT_OTHER_JSON;
}

rks_status rks_chrome_sniff(const char *path, rks_json_content *content, rks_error *err)
{
    scanner s = {0};
    *content = RKS_CONTENT_NOT_JSON;
    rks_status status = rks_gunzip_open(NULL, path, &s.file, err);
    while (status == RKS_OK && (status = refill(&s, err)) == RKS_OK) {
        *content = judge(s.at, s.end);
        if (*content != RKS_CONTENT_OTHER_JSON || s.exhausted || bytes_left(&s) >= SNIFFED_BYTES)
            break;
    }
    rks_gunzip_close(s.file);
    free(s.window);
    return status;
}
