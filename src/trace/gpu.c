#include "trace/gpu.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static uint32_t number_at(const char *text)
{
    unsigned long number =
        text && isdigit((unsigned char)*text) ? strtoul(text, NULL, 10) : RKS_NONE;
    return (uint32_t)RKS_MIN(number, RKS_NONE);
}

static uint32_t last_number(const char *name)
{
    const char *digits = name + strlen(name);
    while (digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    return number_at(digits);
}

/* Score-P names a stream "CUDA[1:7]", and since version 8 hangs it below a node for its device.
 * Others have a process for each GPU, such as "GPU 1". */
uint32_t rks_stream_device(const rks_defs *defs, uint32_t location)
{
    const rks_location *stream = &defs->locations[location];
    const char *bracket = strchr(stream->name, '[');
    uint32_t device = bracket && strchr(bracket, ':') ? number_at(bracket + 1) : RKS_NONE;
    const rks_process *process =
        stream->process == RKS_NONE ? NULL : &defs->processes[stream->process];
    if (device == RKS_NONE && process && process->type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR) {
        const rks_system_node *node =
            process->node == RKS_NONE ? NULL : &defs->nodes[process->node];
        device = last_number(node && strcasestr(node->class_name, "device") ? node->name
                                                                            : process->name);
    }
    return device == RKS_NONE ? 0 : device;
}

bool rks_name_groups(const rks_defs *defs, const char *names[RKS_GROUP_LIMIT])
{
    uint32_t properties = 0;
    for (uint32_t region = 0; region < defs->region_count; region++)
        properties |= rks_roles[defs->regions[region].role].properties;
    for (rks_region_group group = 0; group < RKS_GROUP_LIMIT; group++)
        names[group] = rks_region_group_name(group);
    if (properties & RKS_IS_GROUP_CALL)
        names[RKS_GROUP_MPI_COLLECTIVE] =
            properties & RKS_IS_MPI ? "MPI collective and NCCL" : "NCCL and gloo";
    if (properties & RKS_IS_GPU) {
        names[RKS_GROUP_COMPUTE] = "kernels and host code";
        names[RKS_GROUP_IO] = "copies and I/O";
        names[RKS_GROUP_OTHER] = "runtime calls and other";
    }
    return properties & (RKS_IS_GROUP_CALL | RKS_IS_GPU);
}

uint32_t rks_attribute_named(const rks_defs *defs, const char *name)
{
    for (uint32_t attribute = 0; attribute < defs->attribute_count; attribute++)
        if (strcmp(defs->attributes[attribute].name, name) == 0) return attribute;
    return RKS_NONE;
}
