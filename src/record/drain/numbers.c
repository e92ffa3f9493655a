/* Only what an event refers to is stored, when it first does. */
#include "record/drain/traced.h"
#include <string.h>

enum { DEEPEST_PATH = 16 * RKS_MOST_FRAMES };

void *rks_traced_item(const rks_traced_process *process, rks_region_name name, uint32_t number,
                      uint32_t count)
{
    const rks_live_region *region = &process->fixed.regions[name];
    uint64_t used = __atomic_load_n(&process->live->regions[name].used, __ATOMIC_ACQUIRE);
    if (!number || (uint64_t)number - 1 + count > RKS_MIN(used, region->capacity)) return NULL;
    return (char *)process->live + region->offset + (size_t)(number - 1) * region->item_size;
}

static uint32_t store_definition(rks_traced_process *process, const rks_live_definition *head,
                                 const char *bytes, uint32_t parent)
{
    uint64_t texts_at =
        sizeof *head + ((uint64_t)head->local_runs + head->remote_runs) * sizeof(rks_raw_ranks);
    if (texts_at + 2 > head->size || bytes[head->size - 1]) return 0;
    const char *file = bytes + texts_at;
    const char *name = file + strlen(file) + 1;
    if (name >= bytes + head->size) return 0;
    if (head->subject == RKS_LIVE_MODULE)
        return rks_raw_add_module(process->writer, &(rks_raw_module){head->kind, file, name});
    const rks_raw_object object = {head->kind,
                                   parent,
                                   head->key,
                                   name,
                                   head->local_runs,
                                   head->remote_runs,
                                   (const rks_raw_ranks *)(bytes + sizeof *head)};
    return rks_raw_add_object(process->writer, &object);
}

static uint32_t definition_of(rks_traced_process *process, uint32_t number,
                              rks_live_subject subject)
{
    uint64_t key = (uint64_t)subject << 32 | number;
    uint32_t stored = rks_map_get(&process->definitions, key);
    if (stored != RKS_NONE) return stored;
    rks_live_definition head;
    const char *bytes =
        rks_traced_item(process, RKS_REGION_DEFINITIONS, number, sizeof head / RKS_DEFINITION_UNIT);
    if (!bytes) return 0;
    memcpy(&head, bytes, sizeof head);
    if (head.subject != subject ||
        !rks_traced_item(
            process, RKS_REGION_DEFINITIONS, number,
            (uint32_t)(rks_align(head.size, RKS_DEFINITION_UNIT) / RKS_DEFINITION_UNIT)))
        return 0;
    /* A parent has been in an event already: the one that made its child. */
    uint32_t parent = rks_map_get(&process->definitions, (uint64_t)subject << 32 | head.parent);
    stored = store_definition(process, &head, bytes, parent == RKS_NONE ? 0 : parent);
    process->out_of_memory |= !rks_map_put(&process->definitions, key, stored);
    return stored;
}

uint32_t rks_traced_object(rks_traced_process *process, uint32_t number)
{
    if (number != process->last_object[0]) {
        process->last_object[0] = number;
        process->last_object[1] = definition_of(process, number, RKS_LIVE_OBJECT);
    }
    return process->last_object[1];
}

static uint32_t store_path(rks_traced_process *process, uint32_t number, unsigned depth)
{
    if (number < process->paths.count && process->paths.items[number])
        return process->paths.items[number];
    const rks_live_path *live = rks_traced_item(process, RKS_REGION_PATHS, number, 1);
    if (!live || depth > DEEPEST_PATH) return 0;
    if (number >= process->paths.count) {
        size_t more = number + 1 - process->paths.count;
        if (!rks_array_reserve(&process->paths, more)) {
            process->out_of_memory = true;
            return 0;
        }
        memset(process->paths.items + process->paths.count, 0, more * sizeof(uint32_t));
        process->paths.count += more;
    }
    rks_raw_path path = live->path;
    path.parent = path.parent < number ? store_path(process, path.parent, depth + 1) : 0;
    path.module = definition_of(process, path.module, RKS_LIVE_MODULE);
    return process->paths.items[number] = rks_raw_add_path(process->writer, path);
}

uint32_t rks_traced_path(rks_traced_process *process, uint32_t number)
{
    return store_path(process, number, 0);
}
