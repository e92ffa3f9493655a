/* The store's tables. docs/fleet.md describes them for people who write their own queries. */
#ifndef RKS_ANALYSIS_FLEET_SCHEMA_H
#define RKS_ANALYSIS_FLEET_SCHEMA_H

/* The application id reads "RKSF". */
#include <stdbool.h>

enum { RKS_FLEET_APPLICATION = 0x524B5346, RKS_FLEET_VERSION = 2 };

/* The statements that make a store of version 1, ending with NULL. */
extern const char *const rks_fleet_schema[];

/* By version: the statements that turn a store of that version into one of the next. */
extern const char *const rks_fleet_migrations[RKS_FLEET_VERSION];

/* Whether a file starts like a store, of any version. */
bool rks_fleet_is_store(const char *path);

#endif
