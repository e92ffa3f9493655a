/* Reading all parts of a shuffle in order, with the next part sorted meanwhile. */
#include "base/parallel.h"
#include "base/shuffle_parts.h"
#include <stdatomic.h>

struct turns {
    rks_shuffle *shuffle;
    rks_part_fn *take;
    void *user;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_size_t claimed;
    size_t next;
    bool has_failed;
};

static bool wait_for_turn(struct turns *turns, size_t part)
{
    pthread_mutex_lock(&turns->lock);
    while (turns->next != part && !turns->has_failed)
        pthread_cond_wait(&turns->changed, &turns->lock);
    bool is_turn = !turns->has_failed;
    pthread_mutex_unlock(&turns->lock);
    return is_turn;
}

static void end_turn(struct turns *turns, bool has_failed)
{
    pthread_mutex_lock(&turns->lock);
    turns->next++;
    turns->has_failed = has_failed;
    pthread_cond_broadcast(&turns->changed);
    pthread_mutex_unlock(&turns->lock);
}

/* A task claims its parts itself: one that is cancelled before it starts then holds up nobody. */
static rks_status take_turns(void *job, size_t task, unsigned worker, rks_error *err)
{
    (void)task;
    struct turns *turns = job;
    for (size_t part; (part = turns->claimed++) < rks_shuffle_parts(turns->shuffle);) {
        rks_shuffled *record = rks_shuffle_read(turns->shuffle, worker, part);
        if (!wait_for_turn(turns, part)) break;
        rks_status status = turns->take(turns->user, record, err);
        if (status == RKS_OK) status = rks_shuffle_check(record, err);
        end_turn(turns, status != RKS_OK);
        RKS_TRY(status);
    }
    return RKS_OK;
}

rks_status rks_shuffle_read_in_order(rks_shuffle *shuffle, rks_part_fn *take, void *user,
                                     rks_error *err)
{
    struct turns turns = {shuffle, take, user, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    unsigned threads = rks_shuffle_turn_takers(shuffle);
    return rks_parallel(shuffle->ctx, threads, threads, take_turns, &turns, err);
}
