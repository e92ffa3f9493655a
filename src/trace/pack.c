/* Definitions as bytes. All numbers are LEB128 of the value plus one, so "undefined" is one byte.
 *
 *     version, property count, {key, value}..., record count, {kind, id, text or fields}...
 *
 * A text is its length and bytes. References are stored as ids. */
#include "base/varint.h"
#include "trace/define.h"
#include <stdlib.h>

enum { PACK_VERSION = 1 };

typedef struct packer {
    RKS_ARRAY(uint8_t) bytes;
    bool failed;
} packer;

static void put_number(packer *out, uint64_t value)
{
    out->failed = out->failed || !rks_array_reserve(&out->bytes, RKS_VARINT_MAX);
    if (out->failed) return;
    uint8_t *end = rks_varint_put(out->bytes.items + out->bytes.count, value + 1);
    out->bytes.count = (size_t)(end - out->bytes.items);
}

static void put_text(packer *out, const char *text)
{
    size_t length = strlen(text);
    put_number(out, length);
    out->failed = out->failed || !rks_array_reserve(&out->bytes, length);
    if (out->failed) return;
    memcpy(out->bytes.items + out->bytes.count, text, length);
    out->bytes.count += length;
}

static void put_fields(packer *out, const rks_defs *defs, const rks_def *record)
{
    const rks_layout *layout = &rks_def_layouts[record->kind];
    size_t size = rks_layout_size(layout, record->fields);
    for (size_t at = 0; at < size; at++) {
        rks_type type = rks_layout_type(layout, record->fields, at);
        uint64_t value = record->fields[at];
        if (rks_type_is_reference(type))
            value = value == RKS_NONE ? UINT64_MAX : rks_defs_record(defs, type, value)->id;
        put_number(out, value);
    }
}

static void put_record(packer *out, const rks_defs *defs, const rks_def *record)
{
    put_number(out, record->kind);
    put_number(out, record->id);
    if (record->kind == RKS_DEF_STRING)
        put_text(out, record->text);
    else
        put_fields(out, defs, record);
}

static rks_status hand_out(packer *out, size_t page_size, bool is_end, rks_page_fn *take,
                           void *user, rks_error *err)
{
    if (out->failed) return rks_fail_memory(err);
    size_t done = 0;
    while (out->bytes.count - done >= (is_end ? 1 : page_size)) {
        size_t size = RKS_MIN(out->bytes.count - done, page_size);
        RKS_TRY(take(user, out->bytes.items + done, size, err));
        done += size;
    }
    out->bytes.count -= done;
    if (done) memmove(out->bytes.items, out->bytes.items + done, out->bytes.count);
    return RKS_OK;
}

rks_status rks_defs_pack_pages(const rks_defs *defs, size_t page_size, rks_page_fn *take,
                               void *user, rks_error *err)
{
    packer out = {0};
    put_number(&out, PACK_VERSION);
    put_number(&out, defs->properties.count);
    for (size_t at = 0; at < defs->properties.count; at++) {
        put_text(&out, defs->properties.items[at].key);
        put_text(&out, defs->properties.items[at].value);
    }
    put_number(&out, defs->records.count);
    rks_status st = RKS_OK;
    for (size_t at = 0; st == RKS_OK && at < defs->records.count; at++) {
        put_record(&out, defs, &defs->records.items[at]);
        st = hand_out(&out, page_size, false, take, user, err);
    }
    if (st == RKS_OK) st = hand_out(&out, page_size, true, take, user, err);
    free(out.bytes.items);
    return st;
}

static rks_status keep_whole(void *user, const uint8_t *bytes, size_t size, rks_error *err)
{
    packer *copy = user;
    if (!rks_array_reserve(&copy->bytes, size)) return rks_fail_memory(err);
    memcpy(copy->bytes.items, bytes, size);
    copy->bytes.count = size;
    return RKS_OK;
}

rks_status rks_defs_pack(const rks_defs *defs, uint8_t **bytes, size_t *size, rks_error *err)
{
    packer copy = {0};
    rks_status st = rks_defs_pack_pages(defs, SIZE_MAX, keep_whole, &copy, err);
    *bytes = copy.bytes.items;
    *size = copy.bytes.count;
    return st;
}

static uint64_t take_number(rks_cursor *in)
{
    return rks_cursor_varint(in) - 1;
}

static const char *take_text(rks_cursor *in, size_t *length)
{
    *length = take_number(in);
    const uint8_t *text = rks_cursor_take(in, *length);
    if (!text) *length = 0;
    return text ? (const char *)text : "";
}

static void take_property(rks_cursor *in, rks_defs *defs)
{
    const char *texts[2];
    for (size_t at = 0; at < 2; at++) {
        size_t length;
        const char *text = take_text(in, &length);
        texts[at] = rks_arena_text(&defs->arena, text, length);
    }
    if (!texts[0] || !texts[1] ||
        !rks_array_push(&defs->properties, (rks_property){texts[0], texts[1]}))
        defs->out_of_memory = true;
}

static void take_records(rks_cursor *in, rks_defs *defs)
{
    RKS_ARRAY(uint64_t) fields = {0};
    for (uint64_t left = take_number(in); left > 0 && !in->overrun && !defs->out_of_memory;
         left--) {
        uint64_t kind = take_number(in);
        uint64_t id = take_number(in);
        if (kind >= RKS_DEF_LIMIT || !rks_def_layouts[kind].name) {
            in->overrun = true;
            break;
        }
        if (kind == RKS_DEF_STRING) {
            size_t length;
            const char *text = take_text(in, &length);
            rks_defs_add_string(defs, id, text, length);
            continue;
        }
        const rks_layout *layout = &rks_def_layouts[kind];
        size_t size = layout->fixed;
        for (fields.count = 0; fields.count < size && !in->overrun && !defs->out_of_memory;) {
            uint64_t value = take_number(in);
            size_t slot = RKS_MIN(fields.count, layout->fixed - 1U);
            if (!rks_array_push(&fields, value)) {
                defs->out_of_memory = true;
            } else if (fields.count == layout->fixed && layout->fixed < layout->count) {
                if (value >> (8 * rks_types[layout->types[slot]].size)) in->overrun = true;
                size = rks_layout_size(layout, fields.items);
            }
        }
        if (!in->overrun && !defs->out_of_memory)
            rks_defs_add(defs, (rks_def_kind)kind, id, fields.items);
    }
    free(fields.items);
}

rks_status rks_defs_unpack(const uint8_t *bytes, size_t size, rks_defs **out, rks_error *err)
{
    *out = NULL;
    rks_cursor in = rks_cursor_over(bytes, size);
    if (take_number(&in) != PACK_VERSION)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "the stored definitions are damaged, or from a newer rankscope");
    rks_defs *defs;
    RKS_TRY(rks_defs_open(&defs, err));
    for (uint64_t left = take_number(&in); left > 0 && !in.overrun; left--)
        take_property(&in, defs);
    take_records(&in, defs);
    rks_status status = in.overrun
                            ? rks_fail(err, RKS_ERR_FORMAT, "the stored definitions are damaged")
                            : rks_defs_finish(defs, err);
    if (status == RKS_OK)
        *out = defs;
    else
        rks_defs_close(defs);
    return status;
}
