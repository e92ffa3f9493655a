/* Texts are known by a 64-bit hash of their bytes in the file, so each is decoded only once. */
#include "formats/chrome/collector.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_TEXTS_PER_FILE = 1 << 16, BYTES_PER_ROW = 1024 };

uint64_t rks_chrome_hash(rks_json_value text, uint64_t seed)
{
    return (XXH3_64bits(text.text, text.length) ^ seed >> 29) + seed * 0x9E3779B97F4A7C15U;
}

/* Python names a method with the address of its object, which would make each a region. */
static void drop_address(char *name)
{
    char *address = strstr(name, " at 0x");
    if (!address) return;
    const char *rest = address + strlen(" at 0x");
    rest += strspn(rest, "0123456789abcdefABCDEF");
    memmove(address, rest, strlen(rest) + 1);
}

static rks_status add_name(rks_chrome_collector *c, rks_chrome_class class, rks_json_value value,
                           uint64_t hash, rks_error *err)
{
    char *text = rks_chrome_decode(value);
    if (!text) return rks_fail_memory(err);
    if (class == RKS_CLASS_PYTHON) drop_address(text);
    rks_chrome_known_name known = {.mark = (uint8_t)rks_chrome_mark_of(class, text),
                                   .launches_kernel =
                                       class == RKS_CLASS_RUNTIME && strstr(text, "LaunchKernel")};
    if (known.mark) known.op = rks_chrome_op_of(text, strlen(text));
    rks_status status = rks_chrome_names_add(&c->sink.run->names, class, text, &known.name, err);
    free(text);
    if (status == RKS_OK && !(rks_map_put(&c->known_of_hash, hash, (uint32_t)c->known.count) &&
                              rks_array_push(&c->known, known)))
        return rks_fail_memory(err);
    return status;
}

rks_status rks_chrome_find_name(rks_chrome_collector *c, rks_chrome_class class,
                                rks_json_value text, const rks_chrome_known_name **known,
                                rks_error *err)
{
    uint64_t hash = rks_chrome_hash(text, class);
    size_t at = rks_map_get(&c->known_of_hash, hash);
    if (at == RKS_NONE) {
        at = c->known.count;
        RKS_TRY(add_name(c, class, text, hash, err));
    }
    *known = &c->known.items[at];
    return RKS_OK;
}

rks_status rks_chrome_find_text(rks_chrome_collector *c, rks_json_value text, uint32_t *name,
                                rks_error *err)
{
    *name = RKS_NONE;
    if (text.length <= (text.form == RKS_JSON_COMPOUND ? strlen("[]") : 0)) return RKS_OK;
    uint64_t hash = rks_chrome_hash(text, RKS_CLASS_TEXT);
    size_t at = rks_map_get(&c->known_of_hash, hash);
    if (at == RKS_NONE) {
        if (c->texts++ >= MOST_TEXTS_PER_FILE) return RKS_OK;
        at = c->known.count;
        RKS_TRY(add_name(c, RKS_CLASS_TEXT, text, hash, err));
    }
    *name = c->known.items[at].name;
    return RKS_OK;
}

static rks_status reserve_rows(rks_chrome_collector *c, rks_error *err)
{
    rks_chrome_file *file = c->file;
    return rks_reserve(c->sink.run->ctx, &file->reservation,
                       (file->rows.count + file->labels.count) * BYTES_PER_ROW, file->path,
                       "its threads and streams", err);
}

rks_status rks_chrome_find_row(rks_chrome_collector *c, const rks_chrome_event *event,
                               rks_chrome_track track, uint32_t *row, rks_error *err)
{
    rks_json_value pid = rks_chrome_get(event, RKS_KEY_PID);
    rks_json_value tid = rks_chrome_get(event, RKS_KEY_TID);
    if (track == RKS_TRACK_COUNTERS || track == RKS_TRACK_ASYNC) tid.length = 0;
    uint64_t process_key = rks_chrome_hash(pid, 0);
    uint64_t thread_key = rks_chrome_hash(tid, process_key);
    *row = rks_map_get(&c->row_of_key, thread_key + track);
    if (*row != RKS_NONE) return RKS_OK;

    rks_chrome_file *file = c->file;
    rks_chrome_row added = {.pid = rks_chrome_keep_text(&file->arena, pid),
                            .tid = rks_chrome_keep_text(&file->arena, tid),
                            .process_key = process_key,
                            .thread_key = thread_key,
                            .track = track,
                            .launcher = RKS_NONE,
                            .file = c->sink.file};
    *row = (uint32_t)file->rows.count;
    if (!added.pid || !added.tid || !rks_array_push(&file->rows, added) ||
        !rks_map_put(&c->row_of_key, thread_key + track, *row))
        return rks_fail_memory(err);
    return reserve_rows(c, err);
}

static rks_status take_label(rks_chrome_collector *c, uint64_t key, const rks_chrome_event *event,
                             rks_error *err)
{
    rks_chrome_file *file = c->file;
    size_t at = rks_map_get(&file->label_of_key, key);
    if (at == RKS_NONE) {
        at = file->labels.count;
        if (!rks_array_push(&file->labels, (rks_chrome_label){0}) ||
            !rks_map_put(&file->label_of_key, key, (uint32_t)at))
            return rks_fail_memory(err);
    }
    rks_chrome_label *label = &file->labels.items[at];
    uint64_t index;
    if (rks_json_integer(rks_chrome_get(event, RKS_ARG_SORT_INDEX), &index))
        label->sort_index = (int64_t)index;
    if (!label->name && rks_chrome_get(event, RKS_ARG_NAME).length &&
        !(label->name = rks_chrome_keep_text(&file->arena, event->values[RKS_ARG_NAME])))
        return rks_fail_memory(err);
    return reserve_rows(c, err);
}

rks_status rks_chrome_take_metadata(rks_chrome_collector *c, const rks_chrome_event *event,
                                    rks_error *err)
{
    rks_json_value name = rks_chrome_get(event, RKS_KEY_NAME);
    uint64_t process_key = rks_chrome_hash(rks_chrome_get(event, RKS_KEY_PID), 0);
    if (rks_json_is(name, "process_name") || rks_json_is(name, "process_sort_index"))
        return take_label(c, process_key, event, err);
    if (rks_json_is(name, "thread_name") || rks_json_is(name, "thread_sort_index"))
        return take_label(c, rks_chrome_hash(rks_chrome_get(event, RKS_KEY_TID), process_key),
                          event, err);

    /* DFTracer names its host and files once, and then refers to them by hashes. */
    if (rks_json_is(name, "HH") && !c->file->host &&
        !(c->file->host =
              rks_chrome_keep_text(&c->file->arena, rks_chrome_get(event, RKS_ARG_NAME))))
        return rks_fail_memory(err);
    if (!rks_json_is(name, "FH")) return RKS_OK;
    uint32_t path;
    RKS_TRY(rks_chrome_find_text(c, rks_chrome_get(event, RKS_ARG_NAME), &path, err));
    uint64_t hash = rks_chrome_hash(rks_chrome_get(event, RKS_ARG_VALUE), 0);
    return path == RKS_NONE || rks_map_put(&c->file_of_hash, hash, path) ? RKS_OK
                                                                         : rks_fail_memory(err);
}

void rks_chrome_collector_release(rks_chrome_collector *c)
{
    rks_map_release(&c->known_of_hash);
    rks_map_release(&c->row_of_key);
    rks_map_release(&c->file_of_hash);
    free(c->known.items);
}
