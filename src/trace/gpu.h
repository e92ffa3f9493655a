/* How a trace tells of GPUs, whatever its format.
 *
 * A GPU's work lies on locations of the type ACCELERATOR_STREAM in the rank that drives it. Kernels
 * and some copies are calls there, and may overlap. Score-P's copies are RMA records instead. The
 * roles of trace/roles.h tell launches, copies and synchronisation apart on the host. */
#ifndef RKS_TRACE_GPU_H
#define RKS_TRACE_GPU_H

#include "trace/defs.h"

/* Attributes of an Enter, where the source knows them. The viewer reads them by these names too. */
#define RKS_ATTRIBUTE_STEP "step" /* this call is the step with that number */
#define RKS_ATTRIBUTE_LAUNCH_DELAY "ns since launch"
#define RKS_ATTRIBUTE_LAUNCH_THREAD "launching thread" /* its position in the rank */
#define RKS_ATTRIBUTE_BYTES "bytes"

/* Properties of the trace. */
#define RKS_PROPERTY_JOB_RANKS "RANKSCOPE::JOB_RANKS" /* set if some of them are absent */
/* Sentences, a line each, on what reading repaired or assumed. */
#define RKS_PROPERTY_NOTES "RANKSCOPE::NOTES"

/* Whether a GPU's work lies on this location. */
static inline bool rks_location_is_stream(const rks_location *location)
{
    return location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM && !location->is_aside;
}

/* The number of a stream's GPU on its host, or 0 if no name tells. */
uint32_t rks_stream_device(const rks_defs *defs, uint32_t location);

/* The groups' names in a legend: those of rks_region_group_name(), or words for kernels and NCCL.
 * Returns whether they are the latter. */
bool rks_name_groups(const rks_defs *defs, const char *names[RKS_GROUP_LIMIT]);

/* The attribute with this name, or RKS_NONE. */
uint32_t rks_attribute_named(const rks_defs *defs, const char *name);

#endif
