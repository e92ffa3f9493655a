/* The definitions of a process's functions, communicators, windows and files, made on first use. */
#include "record/archive/converter.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef enum io_layer { IO_POSIX, IO_STDIO, IO_MPI } io_layer;

static uint32_t text(converter *c, const char *value)
{
    return rks_define_string(c->table.defs, value);
}

void rks_define_basics(converter *c)
{
    enum { NANO = -9 };
    rks_define_clock(c->table.defs, RKS_PART_TICKS_PER_SECOND, 0, 0, 0);
    RKS_INTERN(&c->table, INTERRUPT_GENERATOR, text(c, "timer"), OTF2_INTERRUPT_GENERATOR_MODE_TIME,
               OTF2_BASE_DECIMAL, (uint64_t)NANO, c->raw->process.sample_period_ns);
    RKS_INTERN(&c->table, ATTRIBUTE, text(c, RKS_ATTRIBUTE_CALLS_NAME),
               text(c, "How many failed polls this call stands for"), RKS_TYPE_UINT64);
}

static bool is_variant_of(const char *name, const char *plain)
{
    size_t length = strlen(plain);
    name += name[0] == 'I';
    return strncasecmp(name, plain, length) == 0 &&
           (name[length] == '\0' || strcmp(name + length, "_init") == 0);
}

/* OTF2 has no operation for the neighbourhood collectives, nor for MPI_Init and MPI_Finalize. */
static uint8_t operation_of(const char *name, rks_role role)
{
    static const struct {
        const char *name;
        uint8_t operation;
    } rows[] = {
        {"Barrier", OTF2_COLLECTIVE_OP_BARRIER},
        {"Bcast", OTF2_COLLECTIVE_OP_BCAST},
        {"Gather", OTF2_COLLECTIVE_OP_GATHER},
        {"Gatherv", OTF2_COLLECTIVE_OP_GATHERV},
        {"Scatter", OTF2_COLLECTIVE_OP_SCATTER},
        {"Scatterv", OTF2_COLLECTIVE_OP_SCATTERV},
        {"Allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
        {"Allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV},
        {"Alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
        {"Alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV},
        {"Alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
        {"Reduce", OTF2_COLLECTIVE_OP_REDUCE},
        {"Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
        {"Reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
        {"Reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
        {"Scan", OTF2_COLLECTIVE_OP_SCAN},
        {"Exscan", OTF2_COLLECTIVE_OP_EXSCAN},
        {"Win_fence", OTF2_COLLECTIVE_OP_BARRIER},
        {"Win_free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
    };
    for (size_t at = 0; at < RKS_COUNT(rows); at++)
        if (is_variant_of(name + strlen("MPI_"), rows[at].name)) return rows[at].operation;
    bool creates = role == RKS_ROLE_MPI_COMM_CREATE || role == RKS_ROLE_MPI_WIN_CREATE;
    return creates ? OTF2_COLLECTIVE_OP_CREATE_HANDLE : NO_OPERATION;
}

static io_layer layer_of(uint16_t function)
{
    if (function >= RKS_RAW_MPI_Init) return IO_MPI;
    return function >= RKS_RAW_IO_FOPEN ? IO_STDIO : IO_POSIX;
}

const function_info *rks_function_info(converter *c, uint16_t function)
{
    function_info *info = &c->functions[function];
    if (info->is_known) return info;
    bool is_mpi = function >= RKS_RAW_MPI_Init;
    rks_region region = {.name = rks_raw_function_name(function),
                         .otf2_role = OTF2_REGION_ROLE_WRAPPER,
                         .paradigm = OTF2_PARADIGM_NONE};
    if (is_mpi) {
        region.otf2_role = OTF2_REGION_ROLE_FUNCTION;
        region.file = "MPI"; /* Scalasca tells MPI's regions by this */
    } else if (function >= RKS_RAW_IO_OPEN) {
        region.otf2_role = OTF2_REGION_ROLE_FILE_IO;
    } else if (function == RKS_RAW_MUTEX_LOCK || function == RKS_RAW_THREAD_BARRIER) {
        region.paradigm = OTF2_PARADIGM_PTHREAD;
    }
    rks_region_classify(&region);
    *info = (function_info){rks_intern_region(&c->table, region.name, region.paradigm,
                                              region.otf2_role, region.file, 0),
                            region.role,
                            is_mpi ? operation_of(region.name, region.role) : NO_OPERATION, true};
    return info;
}

static uint32_t define_runs(converter *c, const rks_raw_ranks *runs, size_t count)
{
    _Static_assert(sizeof *runs == 3 * sizeof(uint32_t), "a run is stored as three members");
    return rks_intern_group(&c->table, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                            (const uint32_t *)runs, 3 * count);
}

static uint32_t define_comm(converter *c, uint64_t key, const char *name, uint32_t group,
                            uint32_t remote_group)
{
    uint32_t comm = rks_map_get(&c->comms_by_key, key);
    if (comm != RKS_NONE) return comm;
    const uint64_t plain[] = {text(c, name), group, RKS_NONE, OTF2_COMM_FLAG_NONE};
    const uint64_t inter[] = {text(c, name), group, remote_group, RKS_NONE, OTF2_COMM_FLAG_NONE};
    comm = remote_group == RKS_NONE ? rks_define(c->table.defs, RKS_DEF_COMM, plain)
                                    : rks_define(c->table.defs, RKS_DEF_INTER_COMM, inter);
    converter_check(c, rks_array_push(&c->part.comm_keys, key) &&
                           rks_map_put(&c->comms_by_key, key, comm));
    return comm;
}

uint32_t rks_object_comm(converter *c, uint32_t object)
{
    object_info *info = &c->objects[object];
    if (info->comm) return info->comm - 1;
    const rks_raw_object *raw = &c->raw->objects[object];
    if (object == 0 || raw->kind == RKS_RAW_FILE || raw->kind == RKS_RAW_GROUP) return RKS_NONE;
    uint32_t comm;
    if (raw->kind == RKS_RAW_SELF) {
        comm = define_comm(
            c, 0, "MPI_COMM_SELF",
            rks_intern_group(&c->table, OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI, NULL, 0),
            RKS_NONE);
    } else {
        const char *name = raw->kind == RKS_RAW_WORLD ? "MPI_COMM_WORLD" : raw->name;
        uint32_t remote = raw->remote_runs
                              ? define_runs(c, raw->runs + raw->local_runs, raw->remote_runs)
                              : RKS_NONE;
        comm = define_comm(c, raw->key, name, define_runs(c, raw->runs, raw->local_runs), remote);
    }
    info->comm = comm + 1;
    return comm;
}

uint32_t rks_object_window(converter *c, uint32_t object)
{
    object_info *info = &c->objects[object];
    const rks_raw_object *raw = &c->raw->objects[object];
    if (!info->window && object != 0 && raw->kind == RKS_RAW_WINDOW)
        info->window = 1 + RKS_INTERN(&c->table, RMA_WIN, text(c, raw->name),
                                      rks_object_comm(c, object), OTF2_RMA_WIN_FLAG_NONE);
    return info->window - 1;
}

uint32_t rks_object_group(converter *c, uint32_t object)
{
    const rks_raw_object *raw = &c->raw->objects[object];
    return raw->kind == RKS_RAW_GROUP ? define_runs(c, raw->runs, raw->local_runs) : RKS_NONE;
}

static uint32_t define_layer(converter *c, io_layer layer)
{
    static const char *const names[] = {
        [IO_POSIX] = "POSIX", [IO_STDIO] = "ISOC", [IO_MPI] = "MPI-IO"};
    uint32_t name = text(c, names[layer]);
    return RKS_INTERN(&c->table, IO_PARADIGM, name, name,
                      layer == IO_MPI ? OTF2_IO_PARADIGM_CLASS_PARALLEL
                                      : OTF2_IO_PARADIGM_CLASS_SERIAL,
                      layer == IO_POSIX ? OTF2_IO_PARADIGM_FLAG_OS : OTF2_IO_PARADIGM_FLAG_NONE, 0);
}

/* A file has one handle for each layer, which exists from the start. */
uint32_t rks_object_handle(converter *c, uint32_t object, uint16_t function)
{
    io_layer layer = layer_of(function);
    uint32_t *known = &c->objects[object].handles[layer == IO_STDIO];
    const rks_raw_object *raw = &c->raw->objects[object];
    if (*known || (raw->kind != RKS_RAW_FILE && raw->kind != RKS_RAW_MPI_FILE)) return *known - 1;
    uint32_t name = text(c, raw->name);
    uint32_t file = RKS_INTERN(&c->table, IO_REGULAR_FILE, name, RKS_NONE);
    uint32_t paradigm = define_layer(c, layer);
    uint32_t handle =
        RKS_INTERN(&c->table, IO_HANDLE, name, file, paradigm, OTF2_IO_HANDLE_FLAG_PRE_CREATED,
                   rks_object_comm(c, object), RKS_NONE);
    RKS_INTERN(&c->table, IO_PRE_CREATED_HANDLE_STATE, handle, OTF2_IO_ACCESS_MODE_READ_WRITE,
               OTF2_IO_STATUS_FLAG_NONE);
    *known = handle + 1;
    return handle;
}

/* After a gap the members' barriers may be out of step, so they get a new team. */
uint32_t rks_define_team(converter *c, const uint32_t *threads, size_t count)
{
    uint64_t key = XXH3_64bits_withSeed(threads, count * sizeof *threads, c->gaps);
    uint32_t team = rks_map_get(&c->comms_by_key, key);
    if (team != RKS_NONE) return team;
    return define_comm(c, key, "Thread team",
                       rks_intern_group(&c->table, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_OPENMP,
                                        threads, count),
                       RKS_NONE);
}

int32_t rks_object_world_rank(const converter *c, uint32_t object, int32_t peer)
{
    const rks_raw_object *raw = &c->raw->objects[object];
    if (peer < 0) return peer;
    if (raw->kind == RKS_RAW_SELF) return c->raw->process.rank;
    size_t first = raw->remote_runs ? raw->local_runs : 0;
    int64_t left = peer;
    for (size_t at = first; at < (size_t)raw->local_runs + raw->remote_runs; at++) {
        const rks_raw_ranks *run = &raw->runs[at];
        if (left < run->count) return (int32_t)(run->first + left * run->step);
        left -= RKS_MAX(run->count, 0);
    }
    return RKS_RAW_NOBODY;
}
