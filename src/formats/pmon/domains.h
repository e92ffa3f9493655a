/* Which domain, such as "calo" or "muon", each algorithm belongs to. */
#ifndef RKS_FORMATS_PMON_DOMAINS_H
#define RKS_FORMATS_PMON_DOMAINS_H

#include "base/context.h"
#include "base/map.h"
#include "formats/pmon/shelf.h"

/* The domain of the framework's own sequences. */
#define RKS_PMON_ADMIN "admin"
/* Stands for the domain of a component that has neither an entry nor a known caller. */
#define RKS_PMON_UNASSIGNED "unassigned"

/* Starts as {0}. */
typedef struct rks_pmon_domains {
    rks_names algorithms;
    RKS_ARRAY(const char *) by_algorithm; /* NULL for one that the user took out */
    size_t from_option;                   /* how many of the first entries the user gave */
    rks_names texts;
} rks_pmon_domains;

/* Takes the map in the file of the "domains" option. Call it first: earlier entries win. */
rks_status rks_pmon_domains_from_option(rks_pmon_domains *domains, const rks_context *ctx,
                                        rks_error *err);
/* A rks_pmon_shelf_fn that takes the job's own map from its metadata. */
rks_status rks_pmon_domains_from_entry(void *domains, const rks_pmon_entry *entry, rks_error *err);
void rks_pmon_domains_release(rks_pmon_domains *domains);

/* A span's own domain: its kind, or for a component its entry. NULL if it takes its parent's. */
const char *rks_pmon_domain_of(const rks_pmon_domains *domains, const char *kind, const char *name);

#endif
