/* Tracing MPI without its header.
 *
 * One build serves every MPI, so arguments are passed on as whole words, whatever their types. What
 * differs between Open MPI and the MPICH family is a table, chosen in MPI_Init. Any other MPI gets
 * its calls untouched. The Fortran bindings and mpi4py all end up in the C functions, under either
 * their MPI_ or their PMPI_ names, so both are wrapped. */
#ifndef RKS_RECORD_TRACER_MPI_H
#define RKS_RECORD_TRACER_MPI_H

#include "record/tracer/events.h"

#pragma GCC visibility push(hidden)

typedef uintptr_t rks_word;

enum { RKS_MPI_MOST_ARGUMENTS = 13, RKS_MPI_STATUS_WORDS = 4 };

/* The binary interface of a family. */
typedef struct rks_mpi_family {
    bool handles_are_ints; /* else pointers; files are pointers in both */
    uint8_t status_size;
    uint8_t status_source; /* its index as an int; the tag follows */
    int any_source;
    int nobody;
    int this_root;
    int exclusive_lock;
    rks_word ignored_status;
    rks_word in_place;
} rks_mpi_family;

typedef struct rks_mpi_state {
    bool active; /* once MPI_Init has returned, for a family that we know */
    bool threaded;
    rks_mpi_family family;
    rks_word no_communicator;
    rks_word no_operation;
} rks_mpi_state;

extern rks_mpi_state rks_mpi;

/* One wrapped name. */
typedef struct rks_mpi_function {
    const char *name;
    void *next;
    uint16_t function;
    uint8_t argument_count;
    bool large;    /* its counts are MPI_Count */
    int16_t at[3]; /* places of arguments, as its handler says; -1 for none */
} rks_mpi_function;

typedef struct rks_mpi_call {
    const rks_mpi_function *of;
    rks_traced *thread;
    rks_caller caller;
    rks_word arguments[RKS_MPI_MOST_ARGUMENTS];
} rks_mpi_call;

/* A handler runs after rks_enter(). It passes the call on, leaves, and returns MPI's result. */
typedef int rks_mpi_handler(rks_mpi_call *call);

/* A communicator, window or file. */
typedef struct rks_mpi_object {
    rks_word handle;
    uint64_t key;
    uint32_t number; /* of its definition */
    int32_t collectives;
    int32_t rank;
    int32_t peers; /* the size, or that of the remote group */
    int32_t size;
    int32_t sources; /* its neighbours; -1 until they are needed */
    int32_t targets;
    bool is_inter;
} rks_mpi_object;

/* mpi_library.c */
rks_mpi_handler rks_mpi_init, rks_mpi_finalize;
void *rks_mpi_find(rks_mpi_function *function);
int rks_mpi_pass_on_many(const rks_mpi_function *function, const rks_word *arguments);
/* Only for a type that MPI has just accepted. */
uint64_t rks_mpi_bytes(int64_t count, rks_word type);
/* Sets peer, tag, bytes and the flag CANCELLED. */
void rks_mpi_read_status(const void *status, rks_raw_event *event);

void rks_mpi_wait_for_lock(bool *lock);

/* Calls one of MPI's local functions. */
#define RKS_MPI_ASK(what, ...)                                                                     \
    __extension__({                                                                                \
        static rks_mpi_function asked = {"PMPI_" #what, .argument_count = 6};                      \
        if (!asked.next) rks_mpi_find(&asked);                                                     \
        rks_mpi_pass_on_to(&asked, (const rks_word[6]){__VA_ARGS__});                              \
    })

/* mpi_objects.c */
rks_mpi_handler rks_mpi_copy, rks_mpi_derive, rks_mpi_gather_members, rks_mpi_open_file,
    rks_mpi_make_window, rks_mpi_free;
bool rks_mpi_objects_start(rks_word world, rks_word self);
void rks_mpi_objects_stop(void);
/* NULL if we did not see it made. The handle must be as from rks_mpi_handle(). */
rks_mpi_object *rks_mpi_object_of(rks_word handle);
uint32_t rks_mpi_define_group(rks_traced *thread, rks_word group);
/* Begins a collective event, or a plain call if there is no object. */
rks_raw_event *rks_mpi_begin_collective(rks_mpi_call *call, rks_mpi_object *object);

/* mpi_requests.c */
rks_mpi_handler rks_mpi_start, rks_mpi_free_request, rks_mpi_cancel, rks_mpi_test, rks_mpi_wait,
    rks_mpi_complete_all, rks_mpi_complete_any, rks_mpi_complete_some;
bool rks_mpi_requests_start(void);
/* Numbers the event that began a request, and keeps it until that completes. */
void rks_mpi_track(rks_word request_place, rks_raw_event *event);
/* Keeps the event that each start of a persistent request is to have. */
void rks_mpi_track_persistent(rks_word request_place, const rks_raw_event *event,
                              rks_mpi_object *object);
/* The same table holds what a matching probe found, until it is received. */
void rks_mpi_keep_message(rks_word message_place, const rks_raw_event *event);
bool rks_mpi_take_message(rks_word message_place, rks_raw_event *event);

/* mpi_messages.c */
rks_mpi_handler rks_mpi_send, rks_mpi_receive, rks_mpi_send_receive, rks_mpi_begin_message,
    rks_mpi_prepare_message, rks_mpi_probe, rks_mpi_receive_matched;

/* mpi_collectives.c */
rks_mpi_handler rks_mpi_collective;

/* mpi_other.c */
rks_mpi_handler rks_mpi_plain, rks_mpi_abort, rks_mpi_poll_flag, rks_mpi_fence, rks_mpi_lock_window,
    rks_mpi_open_epoch, rks_mpi_one_sided, rks_mpi_file_alone, rks_mpi_file_together;

RKS_INLINE int rks_mpi_pass_on_to(const rks_mpi_function *function, const rks_word *a)
{
    typedef int six_words(rks_word, rks_word, rks_word, rks_word, rks_word, rks_word);
    if (function->argument_count > 6) return rks_mpi_pass_on_many(function, a);
    return ((six_words *)function->next)(a[0], a[1], a[2], a[3], a[4], a[5]);
}

RKS_INLINE int rks_mpi_pass_on(const rks_mpi_call *call)
{
    return rks_mpi_pass_on_to(call->of, call->arguments);
}

RKS_INLINE rks_raw_event *rks_mpi_begin(const rks_mpi_call *call, rks_raw_kind kind)
{
    return rks_event_begin(call->thread, rks_path_of_caller(call->thread, call->caller),
                           call->of->function, kind);
}

/* Times the call. One that failed becomes a plain call. */
RKS_INLINE int rks_mpi_run(const rks_mpi_call *call, rks_raw_event *event)
{
    rks_event_start(call->thread, event);
    int result = rks_mpi_pass_on(call);
    event->end = rks_now();
    if (result != 0) event->kind = RKS_RAW_CALL;
    return result;
}

RKS_INLINE int rks_mpi_leave(const rks_mpi_call *call, int result)
{
    rks_leave(call->thread);
    return result;
}

/* The upper half of a word that holds an int is undefined. */
RKS_INLINE rks_word rks_mpi_handle(rks_word argument)
{
    return rks_mpi.family.handles_are_ints ? (uint32_t)argument : argument;
}

RKS_INLINE rks_word rks_mpi_handle_at(rks_word array, size_t index)
{
    return rks_mpi.family.handles_are_ints ? ((const uint32_t *)array)[index]
                                           : ((const rks_word *)array)[index];
}

RKS_INLINE rks_mpi_object *rks_mpi_object_in(const rks_mpi_call *call, int place)
{
    return rks_mpi_object_of(rks_mpi_handle(call->arguments[place]));
}

RKS_INLINE int64_t rks_mpi_count(const rks_mpi_call *call, int place)
{
    return call->of->large ? (int64_t)call->arguments[place] : (int)call->arguments[place];
}

RKS_INLINE int32_t rks_mpi_peer(rks_word argument)
{
    int rank = (int)argument;
    if (rank >= 0) return rank;
    if (rank == rks_mpi.family.any_source) return RKS_RAW_ANY;
    return rank == rks_mpi.family.this_root ? RKS_RAW_THIS_ROOT : RKS_RAW_NOBODY;
}

/* Needed only if threads may call MPI at once. It is never held during a call of MPI. */
RKS_INLINE void rks_mpi_lock(bool *lock)
{
    if (rks_mpi.threaded && __atomic_exchange_n(lock, true, __ATOMIC_ACQUIRE))
        rks_mpi_wait_for_lock(lock);
}

RKS_INLINE void rks_mpi_unlock(bool *lock)
{
    RKS_PUBLISH(lock, false);
}

#pragma GCC visibility pop

#endif
