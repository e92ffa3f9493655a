#include "formats/pmon/pickle.h"

#include "base/array.h"
#include "base/cursor.h"
#include "base/decimal.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_OPERATIONS = 4000000, COSTLIEST_KEY = 64, MEMO_SLACK = 256 };

typedef struct machine {
    rks_cursor in;
    size_t size;
    rks_arena *arena;
    RKS_ARRAY(rks_pickle *) stack;
    RKS_ARRAY(size_t) marks;
    RKS_ARRAY(rks_pickle *) memo;
    size_t remembered;
    rks_error *err;
} machine;

static rks_status broken(const machine *m)
{
    return rks_fail(m->err, RKS_ERR_FORMAT, "the pickle is broken near byte %zu",
                    m->size - rks_cursor_left(&m->in));
}

static rks_status push(machine *m, rks_pickle value)
{
    rks_pickle *copy = rks_arena_alloc(m->arena, 1, sizeof *copy);
    if (!copy || !rks_array_push(&m->stack, copy)) return rks_fail_memory(m->err);
    *copy = value;
    copy->hash_cost++;
    return RKS_OK;
}

static rks_status push_number(machine *m, double number)
{
    return push(m, (rks_pickle){.type = RKS_PICKLE_NUMBER, .number = number});
}

static rks_status push_text(machine *m, const char *text)
{
    return push(m, (rks_pickle){.type = RKS_PICKLE_TEXT, .text = text});
}

/* How many values lie above the latest mark. */
static size_t reachable(const machine *m)
{
    return m->stack.count - (m->marks.count ? m->marks.items[m->marks.count - 1] : 0);
}

static rks_status take_bytes(machine *m, uint64_t size, char **copy)
{
    const uint8_t *bytes = rks_cursor_take(&m->in, size);
    if (m->in.overrun) return broken(m);
    *copy = rks_arena_text(m->arena, (const char *)bytes, size);
    return *copy ? RKS_OK : rks_fail_memory(m->err);
}

static rks_status take_line(machine *m, char **line)
{
    const uint8_t *end = memchr(m->in.at, '\n', rks_cursor_left(&m->in));
    if (!end) return broken(m);
    RKS_TRY(take_bytes(m, (uint64_t)(end - m->in.at), line));
    m->in.at++;
    return RKS_OK;
}

static rks_status take_decimal(machine *m, double *number)
{
    char *line = NULL;
    char *end = NULL;
    RKS_TRY(take_line(m, &line));
    *number = rks_read_decimal(line, &end);
    return end == line || (*end && strcmp(end, "L") != 0) ? broken(m) : RKS_OK;
}

/* The value of exactly `digits` hexadecimal digits, or -1. */
static long read_hex(const char *at, size_t digits)
{
    char copy[9] = "";
    for (size_t i = 0; i < digits; i++) {
        if (!isxdigit((unsigned char)at[i])) return -1;
        copy[i] = at[i];
    }
    return strtol(copy, NULL, 16);
}

/* Python 2's repr() of a byte string. */
static rks_status push_quoted(machine *m)
{
    char *text = NULL;
    RKS_TRY(take_line(m, &text));
    size_t length = strlen(text);
    if (length < 2 || !strchr("'\"", text[0]) || text[length - 1] != text[0]) return broken(m);
    text[length - 1] = '\0';
    char *to = text;
    for (const char *at = text + 1; *at; at++) {
        static const char escapes[] = "nrt\\'\"";
        const char *escape = at[0] == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        if (escape) {
            *to++ = "\n\r\t\\'\""[escape - escapes];
            at++;
        } else if (at[0] == '\\' && at[1] == 'x' && read_hex(at + 2, 2) >= 0) {
            *to++ = (char)read_hex(at + 2, 2);
            at += 3;
        } else {
            *to++ = *at;
        }
    }
    *to = '\0';
    return push_text(m, text);
}

/* Latin-1 with \u and \U escapes, into UTF-8. */
static rks_status push_escaped_unicode(machine *m)
{
    char *line = NULL;
    RKS_TRY(take_line(m, &line));
    char *text = rks_arena_alloc(m->arena, strlen(line) + 1, 2);
    if (!text) return rks_fail_memory(m->err);
    for (char *to = text; *line; line++) {
        long code = (unsigned char)*line;
        if (code == '\\' && (line[1] == 'u' || line[1] == 'U')) {
            size_t digits = line[1] == 'u' ? 4 : 8;
            code = read_hex(line + 2, digits);
            if (code < 0 || code > 0x10FFFF) return broken(m);
            line += 1 + digits;
        }
        int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *to++ = (char)((tail ? 0xFF80 >> tail : 0) | code >> (6 * tail));
        while (tail--)
            *to++ = (char)(0x80 | (code >> (6 * tail) & 0x3F));
    }
    return push_text(m, text);
}

static rks_status push_counted_text(machine *m, size_t count_bytes)
{
    char *text = NULL;
    RKS_TRY(take_bytes(m, rks_cursor_uint(&m->in, count_bytes), &text));
    return push_text(m, text);
}

static rks_status push_signed(machine *m, uint64_t size)
{
    const uint8_t *bytes = rks_cursor_take(&m->in, size);
    if (m->in.overrun) return broken(m);
    double number = size && bytes[size - 1] >= 0x80 ? -1 : 0;
    for (uint64_t i = size; i--;)
        number = number * 256 + bytes[i];
    return push(m,
                (rks_pickle){.type = RKS_PICKLE_NUMBER, .number = number, .hash_cost = size / 8});
}

/* Moves the top `count` values of the stack into a container. */
static rks_status fill(machine *m, rks_pickle *container, size_t count)
{
    if (container->type == RKS_PICKLE_DICT && count % 2) return broken(m);
    if (container->count + count > container->capacity) {
        container->capacity = container->count * 2 + count;
        rks_pickle **items = rks_arena_alloc(m->arena, container->capacity, sizeof(rks_pickle *));
        if (!items) return rks_fail_memory(m->err);
        for (size_t i = 0; i < container->count; i++)
            items[i] = container->items[i];
        container->items = items;
    }
    m->stack.count -= count;
    for (size_t i = 0; i < count; i++) {
        rks_pickle *item = m->stack.items[m->stack.count + i];
        bool is_key =
            container->type == RKS_PICKLE_SET || (container->type == RKS_PICKLE_DICT && i % 2 == 0);
        if (is_key && item->hash_cost > COSTLIEST_KEY)
            return rks_fail(m->err, RKS_ERR_FORMAT, "a key in the pickle has more than %d parts",
                            COSTLIEST_KEY);
        if (container->type == RKS_PICKLE_TUPLE && container->hash_cost <= COSTLIEST_KEY)
            container->hash_cost += item->hash_cost;
        container->items[container->count++] = item;
    }
    return RKS_OK;
}

/* In place of a count: all values above the latest mark, which is removed. */
static const size_t TO_MARK = SIZE_MAX;

static rks_status resolve_count(machine *m, size_t *count)
{
    if (*count != TO_MARK) return *count <= reachable(m) ? RKS_OK : broken(m);
    if (m->marks.count == 0) return broken(m);
    *count = reachable(m);
    m->marks.count--;
    return RKS_OK;
}

static rks_status build(machine *m, rks_pickle_type type, size_t count)
{
    rks_pickle container = {.type = type};
    RKS_TRY(resolve_count(m, &count));
    RKS_TRY(fill(m, &container, count));
    return push(m, container);
}

static rks_status extend(machine *m, rks_pickle_type type, size_t count)
{
    RKS_TRY(resolve_count(m, &count));
    if (count >= reachable(m)) return broken(m);
    rks_pickle *container = m->stack.items[m->stack.count - count - 1];
    return container->type == type ? fill(m, container, count) : broken(m);
}

static rks_status drop(machine *m, size_t count)
{
    RKS_TRY(resolve_count(m, &count));
    m->stack.count -= count;
    return RKS_OK;
}

static rks_status remember(machine *m, double slot)
{
    /* Python sizes its memo by the highest slot, so a wild one would exhaust its memory. */
    if (!reachable(m) || !(slot >= 0 && slot <= (double)(m->size + MEMO_SLACK))) return broken(m);
    while (m->memo.count <= (size_t)slot)
        if (!rks_array_push(&m->memo, NULL)) return rks_fail_memory(m->err);
    m->remembered += !m->memo.items[(size_t)slot];
    m->memo.items[(size_t)slot] = m->stack.items[m->stack.count - 1];
    return RKS_OK;
}

static rks_status recall(machine *m, double slot)
{
    if (!(slot >= 0 && slot < (double)m->memo.count) || !m->memo.items[(size_t)slot])
        return broken(m);
    return rks_array_push(&m->stack, m->memo.items[(size_t)slot]) ? RKS_OK
                                                                  : rks_fail_memory(m->err);
}

static rks_status with_decimal(machine *m, rks_status (*use)(machine *, double))
{
    double number;
    RKS_TRY(take_decimal(m, &number));
    return use(m, number);
}

static double take_unsigned(machine *m, size_t size)
{
    return (double)rks_cursor_uint(&m->in, size);
}

/* The comments give the names in Python's pickletools. */
static rks_status execute(machine *m, unsigned opcode)
{
    switch (opcode) {
    case 0x80: /* PROTO */ rks_cursor_take(&m->in, 1); return RKS_OK;
    case 0x95: /* FRAME */
        return take_unsigned(m, 8) <= (double)rks_cursor_left(&m->in) ? RKS_OK : broken(m);
    case '(': return rks_array_push(&m->marks, m->stack.count) ? RKS_OK : rks_fail_memory(m->err);
    case '0': /* POP */ return drop(m, reachable(m) ? 1 : TO_MARK);
    case '1': /* POP_MARK */ return drop(m, TO_MARK);

    case 'N': return push(m, (rks_pickle){.type = RKS_PICKLE_NONE});
    case 0x88: /* NEWTRUE */ return push_number(m, 1);
    case 0x89: /* NEWFALSE */ return push_number(m, 0);
    case 'I':
    case 'L':
    case 'F': return with_decimal(m, push_number);
    case 'K': /* BININT1 */ return push_number(m, take_unsigned(m, 1));
    case 'M': /* BININT2 */ return push_number(m, take_unsigned(m, 2));
    case 'J': /* BININT */ return push_signed(m, 4);
    case 0x8A: /* LONG1 */ return push_signed(m, rks_cursor_uint(&m->in, 1));
    case 0x8B: /* LONG4 */ return push_signed(m, rks_cursor_uint(&m->in, 4));
    case 'G': /* BINFLOAT */
        return push_number(m, rks_double_of_bits(__builtin_bswap64(rks_cursor_uint(&m->in, 8))));

    case 'S': return push_quoted(m);
    case 'V': return push_escaped_unicode(m);
    case 'U': /* SHORT_BINSTRING */
    case 'C': /* SHORT_BINBYTES */
    case 0x8C: /* SHORT_BINUNICODE */ return push_counted_text(m, 1);
    case 'T': /* BINSTRING */
    case 'B': /* BINBYTES */
    case 'X': /* BINUNICODE */ return push_counted_text(m, 4);
    case 0x8D: /* BINUNICODE8 */
    case 0x8E: /* BINBYTES8 */
    case 0x96: /* BYTEARRAY8 */ return push_counted_text(m, 8);

    case ')': return build(m, RKS_PICKLE_TUPLE, 0);
    case 0x85: /* TUPLE1 */
    case 0x86:
    case 0x87: return build(m, RKS_PICKLE_TUPLE, opcode - 0x84);
    case 't': return build(m, RKS_PICKLE_TUPLE, TO_MARK);
    case ']': return build(m, RKS_PICKLE_LIST, 0);
    case 'l': return build(m, RKS_PICKLE_LIST, TO_MARK);
    case '}': return build(m, RKS_PICKLE_DICT, 0);
    case 'd': return build(m, RKS_PICKLE_DICT, TO_MARK);
    case 0x8F: /* EMPTY_SET */ return build(m, RKS_PICKLE_SET, 0);
    case 0x91: /* FROZENSET */ return build(m, RKS_PICKLE_SET, TO_MARK);
    case 'a': /* APPEND */ return extend(m, RKS_PICKLE_LIST, 1);
    case 'e': /* APPENDS */ return extend(m, RKS_PICKLE_LIST, TO_MARK);
    case 's': /* SETITEM */ return extend(m, RKS_PICKLE_DICT, 2);
    case 'u': /* SETITEMS */ return extend(m, RKS_PICKLE_DICT, TO_MARK);
    case 0x90: /* ADDITEMS */ return extend(m, RKS_PICKLE_SET, TO_MARK);

    case 'p': /* PUT */ return with_decimal(m, remember);
    case 'q': /* BINPUT */ return remember(m, take_unsigned(m, 1));
    case 'r': /* LONG_BINPUT */ return remember(m, take_unsigned(m, 4));
    case 0x94: /* MEMOIZE */ return remember(m, (double)m->remembered);
    case 'g': /* GET */ return with_decimal(m, recall);
    case 'h': /* BINGET */ return recall(m, take_unsigned(m, 1));
    case 'j': /* LONG_BINGET */ return recall(m, take_unsigned(m, 4));

    case 'c':  /* GLOBAL */
    case 'i':  /* INST */
    case 0x93: /* STACK_GLOBAL */
        return rks_fail(m->err, RKS_ERR_USAGE,
                        "the pickle needs a Python function or class, and only data is read");
    default: return broken(m);
    }
}

static rks_status run(machine *m, const rks_pickle **out)
{
    for (size_t done = 0; done < MOST_OPERATIONS; done++) {
        unsigned opcode = (unsigned)rks_cursor_uint(&m->in, 1);
        if (m->in.overrun) return broken(m);
        if (opcode == '.' && reachable(m)) {
            *out = m->stack.items[m->stack.count - 1];
            return RKS_OK;
        }
        RKS_TRY(execute(m, opcode));
    }
    return rks_fail(m->err, RKS_ERR_FORMAT, "the pickle has more than 4,000,000 operations");
}

rks_status rks_pickle_read(const void *bytes, size_t size, rks_arena *arena, const rks_pickle **out,
                           rks_error *err)
{
    machine m = {
        .in = rks_cursor_over(size ? bytes : "", size), .size = size, .arena = arena, .err = err};
    *out = NULL;
    rks_status status = run(&m, out);
    free((void *)m.stack.items);
    free(m.marks.items);
    free((void *)m.memo.items);
    return status;
}

rks_status rks_pmon_check_pickle(const void *pickle, size_t size, rks_error *err)
{
    rks_arena arena = {0};
    const rks_pickle *value = NULL;
    rks_status status = rks_pickle_read(pickle, size, &arena, &value, err);
    rks_arena_release(&arena);
    return status;
}

const rks_pickle *rks_pickle_get(const rks_pickle *dict, const char *key)
{
    if (!dict || dict->type != RKS_PICKLE_DICT) return NULL;
    for (size_t end = dict->count; end; end -= 2) {
        const char *text = dict->items[end - 2]->text;
        if (text && strcmp(text, key) == 0) return dict->items[end - 1];
    }
    return NULL;
}

const rks_pickle *rks_pickle_at(const rks_pickle *sequence, size_t index)
{
    return sequence && index < sequence->count ? sequence->items[index] : NULL;
}

const char *rks_pickle_text(const rks_pickle *value)
{
    return value ? value->text : NULL;
}

double rks_pickle_number(const rks_pickle *value)
{
    return value && value->type == RKS_PICKLE_NUMBER ? value->number : NAN;
}
