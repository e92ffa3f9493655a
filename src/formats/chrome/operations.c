#include "formats/chrome/operations.h"

#include <ctype.h>
#include <otf2/OTF2_Events.h>
#include <stdlib.h>

enum { MOST_SPELLED = 63, MOST_SEARCHED = 256 };

/* The first that a name contains counts. */
static const struct spelling {
    const char *text;
    uint8_t op;
} spellings[] = {
    {"sendrecv", RKS_CHROME_UNKNOWN_OP},
    {"allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
    {"allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
    {"reducescatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
    {"alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
    {"broadcast", OTF2_COLLECTIVE_OP_BCAST},
    {"barrier", OTF2_COLLECTIVE_OP_BARRIER},
    {"reduce", OTF2_COLLECTIVE_OP_REDUCE},
    {"gather", OTF2_COLLECTIVE_OP_GATHER},
    {"scatter", OTF2_COLLECTIVE_OP_SCATTER},
    {"send", RKS_CHROME_SEND},
    {"recv", RKS_CHROME_RECEIVE},
};

static const struct element_type {
    const char *text;
    uint8_t bytes;
} element_types[] = {
    {"complexdouble", 16}, {"complex", 8}, {"float8", 1}, {"float16", 2}, {"half", 2},
    {"short", 2},          {"double", 8},  {"long", 8},   {"float", 4},   {"char", 1},
    {"byte", 1},           {"bool", 1},    {"int", 4},
};

/* The first letters and digits of a text, in lower case, up to a bracket or a second item. */
static void spell(const char *text, size_t length, char spelled[MOST_SPELLED + 1])
{
    size_t used = 0;
    for (size_t at = 0; at < length && used < MOST_SPELLED && !strchr("(,", text[at]); at++)
        if (isalnum((unsigned char)text[at])) spelled[used++] = (char)(text[at] | 0x20);
    spelled[used] = '\0';
}

uint8_t rks_chrome_op_of(const char *name, size_t length)
{
    char spelled[MOST_SPELLED + 1];
    spell(name, length, spelled);
    for (size_t at = 0; at < RKS_COUNT(spellings); at++)
        if (strstr(spelled, spellings[at].text)) return spellings[at].op;
    return RKS_CHROME_UNKNOWN_OP;
}

rks_chrome_mark rks_chrome_mark_of(rks_chrome_class class, const char *name)
{
    if (class == RKS_CLASS_KERNEL)
        return strcasestr(name, "nccl") ? RKS_MARK_NCCL_KERNEL : RKS_MARK_NONE;
    if (class != RKS_CLASS_OPERATOR && class != RKS_CLASS_ANNOTATION) return RKS_MARK_NONE;
    if (rks_starts_with(name, "c10d::")) return RKS_MARK_ENQUEUE;
    if (rks_starts_with(name, "nccl:")) return RKS_MARK_NCCL_CALL;
    if (rks_starts_with(name, "gloo:")) return RKS_MARK_GLOO;
    return strcmp(name, "record_param_comms") == 0 ? RKS_MARK_PARAMETERS : RKS_MARK_NONE;
}

static uint8_t bytes_of_element(rks_json_value type)
{
    char spelled[MOST_SPELLED + 1];
    spell(type.text, type.length, spelled);
    for (size_t at = 0; at < RKS_COUNT(element_types); at++)
        if (strstr(spelled, element_types[at].text)) return element_types[at].bytes;
    return 0;
}

static uint32_t small_number(rks_json_value value)
{
    uint64_t bits;
    return rks_json_integer(value, &bits) && bits < RKS_NONE ? (uint32_t)bits : RKS_NONE;
}

/* The elements of the first tensor in a list such as [[[64, 8]], []]. */
static uint64_t count_elements(rks_json_value shapes)
{
    uint64_t elements = 0;
    rks_json_value item;
    while (rks_json_next_element(&shapes, NULL, &item)) {
        if (item.form == RKS_JSON_COMPOUND)
            shapes = item;
        else if (small_number(item) != RKS_NONE)
            elements = (elements ? elements : 1) * small_number(item);
    }
    return elements;
}

static uint32_t input_at(const rks_chrome_event *event, size_t position)
{
    rks_json_value inputs = rks_chrome_get(event, RKS_ARG_INPUTS);
    rks_json_value item;
    while (rks_json_next_element(&inputs, NULL, &item))
        if (position-- == 0) return small_number(item);
    return RKS_NONE;
}

/* The positions are those in the schemas of torch/csrc/distributed/c10d/Ops.cpp. */
static void read_inputs(const rks_chrome_event *event, rks_chrome_operation *mark)
{
    switch (mark->op) {
    case RKS_CHROME_SEND:
    case RKS_CHROME_RECEIVE:
        mark->tag = input_at(event, 3);
        /* recv_any_source_ has its tag where the others have their peer. */
        if (mark->tag == RKS_NONE)
            mark->tag = input_at(event, 2);
        else
            mark->peer = input_at(event, 2);
        break;
    case OTF2_COLLECTIVE_OP_BCAST: mark->peer = input_at(event, 2); break;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_SCATTER: mark->peer = input_at(event, 3); break;
    default: break;
    }
}

void rks_chrome_read_mark(const rks_chrome_event *event, rks_chrome_operation *mark)
{
    rks_json_value collective = rks_chrome_get(event, RKS_ARG_COLLECTIVE);
    if (collective.length) mark->op = rks_chrome_op_of(collective.text, collective.length);
    mark->group_size = small_number(rks_chrome_get(event, RKS_ARG_GROUP_SIZE));
    mark->sequence = small_number(rks_chrome_get(event, RKS_ARG_SEQUENCE));
    mark->peer = mark->tag = RKS_NONE;
    if (mark->mark == RKS_MARK_ENQUEUE) read_inputs(event, mark);
    if (mark->mark != RKS_MARK_ENQUEUE && rks_chrome_is_message(mark))
        mark->peer = small_number(
            rks_chrome_get(event, mark->op == RKS_CHROME_SEND ? RKS_ARG_RECEIVER : RKS_ARG_SENDER));

    if (rks_json_integer(rks_chrome_get(event, RKS_ARG_ELEMENTS), &mark->elements)) {
        mark->element_bytes = bytes_of_element(rks_chrome_get(event, RKS_ARG_ELEMENT_TYPE));
    } else if (mark->mark != RKS_MARK_PARAMETERS) {
        mark->elements = count_elements(rks_chrome_get(event, RKS_ARG_SHAPES));
        mark->element_bytes = bytes_of_element(rks_chrome_get(event, RKS_ARG_TYPES));
    }
}

/* Steps and the marks of gloo go by time alone, since one thread serves another. */
static uint32_t sorting_row(const rks_chrome_operation *mark)
{
    return mark->mark == RKS_MARK_PARAMETERS || mark->mark == RKS_MARK_NCCL_CALL ? mark->row : 0;
}

static int by_mark_and_time(const void *left, const void *right)
{
    const rks_chrome_operation *a = left, *b = right;
    RKS_RETURN_ORDER(a->mark, b->mark);
    RKS_RETURN_ORDER(sorting_row(a), sorting_row(b));
    RKS_RETURN_ORDER(a->begin, b->begin);
    RKS_RETURN_ORDER(a->row, b->row);
    RKS_RETURN_ORDER(b->end, a->end);
    return 0;
}

static int by_records(const void *left, const void *right)
{
    const rks_chrome_operation *a = left, *b = right;
    RKS_RETURN_ORDER(rks_chrome_recording_row(a), rks_chrome_recording_row(b));
    RKS_RETURN_ORDER(rks_chrome_arrival(a), rks_chrome_arrival(b));
    RKS_RETURN_ORDER(b->end, a->end);
    return 0;
}

/* The position after the marks of a kind that begin on `row` by `time`. */
static size_t position_after(const rks_chrome_marks *marks, rks_chrome_mark kind, uint32_t row,
                             int64_t time)
{
    rks_chrome_operation probe = {.mark = kind, .row = row};
    probe = (rks_chrome_operation){.mark = kind, .row = sorting_row(&probe), .begin = time + 1};
    probe.end = INT64_MAX;
    size_t low = 0;
    for (size_t high = marks->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_mark_and_time(&marks->items[middle], &probe) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last mark of a kind that began by `time`, or NULL. */
static rks_chrome_operation *latest(const rks_chrome_marks *marks, rks_chrome_mark kind,
                                    uint32_t row, int64_t time)
{
    size_t after = position_after(marks, kind, row, time);
    return after && marks->items[after - 1].mark == kind ? &marks->items[after - 1] : NULL;
}

/* Takes what `operation` does not know yet. */
static void learn(rks_chrome_operation *operation, const rks_chrome_operation *mark)
{
    if (operation->group_name == RKS_NONE) operation->group_name = mark->group_name;
    if (operation->group_ranks == RKS_NONE) operation->group_ranks = mark->group_ranks;
    if (operation->group_size == RKS_NONE) operation->group_size = mark->group_size;
    if (operation->sequence == RKS_NONE) operation->sequence = mark->sequence;
    if (operation->peer == RKS_NONE) operation->peer = mark->peer;
    if (operation->tag == RKS_NONE) operation->tag = mark->tag;
    if (!operation->elements) operation->elements = mark->elements;
    if (!operation->element_bytes) operation->element_bytes = mark->element_bytes;
}

/* A kernel's name misleads, so the spans around its launch say what it does. */
static void describe_kernel(const rks_chrome_marks *marks, rks_chrome_operation *kernel)
{
    static const rks_chrome_mark kinds[] = {RKS_MARK_PARAMETERS, RKS_MARK_NCCL_CALL,
                                            RKS_MARK_ENQUEUE};
    for (size_t at = 0; kernel->issuing_row != RKS_NONE && at < RKS_COUNT(kinds); at++) {
        rks_chrome_operation *mark = latest(marks, kinds[at], kernel->issuing_row, kernel->issued);
        if (!mark || mark->row != kernel->issuing_row || mark->end < kernel->issued) continue;
        if (mark->op != RKS_CHROME_UNKNOWN_OP &&
            (mark->mark == RKS_MARK_NCCL_CALL || kernel->op == RKS_CHROME_UNKNOWN_OP))
            kernel->op = mark->op;
        mark->is_matched = true;
        /* The peers of c10d's operators count within their group, those of NCCL do not. */
        if (mark->mark != RKS_MARK_ENQUEUE || !rks_chrome_is_message(kernel)) learn(kernel, mark);
    }
}

/* No id joins a gloo span to the operator that enqueued it. Workers take operations in order, so it
 * is the oldest one left, but two workers can overtake each other, so a like one comes first. */
static void describe_gloo(const rks_chrome_marks *marks, rks_chrome_operation *gloo)
{
    rks_chrome_operation *best = NULL;
    int best_likeness = -1;
    size_t after = position_after(marks, RKS_MARK_ENQUEUE, 0, gloo->begin);
    for (size_t at = after; at-- > 0 && after - at <= MOST_SEARCHED;) {
        rks_chrome_operation *mark = &marks->items[at];
        if (mark->mark != RKS_MARK_ENQUEUE) break;
        if (mark->is_matched || rks_chrome_is_message(mark) != rks_chrome_is_message(gloo))
            continue;
        int likeness = mark->op != gloo->op ? 0 : mark->elements != gloo->elements ? 1 : 2;
        /* A message's span begins inside its operator. */
        if (likeness > best_likeness ||
            (likeness == best_likeness && likeness && !rks_chrome_is_message(gloo))) {
            best = mark;
            best_likeness = likeness;
        }
    }
    if (!best) return;
    best->is_matched = true;
    gloo->issued = best->begin;
    gloo->issuing_row = best->row;
    learn(gloo, best);
}

static void place_in_step(const rks_chrome_marks *marks, rks_chrome_operation *operation)
{
    const rks_chrome_operation *step = latest(marks, RKS_MARK_STEP, 0, operation->issued);
    operation->step = step ? 2 * step->step + (operation->issued > step->end) : -1;
}

void rks_chrome_merge_marks(rks_chrome_marks *marks)
{
    if (!marks->count) return;
    qsort(marks->items, marks->count, sizeof *marks->items, by_mark_and_time);
    size_t first = position_after(marks, RKS_MARK_NCCL_KERNEL, 0, INT64_MIN);
    for (rks_chrome_operation *each = marks->items + first; each < marks->items + marks->count;
         each++) {
        (each->mark == RKS_MARK_GLOO ? describe_gloo : describe_kernel)(marks, each);
        place_in_step(marks, each);
    }
    marks->count -= first;
    memmove(marks->items, marks->items + first, marks->count * sizeof *marks->items);
    qsort(marks->items, marks->count, sizeof *marks->items, by_records);
}
