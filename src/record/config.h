/* Darshan's configuration: the file that DARSHAN_CONFIG_PATH names, and the variables that override
 * it. Each process reads it as it starts, so this needs only libc. */
#ifndef RKS_RECORD_CONFIG_H
#define RKS_RECORD_CONFIG_H

#include "record/mapped.h"
#include "record/pattern.h"

#define RKS_ENV_CONFIG "DARSHAN_CONFIG_PATH"

/* The modules that we write. A layer's number is that of its module. */
enum {
    RKS_MODULE_DXT_POSIX = RKS_LAYERS,
    RKS_MODULE_DXT_MPIIO,
    RKS_MODULE_LUSTRE,
    RKS_MODULE_HEATMAP
};

typedef struct rks_name_rule {
    struct rks_name_rule *next;
    uint32_t modules;     /* a bit for each */
    rks_pattern *pattern; /* NULL matches every name */
} rks_name_rule;

typedef struct rks_config {
    uint32_t disabled_modules;
    bool process_excluded; /* by its program or rank; then every module is disabled */
    bool keeps_ranks_apart;
    rks_name_rule *excluded, *included;
    /* Each is empty unless it is set. */
    char job_id_variable[128];
    char path[RKS_MAPPED_NAME_LIMIT]; /* of the file, absolute */
    char log_folder[RKS_MAPPED_NAME_LIMIT];
    char tmp[RKS_MAPPED_NAME_LIMIT];
} rks_config;

typedef void rks_config_warn_fn(void *user, const char *setting, const char *fault);

/* As in Darshan, a faulty setting is skipped. `warn` may be NULL. `rank` is -1 outside a launch. */
void rks_config_load(rks_config *config, const char *program, int32_t rank,
                     rks_config_warn_fn *warn, void *user);
void rks_config_release(rks_config *config);

static inline bool rks_config_enables(const rks_config *config, unsigned module)
{
    return !(config->disabled_modules >> module & 1);
}

/* Whether one of the rules is for this module and name. Safe in a signal handler. */
static inline bool rks_rules_match(const rks_name_rule *rule, unsigned module, const char *name)
{
    for (; rule; rule = rule->next)
        if (rule->modules >> module & 1 &&
            (!rule->pattern || rks_pattern_matches(rule->pattern, name)))
            return true;
    return false;
}

static inline bool rks_config_excludes(const rks_config *config, unsigned module, const char *name)
{
    return !rks_config_enables(config, module) ||
           (rks_rules_match(config->excluded, module, name) &&
            !rks_rules_match(config->included, module, name));
}

#endif
