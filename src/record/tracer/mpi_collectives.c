/* Collective operations: blocking, non-blocking and persistent.
 *
 * Bytes are counted as Score-P counts them, as if each rank sent its data straight to every rank
 * that needs it, itself included unless it works in place. Only arguments that the standard calls
 * significant on this rank are looked at. */
#include "record/tracer/mpi.h"

enum { BLOCKING, NONBLOCKING, PERSISTENT, VARIANTS };

typedef struct traffic {
    uint64_t sent;
    uint64_t received;
} traffic;

/* One side of an operation: where its count and type are among the arguments. */
typedef struct side {
    int8_t count;
    int8_t type;
    bool counts_vary; /* an array, with one for each peer */
    bool types_vary;
} side;

typedef enum pattern {
    NO_DATA,
    BROADCAST,
    TO_ROOT,
    FROM_ROOT,
    SAME_TO_ALL,
    ALL_TO_ALL,
    REDUCE_SCATTER,
    SCAN,
    EXCLUSIVE_SCAN,
    TO_NEIGHBOURS,
} pattern;

/* The root, if there is one, comes just before the communicator. */
typedef struct operation {
    pattern pattern;
    side send;
    side receive;
} operation;

#define ROW(name) [(RKS_RAW_MPI_##name - RKS_RAW_MPI_Barrier) / VARIANTS]

static const operation operations[] = {
    ROW(Barrier) = {NO_DATA},
    ROW(Bcast) = {BROADCAST, {1, 2}, {1, 2}},
    ROW(Gather) = {TO_ROOT, {1, 2}, {4, 5}},
    ROW(Gatherv) = {TO_ROOT, {1, 2}, {4, 6, true}},
    ROW(Scatter) = {FROM_ROOT, {1, 2}, {4, 5}},
    ROW(Scatterv) = {FROM_ROOT, {1, 3, true}, {5, 6}},
    ROW(Allgather) = {SAME_TO_ALL, {1, 2}, {4, 5}},
    ROW(Allgatherv) = {SAME_TO_ALL, {1, 2}, {4, 6, true}},
    ROW(Alltoall) = {ALL_TO_ALL, {1, 2}, {4, 5}},
    ROW(Alltoallv) = {ALL_TO_ALL, {1, 3, true}, {5, 7, true}},
    ROW(Alltoallw) = {ALL_TO_ALL, {1, 3, true, true}, {5, 7, true, true}},
    ROW(Reduce) = {TO_ROOT, {2, 3}, {2, 3}},
    ROW(Allreduce) = {SAME_TO_ALL, {2, 3}, {2, 3}},
    ROW(Reduce_scatter) = {REDUCE_SCATTER, {2, 3, true}, {2, 3, true}},
    ROW(Reduce_scatter_block) = {REDUCE_SCATTER, {2, 3}, {2, 3}},
    ROW(Scan) = {SCAN, {2, 3}, {2, 3}},
    ROW(Exscan) = {EXCLUSIVE_SCAN, {2, 3}, {2, 3}},
    ROW(Neighbor_allgather) = {TO_NEIGHBOURS, {1, 2}, {4, 5}},
    ROW(Neighbor_allgatherv) = {TO_NEIGHBOURS, {1, 2}, {4, 6, true}},
    ROW(Neighbor_alltoall) = {TO_NEIGHBOURS, {1, 2}, {4, 5}},
    ROW(Neighbor_alltoallv) = {TO_NEIGHBOURS, {1, 3, true}, {5, 7, true}},
    ROW(Neighbor_alltoallw) = {TO_NEIGHBOURS, {1, 3, true, true}, {5, 7, true, true}},
};

/* The bytes of one side for the peers from `first` on. */
static uint64_t bytes_for(const rks_mpi_call *call, side of, int first, int peers)
{
    rks_word counts = call->arguments[of.count];
    rks_word type = call->arguments[of.type];
    if (peers <= 0) return 0;
    if (!of.counts_vary)
        return rks_mpi_bytes(rks_mpi_count(call, of.count), type) * (uint64_t)peers;
    int64_t items = 0;
    uint64_t bytes = 0;
    for (int i = first; i < first + peers; i++) {
        int64_t count = call->of->large ? ((const int64_t *)counts)[i] : ((const int *)counts)[i];
        items += count;
        if (of.types_vary) bytes += rks_mpi_bytes(count, rks_mpi_handle_at(type, (size_t)i));
    }
    return of.types_vary ? bytes : rks_mpi_bytes(items, type);
}

static void count_neighbours(rks_mpi_object *object)
{
    enum { OPEN_MPI_CARTESIAN = 1, MPICH_CARTESIAN = 2, DISTRIBUTED = 3 };
    int kind = 0;
    int weighted;
    RKS_MPI_ASK(Topo_test, object->handle, (rks_word)&kind);
    rks_word sources = (rks_word)&object->sources;
    if (kind == DISTRIBUTED) {
        RKS_MPI_ASK(Dist_graph_neighbors_count, object->handle, sources, (rks_word)&object->targets,
                    (rks_word)&weighted);
        return;
    }
    if (kind == (rks_mpi.family.handles_are_ints ? MPICH_CARTESIAN : OPEN_MPI_CARTESIAN)) {
        RKS_MPI_ASK(Cartdim_get, object->handle, sources);
        object->sources *= 2;
    } else {
        RKS_MPI_ASK(Graph_neighbors_count, object->handle, (rks_word)object->rank, sources);
    }
    object->targets = object->sources;
}

/* The root's side is `many`, and that of each rank `one`. */
static void count_rooted(const rks_mpi_call *call, const rks_mpi_object *object, int32_t root,
                         bool in_place, side many, side one, uint64_t *of_root, uint64_t *of_each)
{
    bool is_root = object->is_inter ? root == RKS_RAW_THIS_ROOT : root == object->rank;
    if (is_root) *of_root = bytes_for(call, many, 0, object->peers);
    if (is_root && in_place && !object->is_inter)
        *of_root -= bytes_for(call, many, object->rank, 1);
    else if (root >= 0)
        *of_each = bytes_for(call, one, 0, 1);
}

static traffic count_traffic(const rks_mpi_call *call, const operation *op, rks_mpi_object *object,
                             int32_t root)
{
    traffic bytes = {0};
    bool in_place = call->arguments[0] == rks_mpi.family.in_place;
    int others = object->peers - in_place;
    switch (op->pattern) {
    case NO_DATA: break;
    case TO_ROOT:
        count_rooted(call, object, root, in_place, op->receive, op->send, &bytes.received,
                     &bytes.sent);
        break;
    case BROADCAST:
    case FROM_ROOT:
        in_place = op->pattern == FROM_ROOT &&
                   call->arguments[op->receive.count - 1] == rks_mpi.family.in_place;
        count_rooted(call, object, root, in_place, op->send, op->receive, &bytes.sent,
                     &bytes.received);
        break;
    case SAME_TO_ALL:
    case ALL_TO_ALL: {
        uint64_t own = in_place ? bytes_for(call, op->receive, object->rank, 1) : 0;
        bytes.received = bytes_for(call, op->receive, 0, object->peers) - own;
        bytes.sent = op->pattern == ALL_TO_ALL ? bytes.received : own * (uint64_t)others;
        if (!in_place) bytes.sent = bytes_for(call, op->send, 0, object->peers);
        break;
    }
    case REDUCE_SCATTER:
        bytes.sent = bytes_for(call, op->send, 0, object->size);
        bytes.received = bytes_for(call, op->receive, object->rank, 1) * (uint64_t)object->peers;
        break;
    case SCAN:
    case EXCLUSIVE_SCAN: {
        int itself = op->pattern == SCAN;
        bytes.sent = bytes_for(call, op->send, 0, object->size - 1 - object->rank + itself);
        bytes.received = bytes_for(call, op->receive, 0, object->rank + itself);
        break;
    }
    case TO_NEIGHBOURS:
        if (object->sources < 0) count_neighbours(object);
        bytes.sent = bytes_for(call, op->send, 0, object->targets);
        bytes.received = bytes_for(call, op->receive, 0, object->sources);
        break;
    }
    return bytes;
}

/* at: the communicator. */
int rks_mpi_collective(rks_mpi_call *call)
{
    unsigned index = call->of->function - RKS_RAW_MPI_Barrier;
    unsigned variant = index % VARIANTS;
    const operation *op = &operations[index / VARIANTS];
    rks_mpi_object *object = rks_mpi_object_in(call, call->of->at[0]);
    rks_raw_event *event = rks_mpi_begin_collective(call, variant == PERSISTENT ? NULL : object);
    if (op->pattern >= BROADCAST && op->pattern <= FROM_ROOT)
        event->peer = rks_mpi_peer(call->arguments[call->of->at[0] - 1]);
    if (object && variant == NONBLOCKING) event->kind = RKS_RAW_ICOLLECTIVE;
    int result = rks_mpi_run(call, event);
    if (result != 0) return rks_mpi_leave(call, result);

    rks_raw_event start = *event;
    rks_raw_event *counted = variant == PERSISTENT ? &start : event;
    if (object) {
        traffic bytes = count_traffic(call, op, object, event->peer);
        counted->bytes = bytes.sent;
        counted->received = bytes.received;
        start.kind = RKS_RAW_ICOLLECTIVE;
        start.object = object->number;
    }
    rks_word request = call->arguments[call->of->argument_count - 1];
    if (variant == NONBLOCKING) rks_mpi_track(request, event);
    if (variant == PERSISTENT) rks_mpi_track_persistent(request, &start, object);
    return rks_mpi_leave(call, result);
}
