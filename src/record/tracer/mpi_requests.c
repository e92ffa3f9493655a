/* Requests, from their start to the call that completes them.
 *
 * Handles are not unique: both families give one handle to all sends that were done at once. So the
 * table keeps a queue for each handle, and requests that we do not describe take a place too. */
#include "record/tracer/mpi.h"
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { BUCKETS = 1 << 12, FIRST_ENTRIES = 1 << 10, MOST_ENTRIES = 1 << 22, FEW = 16 };

typedef struct entry {
    rks_word handle;
    uint32_t next;
    bool persistent;
    bool active;
    rks_mpi_object *collective_on; /* for a persistent collective */
    rks_raw_event event;
} entry;

typedef struct table {
    bool locked;
    uint32_t used;
    uint32_t free;
    uint32_t last_number;
    struct bucket {
        uint32_t first;
        uint32_t last;
    } buckets[BUCKETS];
    uint32_t capacity;
    entry *entries; /* from 1 */
} table;

/* The handles of a call as they were before it, and where the statuses go. */
typedef struct batch {
    size_t count;
    rks_word *handles;
    char *statuses;
    rks_word few_handles[FEW];
    rks_word few_statuses[FEW * RKS_MPI_STATUS_WORDS];
} batch;

static table requests;

bool rks_mpi_requests_start(void)
{
    requests.capacity = FIRST_ENTRIES;
    requests.entries = rks_map_memory(FIRST_ENTRIES * sizeof(entry));
    return requests.entries != NULL;
}

static bool grow(void)
{
    size_t size = requests.capacity * sizeof(entry);
    int saved = errno;
    long moved = requests.capacity < MOST_ENTRIES
                     ? rks_syscall(SYS_mremap, requests.entries, size, 2 * size, MREMAP_MAYMOVE)
                     : -1;
    errno = saved;
    if (moved == -1) return false;
    requests.entries = rks_pointer(moved);
    requests.capacity *= 2;
    return true;
}

static struct bucket *bucket_of(rks_word handle)
{
    return &requests.buckets[(handle * 0x9E3779B97F4A7C15U >> 32) % BUCKETS];
}

/* The oldest with this handle, or NULL. `*before` gets the entry that links to it. */
static entry *find(rks_word handle, uint32_t *before)
{
    *before = 0;
    for (uint32_t at = bucket_of(handle)->first; at; at = requests.entries[at].next) {
        if (requests.entries[at].handle == handle) return &requests.entries[at];
        *before = at;
    }
    return NULL;
}

static void drop(entry *gone, uint32_t before)
{
    struct bucket *bucket = bucket_of(gone->handle);
    *(before ? &requests.entries[before].next : &bucket->first) = gone->next;
    if (!gone->next) bucket->last = before;
    gone->next = requests.free;
    requests.free = (uint32_t)(gone - requests.entries);
}

static entry *append(rks_word place, const rks_raw_event *event)
{
    uint32_t at = requests.free;
    if (at) requests.free = requests.entries[at].next;
    if (!at && (requests.used + 1 < requests.capacity || grow())) at = ++requests.used;
    if (!at) {
        rks_live_note(RKS_RAW_TABLES_FULL);
        return &requests.entries[0];
    }
    entry *added = &requests.entries[at];
    *added = (entry){rks_mpi_handle_at(place, 0), .active = true, .event = *event};
    struct bucket *bucket = bucket_of(added->handle);
    *(bucket->last ? &requests.entries[bucket->last].next : &bucket->first) = at;
    bucket->last = at;
    return added;
}

static bool is_described(const rks_raw_event *event)
{
    return event->kind == RKS_RAW_ISEND || event->kind == RKS_RAW_IRECV ||
           event->kind == RKS_RAW_ICOLLECTIVE;
}

static uint32_t next_number(void)
{
    return ++requests.last_number ? requests.last_number : ++requests.last_number;
}

void rks_mpi_track(rks_word request_place, rks_raw_event *event)
{
    rks_mpi_lock(&requests.locked);
    if (is_described(event)) event->request = next_number();
    append(request_place, event);
    rks_mpi_unlock(&requests.locked);
}

void rks_mpi_track_persistent(rks_word request_place, const rks_raw_event *event,
                              rks_mpi_object *object)
{
    rks_mpi_lock(&requests.locked);
    entry *added = append(request_place, event);
    added->persistent = true;
    added->active = false;
    added->collective_on = object;
    rks_mpi_unlock(&requests.locked);
}

void rks_mpi_keep_message(rks_word message_place, const rks_raw_event *event)
{
    rks_mpi_lock(&requests.locked);
    append(message_place, event);
    rks_mpi_unlock(&requests.locked);
}

bool rks_mpi_take_message(rks_word message_place, rks_raw_event *event)
{
    uint32_t before;
    rks_mpi_lock(&requests.locked);
    entry *found = message_place ? find(rks_mpi_handle_at(message_place, 0), &before) : NULL;
    if (found) {
        event->object = found->event.object;
        event->peer = found->event.peer;
        event->tag = found->event.tag;
        event->bytes = found->event.bytes;
        drop(found, before);
    }
    rks_mpi_unlock(&requests.locked);
    return found != NULL;
}

static rks_raw_event *add_detail(rks_traced *thread, const entry *of, bool done, uint8_t flags)
{
    static const uint8_t endings[] = {[RKS_RAW_ISEND] = RKS_RAW_ISEND_DONE,
                                      [RKS_RAW_IRECV] = RKS_RAW_IRECV_DONE,
                                      [RKS_RAW_ICOLLECTIVE] = RKS_RAW_ICOLLECTIVE_DONE};
    const rks_raw_event *began = &of->event;
    rks_raw_event *detail = rks_event_add(
        thread, began->function, done ? endings[began->kind] : began->kind, RKS_RAW_DETAIL | flags);
    detail->bytes = began->bytes;
    detail->received = began->received;
    detail->object = began->object;
    detail->peer = began->peer;
    detail->tag = began->tag;
    detail->request = began->request;
    return detail;
}

static bool has_telling_status(rks_raw_function function)
{
    return function != RKS_RAW_MPI_Precv_init && function != RKS_RAW_MPI_Isendrecv &&
           function != RKS_RAW_MPI_Isendrecv_replace;
}

/* Without a status, the request was given up. */
static void complete(rks_traced *thread, rks_word handle, const void *status)
{
    uint32_t before;
    rks_mpi_lock(&requests.locked);
    entry *found = find(handle, &before);
    if (found && found->active && is_described(&found->event)) {
        rks_raw_event *detail = add_detail(thread, found, true, status ? 0 : RKS_RAW_FREED);
        if (status && detail->kind == RKS_RAW_IRECV_DONE && has_telling_status(detail->function))
            rks_mpi_read_status(status, detail);
        if (found->event.flags & RKS_RAW_CANCELLED && status &&
            detail->kind == RKS_RAW_ISEND_DONE) {
            rks_raw_event outcome = {0};
            rks_mpi_read_status(status, &outcome);
            detail->flags |= outcome.flags;
        }
    }
    if (found) found->active = false;
    if (found && (!found->persistent || !status)) drop(found, before);
    rks_mpi_unlock(&requests.locked);
}

/* MPI_Start, or with two arguments MPI_Startall. */
int rks_mpi_start(rks_mpi_call *call)
{
    bool many = call->of->argument_count == 2;
    int result = rks_mpi_run(call, rks_mpi_begin(call, RKS_RAW_CALL));
    int count = many ? (int)call->arguments[0] : 1;
    rks_mpi_lock(&requests.locked);
    for (int i = 0; result == 0 && i < count; i++) {
        uint32_t before;
        entry *found = find(rks_mpi_handle_at(call->arguments[many], (size_t)i), &before);
        if (!found || !is_described(&found->event)) continue;
        found->active = true;
        found->event.request = next_number();
        if (found->collective_on) found->event.tag = found->collective_on->collectives++;
        add_detail(call->thread, found, false, 0);
    }
    rks_mpi_unlock(&requests.locked);
    return rks_mpi_leave(call, result);
}

int rks_mpi_free_request(rks_mpi_call *call)
{
    rks_word handle = call->arguments[0] ? rks_mpi_handle_at(call->arguments[0], 0) : 0;
    int result = rks_mpi_run(call, rks_mpi_begin(call, RKS_RAW_CALL));
    if (result == 0) complete(call->thread, handle, NULL);
    return rks_mpi_leave(call, result);
}

/* The status of a send is worth reading only after this. */
int rks_mpi_cancel(rks_mpi_call *call)
{
    uint32_t before;
    int result = rks_mpi_run(call, rks_mpi_begin(call, RKS_RAW_CALL));
    rks_mpi_lock(&requests.locked);
    entry *found = result == 0 ? find(rks_mpi_handle_at(call->arguments[0], 0), &before) : NULL;
    if (found) found->event.flags |= RKS_RAW_CANCELLED;
    rks_mpi_unlock(&requests.locked);
    return rks_mpi_leave(call, result);
}

/* Copies the handles, which MPI will clear, and supplies statuses if they are ignored. Without
 * memory for that, the batch is empty. */
RKS_INLINE void open_batch(rks_mpi_call *call, batch *all, int count, rks_word handles)
{
    rks_word *statuses = &call->arguments[call->of->argument_count - 1];
    all->count = count > 0 && handles ? (size_t)count : 0;
    all->handles = all->few_handles;
    all->statuses = (char *)all->few_statuses;
    if (all->count > FEW) {
        all->handles = rks_thread_scratch(call->thread, all->count * (1 + RKS_MPI_STATUS_WORDS) *
                                                            sizeof(rks_word));
        all->statuses = all->handles ? (char *)(all->handles + all->count) : NULL;
        if (!all->handles) all->count = 0;
    }
    for (size_t i = 0; i < all->count; i++)
        all->handles[i] = rks_mpi_handle_at(handles, i);
    if (all->count && *statuses == rks_mpi.family.ignored_status)
        *statuses = (rks_word)all->statuses;
    all->statuses = (char *)*statuses;
}

static void list_awaited(rks_traced *thread, const batch *all)
{
    uint32_t listed = 0;
    rks_mpi_lock(&requests.locked);
    for (size_t i = 0; i < all->count && listed < RKS_MOST_AWAITED; i++) {
        uint32_t before;
        const entry *found = find(all->handles[i], &before);
        if (!found || !found->active || !is_described(&found->event)) continue;
        add_detail(thread, found, true, RKS_RAW_AWAITED);
        listed++;
    }
    rks_mpi_unlock(&requests.locked);
}

__attribute__((noinline)) static void describe_polls(rks_raw_event *polls, const rks_word *handles,
                                                     size_t count)
{
    rks_mpi_lock(&requests.locked);
    for (size_t i = 0; i < count && !polls->request; i++) {
        uint32_t before;
        const entry *found = find(handles[i], &before);
        if (!found || !found->active || !is_described(&found->event)) continue;
        polls->object = found->event.object;
        polls->peer = found->event.peer;
        polls->tag = found->event.tag;
        polls->request = found->event.request;
    }
    rks_mpi_unlock(&requests.locked);
}

/* After an error, the requests whose handles were cleared are over, and no more is known. */
static void give_up_cleared(rks_traced *thread, const batch *all, rks_word handles)
{
    for (size_t i = 0; i < all->count; i++)
        if (rks_mpi_handle_at(handles, i) != all->handles[i])
            complete(thread, all->handles[i], NULL);
}

/* Runs a wait, or a test whose outcome is the int at at[0]. True if requests may have completed,
 * and the call's event awaits their details. Otherwise the call is over. */
RKS_INLINE bool wait_or_test(rks_mpi_call *call, batch *all, int count, rks_word handles,
                             int *result)
{
    rks_traced *thread = call->thread;
    open_batch(call, all, count, handles);
    if (call->of->at[0] < 0) {
        rks_raw_event *event = rks_mpi_begin(call, RKS_RAW_CALL);
        list_awaited(thread, all);
        *result = rks_mpi_run(call, event);
        rks_event_retract(thread, 1);
    } else {
        rks_poll poll;
        rks_poll_begin(&poll, thread, &call->caller, call->of->function);
        *result = rks_mpi_pass_on(call);
        if (*result == 0 && *(const int *)call->arguments[call->of->at[0]] == 0) {
            rks_raw_event *polls = rks_poll_failed(thread, &poll);
            if (polls) describe_polls(polls, all->handles, all->count);
            rks_poll_leave(thread);
            return false;
        }
        rks_poll_succeeded(thread, &poll, RKS_RAW_CALL);
    }
    if (*result == 0) return true;
    give_up_cleared(thread, all, handles);
    rks_leave(thread);
    return false;
}

/* The most common poll gets by without a batch for as long as it fails. */
int rks_mpi_test(rks_mpi_call *call)
{
    typedef int test_fn(rks_word request, rks_word flag, const void *status);
    const rks_word *arguments = call->arguments;
    if (!arguments[0]) return rks_mpi_plain(call);
    rks_traced *thread = call->thread;
    rks_word spare[RKS_MPI_STATUS_WORDS];
    rks_word handle = rks_mpi_handle_at(arguments[0], 0);
    const void *status =
        arguments[2] == rks_mpi.family.ignored_status ? spare : (const void *)arguments[2];
    rks_poll poll;
    rks_poll_begin(&poll, thread, &call->caller, RKS_RAW_MPI_Test);
    int result = ((test_fn *)call->of->next)(arguments[0], arguments[1], status);
    if (result == 0 && *(const int *)arguments[1] == 0) {
        rks_raw_event *polls = rks_poll_failed(thread, &poll);
        if (polls) describe_polls(polls, &handle, 1);
        rks_poll_leave(thread);
        return result;
    }
    rks_poll_succeeded(thread, &poll, RKS_RAW_CALL);
    if (result == 0 || rks_mpi_handle_at(arguments[0], 0) != handle)
        complete(thread, handle, result == 0 ? status : NULL);
    return rks_mpi_leave(call, result);
}

int rks_mpi_wait(rks_mpi_call *call)
{
    batch all;
    int result;
    if (!wait_or_test(call, &all, 1, call->arguments[0], &result)) return result;
    if (all.count) complete(call->thread, all.handles[0], all.statuses);
    return rks_mpi_leave(call, result);
}

int rks_mpi_complete_all(rks_mpi_call *call)
{
    batch all;
    int result;
    if (!wait_or_test(call, &all, (int)call->arguments[0], call->arguments[1], &result))
        return result;
    for (size_t i = 0; i < all.count; i++)
        complete(call->thread, all.handles[i], all.statuses + i * rks_mpi.family.status_size);
    return rks_mpi_leave(call, result);
}

int rks_mpi_complete_any(rks_mpi_call *call)
{
    batch all;
    int result;
    if (!wait_or_test(call, &all, (int)call->arguments[0], call->arguments[1], &result))
        return result;
    size_t index = (size_t) * (const int *)call->arguments[2];
    if (index < all.count) complete(call->thread, all.handles[index], all.statuses);
    return rks_mpi_leave(call, result);
}

int rks_mpi_complete_some(rks_mpi_call *call)
{
    batch all;
    int result;
    if (!wait_or_test(call, &all, (int)call->arguments[0], call->arguments[1], &result))
        return result;
    const int *indices = (const int *)call->arguments[3];
    for (int i = 0; i < *(const int *)call->arguments[2]; i++)
        if ((size_t)indices[i] < all.count)
            complete(call->thread, all.handles[indices[i]],
                     all.statuses + (size_t)i * rks_mpi.family.status_size);
    return rks_mpi_leave(call, result);
}
