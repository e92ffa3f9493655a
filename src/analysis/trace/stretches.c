/* Each waiter tells its causer how it spent the stretch; the causer then finds its own excess. */
#include "analysis/trace/walker.h"
#include <stdlib.h>

/* A waiter's account starts like an excess record. Its first record has these, and all go on with
 * pairs of a path and its ticks. */
enum { ACCOUNT_LENGTH = RKS_SHUFFLE_KEY, ACCOUNT_KIND, ACCOUNT_NUMBER, ACCOUNT_PAIRS };

struct comparer {
    rks_work *work;
    unsigned worker;
    rks_shuffle *accounts;
    uint64_t *waiter_ticks; /* per path; all 0 between waits */
    RKS_ARRAY(uint32_t) waiter_paths;
    rks_walker walker;
};

/* A list of any length, as records with one key. */
struct long_record {
    rks_shuffle *shuffle;
    unsigned worker;
    uint32_t bucket;
    size_t count;
    uint64_t words[RKS_SHUFFLE_WORDS];
};

static void begin_record(struct long_record *record, const struct comparer *c, rks_shuffle *shuffle,
                         uint32_t causer, uint32_t waiter)
{
    record->shuffle = shuffle;
    record->worker = c->worker;
    record->bucket = causer;
    record->count = RKS_SHUFFLE_KEY;
    record->words[0] = c->walker.now.time;
    record->words[1] = waiter;
    record->words[2] = 0;
}

static void flush_record(struct long_record *record)
{
    if (record->count > RKS_SHUFFLE_KEY)
        rks_shuffle_put(record->shuffle, record->worker, record->bucket, record->words,
                        record->count);
    record->count = RKS_SHUFFLE_KEY;
}

static uint64_t *extend_record(struct long_record *record, size_t words)
{
    if (record->count + words > RKS_SHUFFLE_WORDS) flush_record(record);
    record->count += words;
    return record->words + record->count - words;
}

static void give_account(struct comparer *c, const uint64_t *contact, rks_mark since)
{
    const rks_walker *walker = &c->walker;
    struct long_record account;
    begin_record(&account, c, c->accounts, (uint32_t)contact[RKS_CONTACT_PEER], walker->location);
    account.words[ACCOUNT_LENGTH] = contact[RKS_CONTACT_LENGTH];
    account.words[ACCOUNT_KIND] = contact[RKS_CONTACT_KIND];
    account.words[ACCOUNT_NUMBER] = walker->now.waits - 1;
    account.count = ACCOUNT_PAIRS;
    rks_spent spent;
    for (uint32_t next = walker->history.newest;
         rks_history_since(&walker->history, since.time, &next, &spent);) {
        uint64_t *pair = extend_record(&account, 2);
        pair[0] = c->work->study->twins[spent.path];
        pair[1] = spent.ticks;
    }
    flush_record(&account);
}

static bool read_account(struct comparer *c, rks_shuffled *account)
{
    uint32_t causer = account->bucket;
    uint64_t end = account->words[0];
    uint64_t waiter = account->words[1];
    size_t at = ACCOUNT_PAIRS;
    do {
        if (!rks_array_reserve(&c->waiter_paths, RKS_SHUFFLE_WORDS)) return false;
        for (; at < account->count; at += 2) {
            c->waiter_paths.items[c->waiter_paths.count++] = (uint32_t)account->words[at];
            c->waiter_ticks[account->words[at]] += account->words[at + 1];
        }
        at = RKS_SHUFFLE_KEY;
        rks_shuffle_next(account);
    } while (account->bucket == causer && account->words[0] == end && account->words[1] == waiter);
    return true;
}

static void find_excess(struct comparer *c, rks_mark since, uint64_t *wait)
{
    rks_walker *walker = &c->walker;
    struct long_record excess;
    begin_record(&excess, c, c->work->excesses, walker->location, (uint32_t)wait[RKS_WAIT_WAITER]);
    uint64_t most = 0;
    rks_spent spent;
    for (uint32_t next = walker->history.newest;
         rks_history_since(&walker->history, since.time, &next, &spent);) {
        uint64_t *waiters = &c->waiter_ticks[c->work->study->twins[spent.path]];
        uint64_t common = RKS_MIN(spent.ticks, *waiters);
        *waiters -= common;
        if (spent.ticks == common) continue;
        rks_stay longest = rks_history_longest(&walker->history, &spent);
        uint64_t *entry = extend_record(&excess, RKS_EXCESS_WORDS);
        entry[RKS_EXCESS_PATH] = spent.path;
        entry[RKS_EXCESS_TICKS] = spent.ticks - common;
        entry[RKS_EXCESS_SUSPECT] = walker->now.time - longest.begin;
        entry[RKS_EXCESS_STAY] = longest.length;
        wait[RKS_WAIT_EXCESS] += entry[RKS_EXCESS_TICKS];
        if (entry[RKS_EXCESS_TICKS] <= most) continue;
        most = entry[RKS_EXCESS_TICKS];
        wait[RKS_WAIT_SUSPECT] = entry[RKS_EXCESS_SUSPECT];
    }
    flush_record(&excess);
    while (c->waiter_paths.count)
        c->waiter_ticks[c->waiter_paths.items[--c->waiter_paths.count]] = 0;
}

static rks_status take_account(struct comparer *c, rks_shuffled *account, rks_mark since,
                               rks_error *err)
{
    const rks_walker *walker = &c->walker;
    const rks_study *study = c->work->study;
    RKS_TRY(rks_shuffle_check(account, err));
    uint64_t wait[RKS_WAIT_WORDS] = {
        [RKS_WAIT_AGE] = study->run_end - walker->now.time,
        [RKS_WAIT_WAITER] = account->words[1],
        [RKS_WAIT_CAUSER] = walker->location,
        [RKS_WAIT_LENGTH] = account->words[ACCOUNT_LENGTH],
        [RKS_WAIT_KIND] = account->words[ACCOUNT_KIND],
        [RKS_WAIT_NUMBER] = account->words[ACCOUNT_NUMBER],
        [RKS_WAIT_INHERIT_FIRST] = since.waits,
        [RKS_WAIT_INHERIT_COUNT] = walker->now.waits - since.waits,
        [RKS_WAIT_INHERITED] = walker->now.waited - since.waited,
    };
    if (!read_account(c, account)) return rks_fail_memory(err);
    find_excess(c, since, wait);
    rks_shuffle_put(c->work->waits, c->worker, rks_time_bucket(study, wait[RKS_WAIT_AGE]), wait,
                    RKS_WAIT_WORDS);
    return RKS_OK;
}

/* Gives the accounts if `account` is NULL, and otherwise takes them: they come in the same order as
 * the waits that a location caused. */
static rks_status walk_part(struct comparer *c, size_t part, rks_shuffled *account, rks_error *err)
{
    rks_shuffled *contact = rks_shuffle_read(c->work->contacts, c->worker, part);
    for (uint32_t location = RKS_NONE; contact->bucket != RKS_SHUFFLE_END;
         rks_shuffle_next(contact)) {
        if (contact->bucket != location) rks_walker_start(&c->walker, location = contact->bucket);
        rks_mark since = rks_walker_meet(&c->walker, contact->words);
        uint64_t role = contact->words[RKS_CONTACT_ROLE];
        if (c->walker.history.out_of_memory) return rks_fail_memory(err);
        if (!account && role == RKS_CONTACT_WAITED) give_account(c, contact->words, since);
        if (account && role == RKS_CONTACT_CAUSED) RKS_TRY(take_account(c, account, since, err));
        RKS_TRY(rks_walker_tidy(&c->walker, err));
    }
    RKS_TRY(rks_timeline_check(&c->walker.timeline, err));
    if (account) RKS_TRY(rks_shuffle_check(account, err));
    return rks_shuffle_check(contact, err);
}

static rks_status give_accounts(void *job, size_t part, unsigned worker, rks_error *err)
{
    return walk_part((struct comparer *)job + worker, part, NULL, err);
}

static rks_status take_accounts(void *job, size_t part, unsigned worker, rks_error *err)
{
    struct comparer *c = (struct comparer *)job + worker;
    return walk_part(c, part, rks_shuffle_read(c->accounts, worker, part), err);
}

static rks_status compare_all(rks_work *work, struct comparer *comparers, rks_shuffle *accounts,
                              rks_error *err)
{
    for (unsigned worker = 0; worker < work->workers; worker++) {
        struct comparer *c = &comparers[worker];
        c->work = work;
        c->worker = worker;
        c->accounts = accounts;
        c->waiter_ticks = calloc(work->study->profile.tree.paths.count, sizeof *c->waiter_ticks);
        if (!c->waiter_ticks) return rks_fail_memory(err);
        RKS_TRY(rks_walker_open(&c->walker, work, err));
    }
    RKS_TRY(rks_shuffle_seal(work->contacts, err));
    RKS_TRY(rks_for_parts(work, accounts, give_accounts, comparers, err));
    RKS_TRY(rks_shuffle_seal(accounts, err));
    RKS_TRY(rks_open_by_location(work, 6, &work->excesses, err));
    RKS_TRY(rks_shuffle_open_gathered(work->ctx, RKS_TIME_BUCKETS, work->memory / 6, &work->waits,
                                      err));
    return rks_for_parts(work, accounts, take_accounts, comparers, err);
}

rks_status rks_compare_stretches(rks_work *work, rks_error *err)
{
    struct comparer *comparers = calloc(work->workers, sizeof *comparers);
    if (!comparers) return rks_fail_memory(err);
    rks_shuffle *accounts = NULL;
    rks_status st = rks_open_by_location(work, 6, &accounts, err);
    if (st == RKS_OK) st = compare_all(work, comparers, accounts, err);
    rks_shuffle_close(accounts);
    for (struct comparer *c = comparers; c < comparers + work->workers; c++) {
        rks_walker_release(&c->walker);
        free(c->waiter_ticks);
        free(c->waiter_paths.items);
    }
    free(comparers);
    if (work->depth != RKS_STUDY_OVERLAY) rks_drop_shuffle(&work->contacts);
    return st;
}
