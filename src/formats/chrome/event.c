/* An event is first parsed as JSON with a few harmless liberties: missing values, stray commas,
 * bare words such as N/A, and any bytes in strings. If that fails it is parsed again with the guess
 * that a name holds unescaped quotes. A string then ends only at a quote that is followed by the
 * next key or by the end of the event. */
#include "formats/chrome/event.h"

#include "base/array.h"
#include <pthread.h>

enum { MOST_NESTING = 64, MOST_INNER_QUOTES = 64, KEY_SLOT_BITS = 9 };

static const struct key_name {
    const char *text;
    rks_chrome_key key;
} key_names[] = {
    {"ph", RKS_KEY_PHASE},
    {"cat", RKS_KEY_CATEGORY},
    {"name", RKS_KEY_NAME},
    {"pid", RKS_KEY_PID},
    {"tid", RKS_KEY_TID},
    {"ts", RKS_KEY_TIME},
    {"dur", RKS_KEY_DURATION},
    {"id", RKS_KEY_ID},
    {"args", RKS_KEY_ARGS},
    {"name", RKS_ARG_NAME},
    {"value", RKS_ARG_VALUE},
    {"sort_index", RKS_ARG_SORT_INDEX},
    {"correlation", RKS_ARG_CORRELATION},
    {"Input Dims", RKS_ARG_SHAPES},
    {"Input dims", RKS_ARG_SHAPES},
    {"Input type", RKS_ARG_TYPES},
    {"Concrete Inputs", RKS_ARG_INPUTS},
    {"bytes", RKS_ARG_BYTES},
    {"tag", RKS_ARG_TAG},
    {"grid", RKS_ARG_GRID},
    {"block", RKS_ARG_BLOCK},
    {"step_num", RKS_ARG_STEP},
    {"hlo_op", RKS_ARG_HLO_OP},
    {"fhash", RKS_ARG_FILE_HASH},
    {"ret", RKS_ARG_RESULT},
    {"Collective name", RKS_ARG_COLLECTIVE},
    {"In msg nelems", RKS_ARG_ELEMENTS},
    {"dtype", RKS_ARG_ELEMENT_TYPE},
    {"Process Group Name", RKS_ARG_GROUP},
    {"Process Group Ranks", RKS_ARG_GROUP_RANKS},
    {"Group size", RKS_ARG_GROUP_SIZE},
    {"Seq", RKS_ARG_SEQUENCE},
    {"Dst Rank", RKS_ARG_RECEIVER},
    {"Src Rank", RKS_ARG_SENDER},
    {"Bytes", RKS_ARG_MEMORY_CHANGE},
    {"Device Type", RKS_ARG_DEVICE_TYPE},
    {"Device Id", RKS_ARG_DEVICE},
    {"Total Allocated", RKS_ARG_ALLOCATED},
    {"Total Reserved", RKS_ARG_RESERVED},
};

/* Hash tables of those, for the event and for its args. A free slot has the length 0. */
static struct key_slot {
    uint64_t head; /* the first eight bytes */
    uint8_t length;
    uint8_t name;
    uint8_t key;
} key_slots[2][1 << KEY_SLOT_BITS];

static inline uint64_t head_of(const char *text, size_t length)
{
    uint64_t head;
    memcpy(&head, text, sizeof head);
    return length >= sizeof head ? head : head & (((uint64_t)1 << 8 * length) - 1);
}

static inline size_t home_of(uint64_t head, size_t length)
{
    return (head + length) * 0x9E3779B97F4A7C15U >> (64 - KEY_SLOT_BITS);
}

static void fill_key_slots(void)
{
    for (size_t name = 0; name < RKS_COUNT(key_names); name++) {
        struct key_slot *slots = key_slots[key_names[name].key > RKS_KEY_ARGS];
        size_t length = strlen(key_names[name].text);
        uint64_t head = 0;
        memcpy(&head, key_names[name].text, RKS_MIN(length, sizeof head));
        size_t at = home_of(head, length);
        while (slots[at].length)
            at = (at + 1) % RKS_COUNT(key_slots[0]);
        slots[at] = (struct key_slot){head, (uint8_t)length, (uint8_t)name, key_names[name].key};
    }
}

static void prepare_keys(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_key_slots);
}

/* RKS_KEY_LIMIT for a key that is not read. */
static inline rks_chrome_key find_key(const char *text, size_t length, bool in_args)
{
    const struct key_slot *slots = key_slots[in_args];
    uint64_t head = head_of(text, length);
    for (size_t at = home_of(head, length); slots[at].length;
         at = (at + 1) % RKS_COUNT(key_slots[0]))
        if (slots[at].head == head && slots[at].length == length &&
            (length <= sizeof head || memcmp(text, key_names[slots[at].name].text, length) == 0))
            return slots[at].key;
    return RKS_KEY_LIMIT;
}

/* Each function below returns the end of what it read, or NULL after setting `stop`. */
typedef struct parser {
    const char *end;
    const char *stop;
    bool guesses_quotes;
    bool repaired;
} parser;

static const char *give_up(parser *p, const char *at)
{
    p->stop = at;
    return NULL;
}

/* Whether the text after a quote goes on as it would after a value: with `, "key":`, with closing
 * brackets and then a comma or the like, or not at all. */
static bool follows_value(const parser *p, const char *at)
{
    at = rks_json_skip_space(at);
    if (*at == '}') {
        at = rks_json_skip_space(at + 1);
        return at >= p->end || *at == ',' || *at == '}' || *at == ']' || *at == '{';
    }
    if (*at != ',') return at >= p->end;
    at = rks_json_skip_space(at + 1);
    if (*at != '"') return at >= p->end || *at == ',' || *at == '}';
    at = rks_json_skip_plain(at + 1);
    if (*at != '"') return at >= p->end;
    at = rks_json_skip_space(at + 1);
    return at >= p->end || *at == ':';
}

/* Goes on from `at`, the first byte of the string that is not plain. */
static const char *parse_encoded(parser *p, const char *at, bool guesses, rks_json_value *string)
{
    unsigned inner_quotes = 0;
    for (;; at = rks_json_skip_plain(at + 1)) {
        if (at >= p->end || inner_quotes > MOST_INNER_QUOTES) return give_up(p, at);
        if (*at == '"' && (!guesses || follows_value(p, at + 1))) break;
        inner_quotes += *at == '"';
        /* A Windows path may end with a backslash. */
        if (*at == '\\' && !(guesses && at[1] == '"' && follows_value(p, at + 2))) at++;
    }
    string->length = (uint32_t)(at - string->text);
    string->form = RKS_JSON_ENCODED;
    p->repaired |= inner_quotes || !rks_json_is_valid_string(*string);
    return at + 1;
}

static inline const char *parse_string(parser *p, const char *at, bool guesses,
                                       rks_json_value *string)
{
    const char *end = rks_json_skip_plain(at + 1);
    *string = (rks_json_value){at + 1, (uint32_t)(end - at - 1), RKS_JSON_PLAIN};
    if (*end == '"' && !guesses) return end + 1;
    return parse_encoded(p, end, guesses, string);
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline const char *parse_bare(parser *p, const char *at, rks_json_value *value)
{
    const char *end = rks_json_skip_bare(at);
    *value = (rks_json_value){at, (uint32_t)(end - at), RKS_JSON_BARE};
    if (!is_digit(*at) && !(*at == '-' && is_digit(at[1])))
        p->repaired |= !rks_json_is(*value, "true") && !rks_json_is(*value, "false") &&
                       !rks_json_is(*value, "null");
    return end;
}

/* Only brackets and strings are heeded. */
static const char *parse_compound(parser *p, const char *at, rks_json_value *value)
{
    const char *first = at;
    char closers[MOST_NESTING];
    for (unsigned depth = 0;;) {
        rks_json_value string;
        if (*at == '"') {
            if (!(at = parse_string(p, at, false, &string))) return NULL;
            continue;
        }
        if ((*at | 0x20) == '{') {
            if (depth == MOST_NESTING) return give_up(p, at);
            closers[depth++] = *at == '{' ? '}' : ']';
        } else if ((*at | 0x20) == '}' || !*at) {
            if (!depth || *at != closers[--depth]) return give_up(p, at);
            if (!depth) break;
        }
        at++;
    }
    *value = (rks_json_value){first, (uint32_t)(at + 1 - first), RKS_JSON_COMPOUND};
    return at + 1;
}

static inline const char *parse_value(parser *p, const char *at, bool is_free_text,
                                      rks_json_value *value)
{
    if (*at == '"') return parse_string(p, at, p->guesses_quotes && is_free_text, value);
    return (*at | 0x20) == '{' ? parse_compound(p, at, value) : parse_bare(p, at, value);
}

static const char *parse_args(parser *p, const char *at, rks_chrome_event *event);

static inline __attribute__((always_inline)) const char *
parse_members(parser *p, const char *at, bool in_args, rks_chrome_event *event)
{
    at = rks_json_skip_space(at + 1);
    if (*at == '}') return at + 1;
    for (;;) {
        if (*at != '"') {
            if (*at != ',' && *at != '}') return give_up(p, at);
            p->repaired = true;
            if (*at == '}') return at + 1;
            at = rks_json_skip_space(at + 1);
            continue;
        }
        rks_json_value name;
        if (!(at = parse_string(p, at, false, &name))) return NULL;
        if (*at != ':' && *(at = rks_json_skip_space(at)) != ':') return give_up(p, at);
        at = rks_json_skip_space(at + 1);

        rks_chrome_key key = find_key(name.text, name.length, in_args);
        rks_json_value value = {at, 0, RKS_JSON_COMPOUND};
        if (!in_args && key == RKS_KEY_ARGS && *at == '{') {
            if (!(at = parse_args(p, at, event))) return NULL;
            value.length = (uint32_t)(at - value.text);
        } else if (!(at = parse_value(p, at, in_args || key == RKS_KEY_NAME, &value))) {
            return NULL;
        }
        if (key != RKS_KEY_LIMIT) {
            event->values[key] = value;
            event->present |= (uint64_t)1 << key;
        }
        if (*at != ',' && *(at = rks_json_skip_space(at)) != ',')
            return *at == '}' ? at + 1 : give_up(p, at);
        at = rks_json_skip_space(at + 1);
    }
}

static const char *parse_args(parser *p, const char *at, rks_chrome_event *event)
{
    return parse_members(p, at, true, event);
}

rks_chrome_parse_result rks_chrome_parse_event(const char **at, const char *end,
                                               rks_chrome_event *event)
{
    prepare_keys();
    for (int attempt = 0; attempt < 2; attempt++) {
        parser p = {.end = end, .guesses_quotes = attempt, .repaired = attempt};
        event->present = 0;
        const char *after = parse_members(&p, *at, false, event);
        if (!after && p.stop >= end) return RKS_PARSE_SHORT;
        if (!after) continue;
        event->repaired = p.repaired;
        *at = after;
        return RKS_PARSE_DONE;
    }
    return RKS_PARSE_INVALID;
}

bool rks_json_parse_value(const char *text, size_t length, rks_json_value *value)
{
    return parse_value(&(parser){.end = text + length}, text, false, value) != NULL;
}

bool rks_json_next_element(rks_json_value *rest, rks_json_value *key, rks_json_value *element)
{
    if (rest->form != RKS_JSON_COMPOUND || rest->length < 2) return false;
    parser p = {.end = rest->text + rest->length};
    const char *at = rks_json_skip_space(rest->text + 1);
    if (at >= p.end - 1) return false;
    if (key) {
        if (*at != '"' || !(at = parse_string(&p, at, false, key))) return false;
        if (*(at = rks_json_skip_space(at)) != ':') return false;
        at = rks_json_skip_space(at + 1);
    }
    if (!(at = parse_value(&p, at, false, element)) || (at = rks_json_skip_space(at)) >= p.end)
        return false;
    *rest = (rks_json_value){at, (uint32_t)(p.end - at), RKS_JSON_COMPOUND};
    return true;
}

bool rks_chrome_starts_event(const char *at)
{
    prepare_keys();
    if (*at != '{' || *(at = rks_json_skip_space(at + 1)) != '"') return false;
    const char *end = rks_json_skip_plain(at + 1);
    return *end == '"' && find_key(at + 1, (size_t)(end - at - 1), false) != RKS_KEY_LIMIT;
}
