/* Communicators, windows and files.
 *
 * The members of one agree on its key without a message, which would need every rank to be traced.
 * The key is a hash of the parent's key, of how many collectives the parent had seen, and of the
 * members. Where not all of a parent take part, it is a hash of the members and of how many such
 * objects they have made before. */
#include "record/tracer/mpi.h"
#include <errno.h>
#include <string.h>

enum { OBJECTS = 1 << 15, PROBES = 64, FREED = 1, MEMBER_SETS = 1 << 12 };

typedef struct members {
    rks_raw_ranks *runs;
    uint32_t local_runs;
    uint32_t remote_runs;
    uint64_t hash;
} members;

typedef struct tables {
    rks_mpi_object objects[OBJECTS + PROBES];
    struct member_set {
        uint64_t hash;
        uint32_t objects_made;
        uint32_t group;
    } sets[MEMBER_SETS];
} tables;

static tables *known;
static bool changing;
static rks_word world_group;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U + 1;
    return hash ^ hash >> 29;
}

static rks_mpi_object *first_place(rks_word handle)
{
    return &known->objects[(handle * 0x9E3779B97F4A7C15U >> 32) % OBJECTS];
}

rks_mpi_object *rks_mpi_object_of(rks_word handle)
{
    rks_mpi_object *place = first_place(handle);
    for (int i = 0; i < PROBES && handle > FREED; i++, place++) {
        rks_word held = RKS_LOAD(&place->handle);
        if (held == handle) return place;
        if (!held) break;
    }
    return NULL;
}

static void remember(rks_word handle, rks_mpi_object object)
{
    rks_mpi_lock(&changing);
    rks_mpi_object *place = rks_mpi_object_of(handle);
    for (int i = 0; !place && i < PROBES; i++)
        if (first_place(handle)[i].handle <= FREED) place = first_place(handle) + i;
    if (place) {
        object.handle = FREED;
        *place = object;
        if (object.number) RKS_PUBLISH(&place->handle, handle);
    } else {
        rks_live_note(RKS_RAW_TABLES_FULL);
    }
    rks_mpi_unlock(&changing);
}

/* Appends the members of a group as runs, and returns how many. `ranks` is room for 2 * size. */
static uint32_t list_runs(rks_word group, int size, int *ranks, rks_raw_ranks *runs, uint64_t *sum)
{
    int *in_world = ranks + size;
    for (int i = 0; i < size; i++)
        ranks[i] = i;
    if (size > 0)
        RKS_MPI_ASK(Group_translate_ranks, group, (rks_word)size, (rks_word)ranks, world_group,
                    (rks_word)in_world);
    uint32_t count = 0;
    uint64_t hash = 0;
    for (int i = 0; i < size; i++) {
        int32_t rank = in_world[i] < 0 ? RKS_RAW_NOBODY : in_world[i];
        rks_raw_ranks *last = count ? &runs[count - 1] : NULL;
        if (last && last->count == 1) last->step = rank - last->first;
        if (last && rank == last->first + last->step * last->count)
            last->count++;
        else
            runs[count++] = (rks_raw_ranks){rank, 1, 1};
        hash = mix(hash, (uint32_t)rank);
    }
    *sum += hash; /* the same from both sides of an intercommunicator */
    return count;
}

/* `remote` may be 0. The runs are NULL if memory is short. */
static members list_members(rks_traced *thread, rks_word local, rks_word remote)
{
    int sizes[2] = {0};
    RKS_MPI_ASK(Group_size, local, (rks_word)&sizes[0]);
    if (remote) RKS_MPI_ASK(Group_size, remote, (rks_word)&sizes[1]);
    size_t all = (size_t)sizes[0] + (size_t)sizes[1];
    members found = {
        rks_thread_scratch(thread, (all + 1) * (sizeof(rks_raw_ranks) + 2 * sizeof(int)))};
    if (!found.runs) return found;
    int *ranks = (int *)(found.runs + all);
    found.local_runs = list_runs(local, sizes[0], ranks, found.runs, &found.hash);
    if (remote)
        found.remote_runs =
            list_runs(remote, sizes[1], ranks, found.runs + found.local_runs, &found.hash);
    return found;
}

/* With `changing` held. NULL if the table is full. */
static struct member_set *set_of(uint64_t hash)
{
    for (uint64_t i = 0; i < MEMBER_SETS; i++) {
        struct member_set *set = &known->sets[(hash + i) % MEMBER_SETS];
        if (!set->hash) set->hash = hash;
        if (set->hash == hash) return set;
    }
    rks_live_note(RKS_RAW_TABLES_FULL);
    return NULL;
}

static uint32_t define(rks_raw_object_kind kind, uint64_t key, uint32_t parent, const members *who,
                       const char *name)
{
    rks_live_definition head = {RKS_LIVE_OBJECT,
                                kind,
                                .key = key,
                                .parent = parent,
                                .local_runs = who->local_runs,
                                .remote_runs = who->remote_runs};
    return who->runs ? rks_live_define(head, who->runs, "", name) : 0;
}

uint32_t rks_mpi_define_group(rks_traced *thread, rks_word group)
{
    members who = list_members(thread, group, 0);
    uint64_t key = mix(who.hash, RKS_RAW_GROUP);
    rks_mpi_lock(&changing);
    struct member_set *set = set_of(key);
    if (set && !set->group) set->group = define(RKS_RAW_GROUP, key, 0, &who, "");
    rks_mpi_unlock(&changing);
    return set ? set->group : 0;
}

static rks_mpi_object inspect(rks_traced *thread, rks_word communicator, members *who)
{
    rks_mpi_object object = {.sources = -1};
    rks_word groups[2] = {0};
    int is_inter = 0;
    RKS_MPI_ASK(Comm_test_inter, communicator, (rks_word)&is_inter);
    RKS_MPI_ASK(Comm_rank, communicator, (rks_word)&object.rank);
    RKS_MPI_ASK(Comm_size, communicator, (rks_word)&object.size);
    RKS_MPI_ASK(Comm_group, communicator, (rks_word)&groups[0]);
    object.peers = object.size;
    object.is_inter = is_inter;
    if (is_inter) {
        RKS_MPI_ASK(Comm_remote_size, communicator, (rks_word)&object.peers);
        RKS_MPI_ASK(Comm_remote_group, communicator, (rks_word)&groups[1]);
    }
    *who = list_members(thread, groups[0], groups[1]);
    for (int i = 0; i <= is_inter; i++)
        RKS_MPI_ASK(Group_free, (rks_word)&groups[i]);
    return object;
}

static void add_predefined(rks_word handle, rks_raw_object_kind kind, const char *name)
{
    const rks_raw_process *process = &rks_header->process;
    bool is_world = kind == RKS_RAW_WORLD;
    rks_raw_ranks run = {is_world ? 0 : process->rank, 1, is_world ? process->ranks : 1};
    rks_mpi_object object = {.key = mix(kind + 1, (uint64_t)run.first),
                             .rank = is_world ? process->rank : 0,
                             .peers = run.count,
                             .size = run.count,
                             .sources = -1};
    object.number = define(kind, object.key, 0, &(members){&run, 1}, name);
    remember(handle, object);
}

bool rks_mpi_objects_start(rks_word world, rks_word self)
{
    known = rks_map_memory(sizeof *known);
    if (!known || RKS_MPI_ASK(Comm_group, world, (rks_word)&world_group) != 0) return false;
    RKS_MPI_ASK(Comm_size, world, (rks_word)&rks_header->process.ranks);
    RKS_MPI_ASK(Comm_rank, world, (rks_word)&rks_header->process.rank);
    add_predefined(world, RKS_RAW_WORLD, "MPI_COMM_WORLD");
    add_predefined(self, RKS_RAW_SELF, "MPI_COMM_SELF");
    return rks_mpi_object_of(world) != NULL;
}

void rks_mpi_objects_stop(void)
{
    if (world_group) RKS_MPI_ASK(Group_free, (rks_word)&world_group);
    world_group = 0;
}

rks_raw_event *rks_mpi_begin_collective(rks_mpi_call *call, rks_mpi_object *object)
{
    rks_raw_event *event = rks_mpi_begin(call, object ? RKS_RAW_COLLECTIVE : RKS_RAW_CALL);
    if (object) {
        event->object = object->number;
        event->tag = object->collectives++;
    }
    return event;
}

/* An object with the members of its parent, which needs no call of MPI. */
static void add_copy(const rks_mpi_object *parent, const rks_raw_event *making, rks_word handle,
                     rks_raw_object_kind kind, const char *name)
{
    rks_live_definition *was = rks_live_item(RKS_REGION_DEFINITIONS, parent->number);
    members who = {(rks_raw_ranks *)(was + 1), was->local_runs, was->remote_runs};
    rks_mpi_object copy = *parent;
    copy.key = mix(parent->key, (uint32_t)making->tag);
    copy.collectives = 0;
    copy.number = define(kind, copy.key, parent->number, &who, name);
    remember(handle, copy);
}

/* at: the new communicator; the request. */
int rks_mpi_copy(rks_mpi_call *call)
{
    rks_mpi_object *parent = rks_mpi_object_in(call, 0);
    rks_raw_event *event = rks_mpi_begin_collective(call, parent);
    const int16_t *at = call->of->at;
    if (parent && at[1] >= 0) event->kind = RKS_RAW_ICOLLECTIVE;
    int result = rks_mpi_run(call, event);
    if (result == 0 && parent)
        add_copy(parent, event, rks_mpi_handle_at(call->arguments[at[0]], 0), RKS_RAW_COMMUNICATOR,
                 "");
    if (result == 0 && at[1] >= 0) rks_mpi_track(call->arguments[at[1]], event);
    return rks_mpi_leave(call, result);
}

/* at: the communicator. The window is last. */
int rks_mpi_make_window(rks_mpi_call *call)
{
    rks_mpi_object *parent = rks_mpi_object_in(call, call->of->at[0]);
    rks_raw_event *event = rks_mpi_begin_collective(call, parent);
    int result = rks_mpi_run(call, event);
    rks_word window = call->arguments[call->of->argument_count - 1];
    if (result == 0 && parent)
        add_copy(parent, event, rks_mpi_handle_at(window, 0), RKS_RAW_WINDOW, "");
    return rks_mpi_leave(call, result);
}

int rks_mpi_open_file(rks_mpi_call *call)
{
    rks_mpi_object *parent = rks_mpi_object_in(call, 0);
    rks_raw_event *event = rks_mpi_begin_collective(call, parent);
    int result = rks_mpi_run(call, event);
    if (result == 0 && parent)
        add_copy(parent, event, *(const rks_word *)call->arguments[4], RKS_RAW_MPI_FILE,
                 (const char *)call->arguments[1]);
    return rks_mpi_leave(call, result);
}

/* `parent` is NULL unless all of the new members, and all of its own, took part. */
static void add_communicator(rks_mpi_call *call, const rks_mpi_object *parent, int32_t sequence)
{
    rks_word handle = rks_mpi_handle_at(call->arguments[call->of->at[1]], 0);
    if (handle == rks_mpi.no_communicator) return;
    int saved = errno;
    members who;
    rks_mpi_object object = inspect(call->thread, handle, &who);
    rks_mpi_lock(&changing);
    struct member_set *set = parent ? NULL : set_of(who.hash);
    if (parent) object.key = mix(mix(parent->key, (uint32_t)sequence), who.hash);
    if (set) object.key = mix(who.hash, ++set->objects_made);
    rks_mpi_unlock(&changing);
    if (object.key)
        object.number =
            define(RKS_RAW_COMMUNICATOR, object.key, parent ? parent->number : 0, &who, "");
    remember(handle, object);
    errno = saved;
}

/* at: the parent; the new communicator. */
int rks_mpi_derive(rks_mpi_call *call)
{
    rks_mpi_object *parent = rks_mpi_object_in(call, call->of->at[0]);
    rks_raw_event *event = rks_mpi_begin_collective(call, parent);
    int result = rks_mpi_run(call, event);
    if (result == 0) add_communicator(call, parent, event->tag);
    return rks_mpi_leave(call, result);
}

/* at: a communicator that it is collective on, if any; the new one, which may reach beyond that. */
int rks_mpi_gather_members(rks_mpi_call *call)
{
    int at = call->of->at[0];
    rks_raw_event *event =
        rks_mpi_begin_collective(call, at < 0 ? NULL : rks_mpi_object_in(call, at));
    int result = rks_mpi_run(call, event);
    if (result == 0) add_communicator(call, NULL, 0);
    return rks_mpi_leave(call, result);
}

/* It is forgotten first, because another thread may be given its handle before the call returns.
 * Freeing a communicator waits for nobody in practice, and programs rely on that. */
int rks_mpi_free(rks_mpi_call *call)
{
    rks_raw_function function = call->of->function;
    rks_word place = call->arguments[0];
    rks_word handle = 0;
    if (place)
        handle = function == RKS_RAW_MPI_File_close ? *(const rks_word *)place
                                                    : rks_mpi_handle_at(place, 0);
    rks_mpi_object *object = rks_mpi_object_of(handle);
    rks_raw_event *event =
        rks_mpi_begin_collective(call, function == RKS_RAW_MPI_Comm_free ? NULL : object);
    if (object) {
        event->object = object->number;
        const rks_live_definition *was = rks_live_item(RKS_REGION_DEFINITIONS, object->number);
        if (was->kind > RKS_RAW_SELF) RKS_PUBLISH(&object->handle, FREED);
    }
    return rks_mpi_leave(call, rks_mpi_run(call, event));
}
