#include "analysis/trace/sums.h"
#include "analysis/trace/records.h"

static void evict(rks_sums *sums, struct rks_sum_slot *slot)
{
    if (slot->key) RKS_PUT(sums->shuffle, sums->worker, slot->location, &slot->sum);
    slot->key = 0;
}

/* A sum that loses its slot moves to a second one. Otherwise two that share a slot and are used in
 * turn would send a record through the shuffle for each event. */
rks_sum *rks_sums_miss(rks_sums *sums, size_t first, uint32_t location, uint64_t key)
{
    struct rks_sum_slot *slot = &sums->slots[first];
    struct rks_sum_slot *second = &sums->slots[first ^ RKS_SUM_SLOTS / 2];
    if (second->key == key && second->location == location) return &second->sum;
    if (slot->key && slot->location == location) {
        evict(sums, second);
        *second = *slot;
    } else {
        evict(sums, slot);
    }
    *slot = (struct rks_sum_slot){
        key,
        location,
        {.measure = key >> 40, .subject = (uint32_t)key, .detail = (uint8_t)(key >> 32)}};
    return &slot->sum;
}

void rks_sums_flush(rks_sums *sums)
{
    for (size_t slot = 0; slot < RKS_SUM_SLOTS; slot++)
        evict(sums, &sums->slots[slot]);
}

static rks_sum read_whole_sum(rks_shuffled *record)
{
    const rks_sum *next = RKS_RECORD(rks_sum, record);
    uint32_t location = record->bucket;
    rks_sum sum = *next;
    for (rks_shuffle_next(record); record->bucket == location && next->measure == sum.measure &&
                                   next->subject == sum.subject && next->detail == sum.detail;
         rks_shuffle_next(record)) {
        sum.amount += next->amount;
        sum.direct += next->direct;
        sum.idle += next->idle;
    }
    return sum;
}

rks_status rks_sums_read(rks_shuffle *shuffle, rks_sum_fn *take, void *user, rks_error *err)
{
    for (size_t part = 0; part < rks_shuffle_parts(shuffle); part++) {
        rks_shuffled *record = rks_shuffle_read(shuffle, 0, part);
        while (record->bucket != RKS_SHUFFLE_END) {
            uint32_t location = record->bucket;
            rks_sum sum = read_whole_sum(record);
            RKS_TRY(take(user, location, &sum, err));
        }
        RKS_TRY(rks_shuffle_check(record, err));
    }
    return RKS_OK;
}
