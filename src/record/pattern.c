/* Thompson's construction. A pattern becomes a list of steps, each of which takes a byte, tests the
 * place between two bytes, or goes on at one or two other steps. The matcher reads the text once,
 * and keeps the set of all steps that it could be at. Jumps are relative, so the steps of a part
 * can be moved or copied as they are. */
#include "record/pattern.h"

#include <ctype.h>
#include <regex.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 512, WORDS = MOST_STEPS / 64, DEEPEST = 32, UNBOUNDED = -1 };

typedef enum { TAKE, TEST, FORK, JUMP, ACCEPT } step_kind;

typedef struct step {
    step_kind kind;
    int value; /* TEST: its character in the pattern. FORK and JUMP: the distance */
    uint64_t bytes[4];
} step;

struct rks_pattern {
    int count;
    step steps[MOST_STEPS];
};

typedef struct compiler {
    rks_pattern *out;
    const char *at;
    bool failed;
} compiler;

static bool has_room(compiler *state, int steps)
{
    state->failed |= state->out->count + steps > MOST_STEPS;
    return !state->failed;
}

static void insert(compiler *state, int place, step added)
{
    if (!has_room(state, 1)) return;
    step *steps = state->out->steps;
    memmove(steps + place + 1, steps + place,
            (size_t)(state->out->count++ - place) * sizeof *steps);
    steps[place] = added;
}

static void append(compiler *state, step added)
{
    insert(state, state->out->count, added);
}

/* The C library knows what a bracket or a class such as \w holds. */
static step class_of(compiler *state, const char *start, size_t length)
{
    step taken = {TAKE};
    regex_t single;
    char *text = strndup(start, length);
    bool compiled = text && regcomp(&single, text, REG_EXTENDED | REG_NOSUB) == 0;
    for (int byte = 1; compiled && byte < 256; byte++)
        if (regexec(&single, (char[]){(char)byte, '\0'}, 0, NULL, 0) == 0)
            taken.bytes[byte / 64] |= UINT64_C(1) << byte % 64;
    if (compiled) regfree(&single);
    state->failed |= !compiled;
    free(text);
    return taken;
}

static const char *end_of_bracket(const char *at)
{
    at += 1 + (at[1] == '^');
    for (const char *first = at; *at && (*at != ']' || at == first); at++) {
        const char *close = at[0] == '[' && at[1] && strchr(":.=", at[1])
                                ? strstr(at + 2, (char[]){at[1], ']', 0})
                                : NULL;
        if (close) at = close + 1;
    }
    return at + (*at != '\0');
}

static step single_step(compiler *state)
{
    const char *start = state->at;
    bool escaped = *start == '\\' && start[1];
    unsigned char letter = (unsigned char)start[escaped];
    state->at = *start == '[' ? end_of_bracket(start) : start + 1 + escaped;
    if (escaped ? strchr("wWsS", letter) != NULL : letter == '[')
        return class_of(state, start, (size_t)(state->at - start));
    if (strchr(escaped ? "bB<>`'" : "^$", letter)) return (step){TEST, letter};
    state->failed |= escaped && letter >= '1' && letter <= '9';
    step taken = {TAKE};
    if (!escaped && letter == '.') memset(taken.bytes, 0xFF, sizeof taken.bytes);
    taken.bytes[letter / 64] |= UINT64_C(1) << letter % 64;
    return taken;
}

/* Turns the steps from `start` on into `least` to `most` copies of themselves. */
static void repeat(compiler *state, int start, int least, int most)
{
    rks_pattern *out = state->out;
    int length = out->count - start;
    int copies = most == UNBOUNDED ? least + 1 : most;
    if (copies == 0) out->count = start;
    for (int i = 1; i < copies && has_room(state, length); i++) {
        memcpy(out->steps + out->count, out->steps + start, (size_t)length * sizeof(step));
        out->count += length;
    }
    if (most == UNBOUNDED) append(state, (step){JUMP, -length - 1});
    for (int i = copies - 1; i >= least && !state->failed; i--)
        insert(state, start + i * length, (step){FORK, length + 1 + (most == UNBOUNDED)});
}

static void add_repetitions(compiler *state, int start)
{
    while (*state->at && strchr("*+?{", *state->at) && !state->failed) {
        char sign = *state->at++;
        int least = sign == '+';
        int most = sign == '?' ? 1 : UNBOUNDED;
        if (sign == '{') {
            char *end;
            most = least = (int)strtol(state->at, &end, 10);
            if (*end == ',') most = *++end == '}' ? UNBOUNDED : (int)strtol(end, &end, 10);
            state->at = end + (*end != '\0');
        }
        repeat(state, start, least, most);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): to a depth of DEEPEST */
static void add_choices(compiler *state, int depth)
{
    int start = state->out->count;
    int jump = -1; /* after the previous choice, and still without its distance */
    state->failed |= depth > DEEPEST;
    while (!state->failed) {
        int here = state->out->count;
        char next = *state->at;
        if (next == '(') {
            state->at++;
            add_choices(state, depth + 1);
            state->at += *state->at == ')';
        } else if (next && next != '|' && (next != ')' || depth == 0)) {
            append(state, single_step(state));
        } else {
            if (jump >= 0) state->out->steps[jump].value = here - jump;
            if (next != '|') return;
            state->at++;
            insert(state, start, (step){FORK, here - start + 2});
            jump = state->out->count;
            append(state, (step){JUMP});
            continue;
        }
        add_repetitions(state, here);
    }
}

rks_pattern *rks_pattern_compile(const char *text)
{
    compiler state = {malloc(sizeof(rks_pattern)), text};
    if (!state.out) return NULL;
    state.out->count = 0;
    add_choices(&state, 0);
    append(&state, (step){ACCEPT});
    if (!state.failed) return state.out;
    free(state.out);
    return NULL;
}

static bool is_word(unsigned char byte)
{
    return byte == '_' || (byte < 128 && isalnum(byte));
}

static bool passes(int test, unsigned char before, unsigned char after)
{
    switch (test) {
    case '^':
    case '`': return !before;
    case '<': return !is_word(before) && is_word(after);
    case '>': return is_word(before) && !is_word(after);
    case 'b': return is_word(before) != is_word(after);
    case 'B': return is_word(before) == is_word(after);
    default: return !after;
    }
}

typedef struct step_set {
    uint64_t words[WORDS];
} step_set;

static void add_step(step_set *set, int index)
{
    set->words[index / 64] |= UINT64_C(1) << index % 64;
}

/* Moves a step of `due` that is not yet `done` there. -1 if there is none. */
static int next_due(const step_set *due, step_set *done, int count)
{
    for (int word = 0; word * 64 < count; word++) {
        uint64_t left = due->words[word] & ~done->words[word];
        if (!left) continue;
        done->words[word] |= left & -left;
        return word * 64 + __builtin_ctzll(left);
    }
    return -1;
}

bool rks_pattern_matches(const rks_pattern *pattern, const char *text)
{
    step_set due = {0};
    for (unsigned char before = 0;; before = (unsigned char)*text++) {
        unsigned char byte = (unsigned char)*text;
        step_set done = {0};
        step_set later = {0};
        add_step(&due, 0);
        for (int index; (index = next_due(&due, &done, pattern->count)) >= 0;) {
            const step *at = &pattern->steps[index];
            if (at->kind == ACCEPT) return true;
            if (at->kind == TAKE && at->bytes[byte / 64] >> byte % 64 & 1)
                add_step(&later, index + 1);
            if (at->kind == FORK || at->kind == JUMP) add_step(&due, index + at->value);
            if (at->kind == FORK || (at->kind == TEST && passes(at->value, before, byte)))
                add_step(&due, index + 1);
        }
        if (!byte) return false;
        due = later;
    }
}
