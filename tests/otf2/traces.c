#include "traces.h"
#include <stdlib.h>

/* Integers of every stored width, and "undefined". */
static uint64_t any_value(const rks_defs *defs, rks_type type, uint64_t *seed)
{
    uint64_t bits = test_random(seed);
    uint64_t shape = test_random(seed) % 10;
    if (rks_type_is_reference(type))
        return shape == 0 && type != RKS_TYPE_REGION ? RKS_NONE : bits % rks_defs_count(defs, type);
    if (type == RKS_TYPE_TYPE)
        return (rks_type[]){RKS_TYPE_UINT64, RKS_TYPE_INT64, RKS_TYPE_DOUBLE}[bits % 3];
    if (rks_types[type].form == RKS_FORM_COUNT) return shape == 0 ? 200 : bits % 4;
    if (rks_types[type].form == RKS_FORM_ENUM) return bits % 2;
    if (shape == 9) bits = UINT64_MAX;
    if (shape < 8) bits &= ((uint64_t)1 << 8 * shape) - 1;
    unsigned spare = 64 - 8U * rks_types[type].size;
    return rks_value_widen(type, bits << spare >> spare);
}

static void define_every_kind(rks_defs *defs)
{
    for (unsigned kind = RKS_DEF_PARADIGM; kind < RKS_DEF_LIMIT; kind++) {
        const rks_layout *layout = &rks_def_layouts[kind];
        if (!layout->name || kind == RKS_DEF_STRING || kind == RKS_DEF_LOCATION) continue;
        uint64_t fields[16] = {0};
        size_t size = layout->fixed;
        for (size_t at = 0; at < size; at++) {
            rks_type type = rks_layout_type(layout, fields, at);
            fields[at] = type == layout->space ? RKS_NONE : !rks_type_is_reference(type);
            if (type == RKS_TYPE_METRIC) fields[at] = 0;
            if (at + 1 == layout->fixed) size = rks_layout_size(layout, fields);
        }
        rks_define(defs, (rks_def_kind)kind, fields);
    }
}

static void add_event(paper *p, uint32_t location, unsigned kind, uint64_t time, uint64_t *seed)
{
    const rks_defs *defs = paper_defs(p);
    const rks_layout *layout = &rks_event_layouts[kind];
    uint64_t fields[512] = {0};
    for (size_t at = 0, size = layout->fixed; at < size; at++) {
        fields[at] = any_value(defs, rks_layout_type(layout, fields, at), seed);
        if (at + 1 == layout->fixed) size = rks_layout_size(layout, fields);
    }
    paper_event(p, location, time, (rks_event_kind)kind, fields);
    uint64_t choice = test_random(seed) % 16;
    for (unsigned type = RKS_TYPE_UINT8; choice < 2 && type <= RKS_TYPE_LOCATION_GROUP; type++)
        if (choice == 0 || test_random(seed) % 8 == 0)
            paper_attach(p, location, type - 1, type, any_value(defs, type, seed));
}

paper *every_kind(unsigned rounds)
{
    paper *p = paper_open(2);
    for (unsigned type = RKS_TYPE_UINT8; type <= RKS_TYPE_LOCATION_GROUP; type++)
        rks_define_attribute(paper_defs(p), test_format("attribute %u", type), type);
    for (unsigned region = 0; region < 700; region++)
        paper_region(p, test_format("région %u", region));
    define_every_kind(paper_defs(p));
    uint64_t seed = 7;
    for (uint32_t location = 0; location < 2; location++) {
        uint64_t time = 1000;
        for (unsigned round = 0; round < rounds; round++)
            for (unsigned kind = RKS_EVENT_BUFFER_FLUSH; kind < RKS_EVENT_LIMIT; kind++)
                add_event(p, location, kind, time += test_random(&seed) % 3, &seed);
    }
    return p;
}

rks_trace *open_trace(rks_context *ctx, const char *path)
{
    rks_trace *trace;
    assert_ok(rks_otf2_open(ctx, path, &trace, &test_err));
    return trace;
}

rks_events read_location(rks_trace *trace, uint32_t location, bool small)
{
    rks_events all = {0};
    rks_reader *reader;
    assert_ok((small ? rks_reader_open_small : rks_reader_open)(trace, &reader, &test_err));
    assert_ok(rks_reader_start(reader, location, &test_err));
    rks_batch batch;
    do {
        assert_ok(rks_reader_next(reader, &batch, &test_err));
        bool copied = batch.count <= RKS_BATCH_EVENTS;
        size_t attribute = 0;
        for (size_t at = 0; at < batch.count; at++)
            copied = copied && rks_events_copy(&all, &batch, at, &attribute);
        assert_true(copied && attribute == batch.attribute_count);
    } while (batch.count > 0);
    rks_reader_close(reader);
    return all;
}

void assert_same_start(const rks_events *a, const rks_events *b, size_t count)
{
    assert_true(count <= a->count && count <= b->count);
    if (count == 0) return;
    assert_memory_equal(a->kinds, b->kinds, count);
    assert_memory_equal(a->times, b->times, count * sizeof *a->times);
    assert_memory_equal(a->args, b->args, count * sizeof *a->args);
    size_t fields = RKS_MIN(a->fields.count, b->fields.count);
    if (fields > 0)
        assert_memory_equal(a->fields.items, b->fields.items, fields * sizeof(uint64_t));
    const rks_events *longer = a->attributes.count > b->attributes.count ? a : b;
    for (size_t at = 0; at < longer->attributes.count && longer->attributes.items[at].event < count;
         at++) {
        assert_true(at < a->attributes.count && at < b->attributes.count);
        const rks_attribute_value *left = &a->attributes.items[at];
        const rks_attribute_value *right = &b->attributes.items[at];
        assert_true(left->event == right->event && left->attribute == right->attribute &&
                    left->type == right->type && left->value == right->value);
    }
}

uint64_t assert_same_events(rks_trace *a, rks_trace *b)
{
    uint64_t total = 0;
    assert_int_equal(rks_trace_defs(a)->location_count, rks_trace_defs(b)->location_count);
    for (uint32_t location = 0; location < rks_trace_defs(a)->location_count; location++) {
        rks_events left = read_location(a, location, false);
        rks_events right =
            read_location(b, location, location % 2 && rks_trace_state(b, &rks_otf2_decoder));
        assert_int_equal(left.count, right.count);
        assert_same_start(&left, &right, left.count);
        total += left.count;
        rks_events_release(&left);
        rks_events_release(&right);
    }
    return total;
}
