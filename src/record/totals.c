#include "record/totals.h"
#include <stdbool.h>
#include <stddef.h>

static bool is_same(const rks_raw_event *a, const rks_raw_event *b)
{
    return a->path == b->path && a->object == b->object && a->peer == b->peer && a->tag == b->tag &&
           a->request == b->request && a->function == b->function && a->kind == b->kind &&
           a->flags == b->flags;
}

/* NULL if the key is new and the table holds `most` already. */
static rks_raw_event *place_for(rks_totals *totals, const rks_raw_event *key, uint32_t most)
{
    uint64_t hash = ((uint64_t)key->path << 32 | (uint32_t)key->function << 8 | key->kind) +
                    ((uint64_t)key->object << 40 ^ (uint64_t)key->request << 24) * 31 +
                    (uint32_t)key->peer * UINT64_C(0x10001000193) +
                    (uint32_t)key->tag * UINT64_C(0xC2B2AE3D27D4EB4F);
    for (hash = hash * 0x9E3779B97F4A7C15U >> 32;; hash++) {
        rks_raw_event *place = &totals->places[hash & (totals->capacity - 1)];
        if (place->flags && is_same(place, key)) return place;
        if (place->flags) continue;
        if (totals->count >= most) return NULL;
        totals->count++;
        *place = *key;
        return place;
    }
}

static bool has_peer_and_tag(rks_raw_kind kind)
{
    return (kind >= RKS_RAW_SEND && kind <= RKS_RAW_IRECV) || kind == RKS_RAW_ISEND_DONE ||
           kind == RKS_RAW_IRECV_DONE;
}

void rks_totals_add(rks_totals *totals, const rks_raw_event *event, uint32_t owner)
{
    rks_raw_kind kind = event->kind;
    if (kind == RKS_RAW_GAP) return;
    rks_raw_event key = {.path = event->path,
                         .object = rks_raw_is_of_team(event) ? 0 : event->object,
                         .peer = event->peer,
                         .tag = has_peer_and_tag(kind) ? event->tag : RKS_RAW_ANY,
                         .request = owner,
                         .function = event->function,
                         .kind = event->kind,
                         .flags = event->flags | RKS_RAW_TOTAL | RKS_RAW_DETAIL};
    uint32_t eighth = totals->capacity / 8;
    rks_raw_event *sum = place_for(totals, &key, 3 * eighth);
    key.tag = RKS_RAW_ANY;
    if (!sum) sum = place_for(totals, &key, 5 * eighth);
    key.peer = RKS_RAW_ANY;
    key.object = 0;
    if (!sum) sum = place_for(totals, &key, 7 * eighth);
    key.path = 0;
    if (!sum) sum = place_for(totals, &key, totals->capacity - 1);
    if (!sum) return;

    if (event->flags & RKS_RAW_TOTAL) {
        sum->total_count += event->total_count;
        sum->total_ns += event->total_ns;
        sum->bytes += event->bytes;
    } else if (kind == RKS_RAW_POLLS || kind == RKS_RAW_SAMPLE) {
        sum->total_count += kind == RKS_RAW_POLLS ? event->count : 1;
        sum->total_ns += event->ns;
    } else {
        sum->total_count++;
        sum->total_ns += event->end - event->start;
        sum->bytes += event->bytes;
    }
}
