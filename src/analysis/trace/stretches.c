/* Explains each wait by what its two locations did in the stretch since they last met.
 *
 * The waiter sends its causer an account of its time in each call path. If the causer was busy for
 * longer than the waiter, that much of the wait is due to its work, and is shared among the paths
 * in which it spent more time. The rest is due to its own waits, which pass it further back.
 *
 *     causer   [ pack 1 ][ solve 6        ][ waits 2 ]     of the wait of 5, 3 are due to `solve`
 *     waiter   [ pack 1 ][ solve 3 ][ waits 5        ]     and 2 to the causer's own wait
 *
 * A waiter that was slower in work that both do has only used up time which the causer spent
 * waiting. That does not excuse work which the causer does alone, such as its output:
 *
 *     causer   [ solve 3 ][ waits 4     ][ write 5        ]     all 5 of `write` count,
 *     waiter   [ solve 6            ][ waits 6            ]     though it was busier by only 2
 *
 * At a lock, and for an idle thread, there is nothing to compare: all that the causer did counts.
 * The first of the two walks also fills the ledger. */
#include "analysis/trace/walker.h"
#include <stdlib.h>

/* The first record of an account. Like the further ones, it goes on with items. */
typedef struct account_head {
    rks_wait_key key;
    uint64_t number; /* of the wait, among the waiter's */
    uint64_t busy;
} account_head;

typedef struct account_item {
    uint64_t path;
    uint64_t ticks;
} account_item;

/* A waiter has done none of some work if the causer did this many times as much. */
enum { NEXT_TO_NONE = 100 };
/* Two do the same work if the one takes less than about this many times as long. */
enum { SAME_WORK = 8 };
/* A stretch longer than the work divided by this says little about when something happened. */
enum { SHORT_STRETCHES = 4 };
/* All that is dropped as jitter is less than the excess divided by this. */
enum { JITTER = 4 };
/* What a comparer holds of a path: its history, and its place in an account and among surpluses. */
enum { BYTES_PER_PATH = 192 };

struct comparer {
    rks_work *work;
    unsigned worker;
    rks_shuffle *accounts;
    uint64_t *waiter_ticks; /* per path; all 0 between waits */
    RKS_ARRAY(uint32_t) waiter_paths;
    RKS_ARRAY(struct surplus {
        rks_spent spent;
        uint64_t waiters; /* the waiter's ticks in the same path */
    })
    surpluses;
    uint64_t unexcused; /* of the surpluses, as above */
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
                         uint32_t causer, uint64_t waiter)
{
    record->shuffle = shuffle;
    record->worker = c->worker;
    record->bucket = causer;
    record->count = RKS_WORDS_OF(rks_wait_key);
    *(rks_wait_key *)record->words = (rks_wait_key){c->walker.now.time, waiter};
}

static void flush_record(struct long_record *record)
{
    if (record->count > RKS_WORDS_OF(rks_wait_key))
        rks_shuffle_put(record->shuffle, record->worker, record->bucket, record->words,
                        record->count);
    record->count = RKS_WORDS_OF(rks_wait_key);
}

static void *extend_record(struct long_record *record, size_t words)
{
    if (record->count + words > RKS_SHUFFLE_WORDS) flush_record(record);
    record->count += words;
    return record->words + record->count - words;
}

static void give_account(struct comparer *c, const rks_contact *wait, rks_mark since)
{
    const rks_walker *walker = &c->walker;
    struct long_record account;
    begin_record(&account, c, c->accounts, (uint32_t)wait->peer - 1, walker->location);
    account_head *head = (account_head *)account.words;
    head->number = walker->now.waits - 1;
    head->busy = walker->now.busy - since.busy;
    account.count = RKS_WORDS_OF(account_head);
    rks_spent spent;
    for (uint32_t next = walker->history.newest;
         rks_history_since(&walker->history, since.time, &next, &spent);)
        *(account_item *)extend_record(&account, RKS_WORDS_OF(account_item)) =
            (account_item){c->work->study->twins[spent.path], spent.ticks};
    flush_record(&account);
}

static bool read_items(struct comparer *c, rks_shuffled *account)
{
    const rks_wait_key *next = RKS_RECORD(rks_wait_key, account);
    const rks_wait_key key = *next;
    uint32_t causer = account->bucket;
    size_t at = RKS_WORDS_OF(account_head);
    do {
        if (!rks_array_reserve(&c->waiter_paths, RKS_SHUFFLE_WORDS)) return false;
        for (; at < account->count; at += RKS_WORDS_OF(account_item)) {
            const account_item *item = (const account_item *)(account->words + at);
            c->waiter_paths.items[c->waiter_paths.count++] = (uint32_t)item->path;
            c->waiter_ticks[item->path] += item->ticks;
        }
        at = RKS_WORDS_OF(rks_wait_key);
        rks_shuffle_next(account);
    } while (account->bucket == causer && next->end == key.end && next->waiter == key.waiter);
    return true;
}

/* Brief calls differ by a little in each stretch. Beside a real surplus that explains nothing. */
static void drop_jitter(struct comparer *c, rks_traced_wait *wait)
{
    uint64_t least =
        RKS_MIN(c->work->brief, wait->excess / (JITTER * RKS_MAX(c->surpluses.count, (size_t)1)));
    size_t kept = 0;
    for (size_t i = 0; i < c->surpluses.count; i++) {
        const struct surplus *surplus = &c->surpluses.items[i];
        uint64_t ticks = surplus->spent.ticks - surplus->waiters;
        if (ticks < least)
            wait->excess -= ticks;
        else
            c->surpluses.items[kept++] = *surplus;
    }
    c->surpluses.count = kept;
}

static bool find_surpluses(struct comparer *c, rks_mark since, rks_traced_wait *wait)
{
    const rks_history *history = &c->walker.history;
    rks_spent spent;
    uint64_t alone = 0;
    uint64_t waiter_slower = 0;
    c->surpluses.count = 0;
    for (uint32_t next = history->newest; rks_history_since(history, since.time, &next, &spent);) {
        uint64_t *waiters = &c->waiter_ticks[c->work->study->twins[spent.path]];
        uint64_t common = RKS_MIN(spent.ticks, *waiters);
        *waiters -= common;
        if (!common) alone += spent.ticks;
        if (common >= *waiters / SAME_WORK) waiter_slower += *waiters;
        if (spent.ticks == common) continue;
        wait->excess += spent.ticks - common;
        if (!rks_array_push(&c->surpluses, (struct surplus){spent, common})) return false;
    }
    while (c->waiter_paths.count)
        c->waiter_ticks[c->waiter_paths.items[--c->waiter_paths.count]] = 0;
    c->unexcused = RKS_MIN(alone, waiter_slower);
    drop_jitter(c, wait);
    return true;
}

static rks_blame blame_for(const rks_traced_wait *wait, const struct surplus *surplus,
                           uint64_t busier_by)
{
    const rks_wait_state *state = &rks_wait_states[wait->kind];
    if (state->blame != RKS_BLAME_RANK || state->one_sided ||
        surplus->waiters > surplus->spent.ticks / NEXT_TO_NONE)
        return state->blame;
    bool did_other_work = busier_by < wait->excess - wait->excess / 8;
    bool served_others = state->point_to_point && surplus->spent.stays > 1;
    return did_other_work && !served_others ? RKS_BLAME_INSTEAD : RKS_BLAME_TURN;
}

/* The excess is laid to the path's longest stay if that stands out from the others by enough, or if
 * the whole stretch is one moment of the run. */
static bool has_suspect(const struct comparer *c, const struct surplus *surplus, rks_stay longest,
                        rks_mark since)
{
    const rks_spent *spent = &surplus->spent;
    const rks_study *study = c->work->study;
    uint64_t usual = spent->stays > 1 ? (spent->ticks - longest.length) / (spent->stays - 1) : 0;
    return longest.length - RKS_MIN(usual, longest.length) >=
               (spent->ticks - surplus->waiters) / 2 ||
           c->walker.now.time - since.time < (study->run_end - study->run_begin) / SHORT_STRETCHES;
}

/* Returns a moment in the stay with most excess. */
static uint64_t put_excesses(struct comparer *c, rks_mark since, uint64_t busier_by,
                             rks_traced_wait *wait)
{
    rks_walker *walker = &c->walker;
    struct long_record list;
    begin_record(&list, c, c->work->excesses, walker->location, wait->waiter);
    uint64_t most = 0;
    uint64_t moment = 0;
    for (size_t i = 0; i < c->surpluses.count; i++) {
        const struct surplus *surplus = &c->surpluses.items[i];
        rks_stay longest = rks_history_longest(&walker->history, &surplus->spent);
        rks_excess *excess = extend_record(&list, RKS_WORDS_OF(rks_excess));
        *excess = (rks_excess){blame_for(wait, surplus, busier_by), surplus->spent.path,
                               surplus->spent.ticks - surplus->waiters};
        if (!rks_wait_states[wait->kind].one_sided && has_suspect(c, surplus, longest, since)) {
            excess->suspect = walker->now.time - longest.begin;
            excess->stay = longest.length;
        }
        if (excess->ticks <= most) continue;
        most = excess->ticks;
        moment = longest.begin + longest.length / 2;
        wait->suspect = excess->suspect;
    }
    flush_record(&list);
    return moment;
}

/* A moment in the longest of the causer's latest waits in the stretch. */
static uint64_t moment_of_waiting(const rks_walker *walker, uint64_t count)
{
    rks_stay longest = {0};
    for (uint64_t age = 1; age <= RKS_MIN(count, RKS_REMEMBERED_WAITS); age++) {
        rks_stay wait = walker->recent_waits[(walker->now.waits - age) % RKS_REMEMBERED_WAITS];
        if (wait.length > longest.length) longest = wait;
    }
    return longest.begin + longest.length / 2;
}

static void link_wait(struct comparer *c, uint32_t waiter, const rks_contact *wait, uint32_t causer,
                      uint64_t cause_time)
{
    if (!c->work->links || wait->flags & RKS_UNTOLD ||
        rks_wait_states[wait->kind].account != RKS_WAITING)
        return;
    const rks_link link = {c->walker.now.time, wait->length, wait->kind, (uint32_t)(causer + 1),
                           cause_time};
    RKS_PUT(c->work->links, c->worker, waiter, &link);
}

static void split_wait(rks_traced_wait *wait, uint64_t busier_by)
{
    wait->by_waits = RKS_MIN(wait->inherited, wait->length - RKS_MIN(busier_by, wait->length));
    wait->by_work = RKS_MIN(wait->excess, wait->length - wait->by_waits);
    /* A lock need not be fair. Its last holder then stands for those that came before. */
    if (rks_wait_states[wait->kind].blame == RKS_BLAME_LOCK && wait->excess)
        wait->by_work = wait->length - wait->by_waits;
}

static rks_status take_account(struct comparer *c, rks_shuffled *account,
                               const rks_contact *contact, rks_mark since, rks_error *err)
{
    const rks_walker *walker = &c->walker;
    const rks_study *study = c->work->study;
    RKS_TRY(rks_shuffle_check(account, err));
    const account_head head = *RKS_RECORD(account_head, account);
    rks_traced_wait wait = {.age = study->run_end - walker->now.time,
                            .waiter = head.key.waiter,
                            .causer = walker->location,
                            .length = contact->length,
                            .kind = contact->kind,
                            .number = head.number,
                            .inherit_first = since.waits,
                            .inherit_count = walker->now.waits - since.waits,
                            .inherited = walker->now.waited - since.waited};
    if (!read_items(c, account) || !find_surpluses(c, since, &wait)) return rks_fail_memory(err);

    uint64_t busy = walker->now.busy - since.busy + c->unexcused;
    uint64_t busier_by = busy - RKS_MIN(busy, head.busy);
    split_wait(&wait, busier_by);
    uint64_t moment = wait.by_work ? put_excesses(c, since, busier_by, &wait) : walker->now.time;
    if (c->work->links && wait.by_waits > wait.by_work)
        moment = moment_of_waiting(walker, wait.inherit_count);
    link_wait(c, (uint32_t)wait.waiter, contact, walker->location, moment);
    RKS_PUT(c->work->waits, c->worker, rks_time_bucket(study, wait.age), &wait);
    return RKS_OK;
}

static void end_wait_by(struct comparer *c, uint64_t time, bool gives)
{
    if (!rks_walker_wait_ends_by(&c->walker, time)) return;
    rks_contact wait;
    rks_mark since = rks_walker_end_wait(&c->walker, &wait);
    if (!gives || c->walker.history.out_of_memory) return;
    if (wait.peer)
        give_account(c, &wait, since);
    else
        link_wait(c, c->walker.location, &wait, RKS_NONE, 0);
}

/* Gives the accounts if `accounts` is NULL, and otherwise takes them: they come in the same order
 * as the waits that a location caused. */
static rks_status walk_location(struct comparer *c, rks_shuffled *contacts, rks_shuffled *accounts,
                                rks_error *err)
{
    rks_walker *walker = &c->walker;
    const rks_contact *contact = RKS_RECORD(rks_contact, contacts);
    for (; contacts->bucket == walker->location; rks_shuffle_next(contacts)) {
        end_wait_by(c, contact->time, !accounts);
        rks_mark since = rks_walker_meet(walker, contact);
        if (walker->history.out_of_memory) return rks_fail_memory(err);
        if (accounts && contact->role == RKS_CONTACT_CAUSED)
            RKS_TRY(take_account(c, accounts, contact, since, err));
        RKS_TRY(rks_walker_tidy(walker, err));
    }
    end_wait_by(c, UINT64_MAX, !accounts);
    if (!accounts) rks_walker_finish(walker);
    return walker->history.out_of_memory ? rks_fail_memory(err) : RKS_OK;
}

static rks_status walk_part(struct comparer *c, size_t part, rks_shuffled *accounts, rks_error *err)
{
    rks_shuffled *contacts = rks_shuffle_read(c->work->contacts, c->worker, part);
    c->walker.ledger = accounts ? NULL : &c->work->tallies[c->worker].sums;
    for (uint32_t location = rks_shuffle_part_start(c->accounts, part);
         location < rks_shuffle_part_start(c->accounts, part + 1); location++) {
        rks_walker_start(&c->walker, location);
        RKS_TRY(walk_location(c, contacts, accounts, err));
    }
    RKS_TRY(rks_timeline_check(&c->walker.timeline, err));
    if (accounts) RKS_TRY(rks_shuffle_check(accounts, err));
    return rks_shuffle_check(contacts, err);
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

static rks_status compare_all(rks_work *work, struct comparer *comparers, unsigned count,
                              rks_shuffle *accounts, rks_error *err)
{
    for (unsigned worker = 0; worker < count; worker++) {
        struct comparer *c = &comparers[worker];
        c->work = work;
        c->worker = worker;
        c->accounts = accounts;
        c->waiter_ticks = calloc(work->study->profile.tree.paths.count, sizeof *c->waiter_ticks);
        if (!c->waiter_ticks) return rks_fail_memory(err);
        RKS_TRY(rks_walker_open(&c->walker, work, err));
    }
    if (work->depth == RKS_STUDY_OVERLAY)
        RKS_TRY(rks_open_by_location(work, 16, &work->links, err));
    RKS_TRY(rks_shuffle_seal(work->contacts, err));
    RKS_TRY(
        rks_parallel(work->ctx, count, rks_shuffle_parts(accounts), give_accounts, comparers, err));
    RKS_TRY(rks_shuffle_seal(accounts, err));
    RKS_TRY(rks_open_by_location(work, 6, &work->excesses, err));
    RKS_TRY(rks_shuffle_open_gathered(work->ctx, RKS_TIME_BUCKETS, work->memory / 6, &work->waits,
                                      err));
    return rks_parallel(work->ctx, count, rks_shuffle_parts(accounts), take_accounts, comparers,
                        err);
}

rks_status rks_compare_stretches(rks_work *work, rks_error *err)
{
    struct comparer *comparers = calloc(work->workers, sizeof *comparers);
    if (!comparers) return rks_fail_memory(err);
    rks_shuffle *accounts = NULL;
    uint64_t each = work->study->profile.tree.paths.count * BYTES_PER_PATH;
    unsigned count = RKS_MIN(work->workers, rks_workers_within(work->ctx, RKS_USE_WORKERS, each));
    rks_reservation memory = {0};
    rks_status st = rks_reserve(work->ctx, &memory, count * each, work->study->name,
                                "the histories of its call paths", err);
    if (st == RKS_OK) st = rks_open_by_location(work, 6, &accounts, err);
    if (st == RKS_OK) st = compare_all(work, comparers, count, accounts, err);
    rks_shuffle_close(accounts);
    for (struct comparer *c = comparers; c < comparers + work->workers; c++) {
        rks_walker_release(&c->walker);
        free(c->waiter_ticks);
        free(c->waiter_paths.items);
        free(c->surpluses.items);
    }
    free(comparers);
    rks_reservation_release(&memory);
    rks_drop_shuffle(&work->contacts);
    return st;
}
