/* Which MPI this is, and its start and end. */
#include "record/tracer/mpi.h"
#include "record/tracer/symbols.h"
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ERROR_OTHER = 15, THREAD_MULTIPLE = 3, SPINS = 100 };
enum {
    MPICH_WORLD = 0x44000000,
    MPICH_SELF = 0x44000001,
    MPICH_NO_COMMUNICATOR = 0x04000000,
    MPICH_NO_OPERATION = 0x5800000e
};
enum { MPICH_BASIC_TYPE = 0x4c }; /* the top byte of a handle whose second byte is its size */

static const rks_mpi_family open_mpi = {.status_size = 24,
                                        .any_source = -1,
                                        .nobody = -2,
                                        .this_root = -4,
                                        .exclusive_lock = 1,
                                        .in_place = 1};
/* Also MVAPICH, Intel MPI and Cray MPICH. */
static const rks_mpi_family mpich = {.handles_are_ints = true,
                                     .status_size = 20,
                                     .status_source = 2,
                                     .any_source = -2,
                                     .nobody = -1,
                                     .this_root = -3,
                                     .exclusive_lock = 234,
                                     .ignored_status = 1,
                                     .in_place = (rks_word)-1};

rks_mpi_state rks_mpi;

static rks_word world;
static rks_word self;
static bool saw_init;

static int missing(void)
{
    return ERROR_OTHER;
}

void *rks_mpi_find(rks_mpi_function *function)
{
    void *found = rks_hidden_symbol(function->name);
    RKS_PUBLISH(&function->next, found ? found : (void *)missing);
    return function->next;
}

int rks_mpi_pass_on_many(const rks_mpi_function *function, const rks_word *a)
{
    typedef rks_word w;
    typedef int eight_words(w, w, w, w, w, w, w, w);
    typedef int all_words(w, w, w, w, w, w, w, w, w, w, w, w, w);
    if (function->argument_count <= 8)
        return ((eight_words *)function->next)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
    return ((all_words *)function->next)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                         a[10], a[11], a[12]);
}

void rks_mpi_wait_for_lock(bool *lock)
{
    for (unsigned round = 0; __atomic_exchange_n(lock, true, __ATOMIC_ACQUIRE); round++)
        if (round >= SPINS) rks_syscall(SYS_sched_yield);
}

uint64_t rks_mpi_bytes(int64_t count, rks_word type)
{
    int64_t size = 0;
    if (count <= 0) return 0;
    if (rks_mpi.family.handles_are_ints && (uint32_t)type >> 24 == MPICH_BASIC_TYPE)
        size = (int64_t)(type >> 8 & 255);
    else
        RKS_MPI_ASK(Type_size_x, type, (rks_word)&size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

void rks_mpi_read_status(const void *status, rks_raw_event *event)
{
    const uint32_t *ints = status;
    bool cancelled;
    event->peer = rks_mpi_peer(ints[rks_mpi.family.status_source]);
    event->tag = (int32_t)ints[rks_mpi.family.status_source + 1];
    if (rks_mpi.family.handles_are_ints) {
        event->bytes = (uint64_t)(ints[1] >> 1) << 32 | ints[0];
        cancelled = ints[1] & 1;
    } else {
        memcpy(&event->bytes, ints + 4, sizeof event->bytes);
        cancelled = ints[3];
    }
    if (cancelled) event->flags |= RKS_RAW_CANCELLED;
}

/* The program may hold the copy of the object that everyone uses. */
static rks_word open_mpi_object(const char *name)
{
    void *object = dlsym(RTLD_DEFAULT, name);
    if (!object) dlerror();
    return (rks_word)(object ? object : rks_hidden_symbol(name));
}

/* A library that translates for another MPI, as one with the standard ABI of MPI 5 does, has that
 * MPI's symbols near it. So they must be in the very library whose functions are called. */
static bool is_beside_init(const char *name)
{
    rks_library library;
    uint64_t symbol = (uint64_t)rks_hidden_symbol(name);
    return rks_library_at(rks_hidden_symbol("PMPI_Type_size"), &library) &&
           symbol >= library.start && symbol < library.end && !strstr(library.file, "_abi");
}

static bool choose_family(void)
{
    if (is_beside_init("ompi_mpi_comm_world")) {
        rks_mpi.family = open_mpi;
        world = open_mpi_object("ompi_mpi_comm_world");
        self = open_mpi_object("ompi_mpi_comm_self");
        rks_mpi.no_communicator = open_mpi_object("ompi_mpi_comm_null");
        rks_mpi.no_operation = open_mpi_object("ompi_mpi_op_no_op");
        return true;
    }
    rks_mpi.family = mpich;
    world = MPICH_WORLD;
    self = MPICH_SELF;
    rks_mpi.no_operation = MPICH_NO_OPERATION;
    rks_mpi.no_communicator = MPICH_NO_COMMUNICATOR;
    return is_beside_init("MPIR_Dup_fn");
}

/* Processes that MPI_Comm_spawn started have ranks of their own, which would be taken for ours. */
static bool was_spawned(void)
{
    rks_word parent = 0;
    return RKS_MPI_ASK(Comm_get_parent, (rks_word)&parent) == 0 &&
           parent != rks_mpi.no_communicator;
}

static void join_world(rks_raw_event *event)
{
    int level = 0;
    RKS_MPI_ASK(Query_thread, (rks_word)&level);
    rks_mpi.threaded = level == THREAD_MULTIPLE;
    if (was_spawned() || !rks_mpi_requests_start() || !rks_mpi_objects_start(world, self)) return;
    rks_mpi_object *all = rks_mpi_object_of(world);
    event->kind = RKS_RAW_COLLECTIVE;
    event->object = all->number;
    event->tag = all->collectives++;
    RKS_PUBLISH(&rks_mpi.active, true);
}

int rks_mpi_init(rks_mpi_call *call)
{
    if (rks_mpi.active) return rks_mpi_plain(call);
    saw_init = true;
    if (!choose_family()) {
        rks_live_note(RKS_RAW_FOREIGN_MPI);
        rks_set_call_frame(call->thread, NULL);
        return rks_mpi_pass_on(call);
    }
    rks_raw_event *event = rks_mpi_begin(call, RKS_RAW_CALL);
    int result = rks_mpi_run(call, event);
    int saved = errno;
    if (result == 0) join_world(event);
    errno = saved;
    return rks_mpi_leave(call, result);
}

int rks_mpi_finalize(rks_mpi_call *call)
{
    rks_raw_event *event = rks_mpi_begin_collective(call, rks_mpi_object_of(world));
    rks_mpi_objects_stop();
    return rks_mpi_leave(call, rks_mpi_run(call, event));
}

/* An MPI that is part of the program, or whose Fortran calls its own insides, passes us by. */
__attribute__((destructor)) static void check_for_unseen_mpi(void)
{
    if (saw_init || !rks_trace_switch.is_on || !rks_recording()) return;
    int (*ask)(int *) = (int (*)(int *))dlsym(RTLD_DEFAULT, "PMPI_Initialized");
    int started = 0;
    if (ask && ask(&started) == 0 && started) rks_live_note(RKS_RAW_FOREIGN_MPI);
}
