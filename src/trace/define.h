/* Makes definitions. Nothing fails on the spot: rks_defs_finish() reports that memory ran short.
 *
 * Each rks_define_*() returns the new definition's index, which is also its id. Texts are copied;
 * NULL and RKS_NONE stand for "none". */
#ifndef RKS_TRACE_DEFINE_H
#define RKS_TRACE_DEFINE_H

#include "trace/defs.h"

/* Release with rks_defs_close(), unless a trace took them over. */
rks_status rks_defs_open(rks_defs **out, rks_error *err);
/* Resolves references and fills the dense arrays. Call it once, after the last definition. */
rks_status rks_defs_finish(rks_defs *defs, rks_error *err);

/* `wall_origin_ns` is 0 if unknown. The last call counts. */
void rks_define_clock(rks_defs *defs, uint64_t ticks_per_second, uint64_t origin, uint64_t length,
                      uint64_t wall_origin_ns);
void rks_define_property(rks_defs *defs, const char *key, const char *value);
/* Equal texts share one string. */
uint32_t rks_define_string(rks_defs *defs, const char *text);
uint32_t rks_define_node(rks_defs *defs, const char *name, const char *class_name, uint32_t parent);
uint32_t rks_define_process(rks_defs *defs, const char *name, uint32_t node);
uint32_t rks_define_location(rks_defs *defs, const char *name, OTF2_LocationType type,
                             uint32_t process, uint64_t events);
/* Gives a location a property that has no value, such as RKS_PROPERTY_ASIDE. */
void rks_define_location_flag(rks_defs *defs, uint32_t location, const char *name);
uint32_t rks_define_region(rks_defs *defs, const char *name, OTF2_Paradigm paradigm,
                           OTF2_RegionRole role, const char *file, uint32_t line);
uint32_t rks_define_attribute(rks_defs *defs, const char *name, rks_type type);

/* Says which location is each of a paradigm's ranks (NULL: location r is rank r). For MPI that
 * sets the world ranks. Returns a communicator of them all. */
uint32_t rks_define_world(rks_defs *defs, OTF2_Paradigm paradigm, const uint32_t *locations,
                          uint32_t count);
/* A communicator of some of those ranks. */
uint32_t rks_define_comm(rks_defs *defs, const char *name, OTF2_Paradigm paradigm,
                         const uint32_t *ranks, uint32_t count);

uint32_t rks_define_metric_member(rks_defs *defs, const char *name, const char *unit,
                                  OTF2_MetricMode mode, rks_type value_type);
uint32_t rks_define_metric(rks_defs *defs, const uint32_t *members, uint8_t count,
                           OTF2_MetricOccurrence occurrence);
/* Places the ranks of `comm` in row-major order, as MPI_Cart_create does. */
uint32_t rks_define_topology(rks_defs *defs, const char *name, uint32_t comm,
                             const rks_dimension *dimensions, uint8_t count);

/* Any other kind, from its fields in the order of trace/records.h. */
uint32_t rks_define(rks_defs *defs, rks_def_kind kind, const uint64_t *fields);

/* For sources with ids of their own. References are ids; one that names nothing becomes RKS_NONE.
 */
void rks_defs_add(rks_defs *defs, rks_def_kind kind, uint64_t id, const uint64_t *fields);
void rks_defs_add_string(rks_defs *defs, uint64_t id, const char *text, size_t length);

#endif
