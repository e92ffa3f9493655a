#include "record/config.h"

#include "record/session.h"
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define BLANKS " \t\r\n"

/* Of a pair of settings, the second outweighs the first. */
enum { LEAVE_OUT, TAKE_IN };

typedef struct reading {
    rks_config *config;
    const char *program;
    int32_t rank;
    rks_config_warn_fn *warn;
    void *user;
    uint32_t modules[2];
    uint32_t program_named[2];
    uint32_t rank_named[2];
} reading;

static void complain(const reading *state, const char *setting, const char *fault)
{
    if (state->warn) state->warn(state->user, setting, fault);
}

/* The bits of the modules that an item of a list names. */
static uint32_t modules_named(const reading *state, const char *name)
{
    static const char *const names[] = {
        "POSIX", "MPI-IO", "STDIO", "H5F", "H5D", "DXT_POSIX", "DXT_MPIIO", "LUSTRE", "HEATMAP",
        /* Those that we never write. */
        "PNETCDF_FILE", "PNETCDF_VAR", "BG/Q", "MDHIM", "APXC", "APMPI", "DFS", "DAOS", "NULL"};
    if (strcmp(name, "*") == 0) return UINT32_MAX;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcasecmp(name, names[i]) == 0) return 1U << i;
    complain(state, name, "is no module of Darshan's");
    return 0;
}

static bool compile(const reading *state, regex_t *compiled, const char *text)
{
    bool sound = regcomp(compiled, text, REG_EXTENDED | REG_NOSUB) == 0;
    if (!sound) complain(state, text, "is no regular expression, and is skipped");
    return sound;
}

static uint32_t names_program(const reading *state, const char *text)
{
    regex_t compiled;
    if (!compile(state, &compiled, text)) return false;
    bool matches = regexec(&compiled, state->program, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

/* "*", a rank, or a range such as "4:7" in which either end may be missing. */
static uint32_t names_rank(const reading *state, const char *text)
{
    if (strcmp(text, "*") == 0) return true;
    char *end;
    long first = strtol(text, &end, 10);
    long last = first;
    if (*end == ':') last = *++end ? strtol(end, &end, 10) : RKS_MOST_RANKS;
    if (*end) complain(state, text, "is no rank or range of ranks, and is skipped");
    long rank = state->rank < 0 ? 0 : state->rank;
    return !*end && rank >= first && rank <= last;
}

typedef uint32_t item_fn(const reading *state, const char *item);

/* What `judge` says of the items between the commas, or-ed together. */
static uint32_t judge_list(const reading *state, const char *list, item_fn *judge)
{
    uint32_t all = 0;
    char *copy = list ? strdup(list) : NULL;
    char *rest = NULL;
    for (char *item = copy ? strtok_r(copy, ",", &rest) : NULL; item;
         item = strtok_r(NULL, ",", &rest))
        all |= judge(state, item);
    free(copy);
    return all;
}

/* A name that was meant to be left out must never get into the log. So an exclusion that we cannot
 * follow excludes everything. */
static void add_name_rules(reading *state, int side, char *patterns, const char *modules)
{
    rks_config *config = state->config;
    rks_name_rule **list = side == LEAVE_OUT ? &config->excluded : &config->included;
    uint32_t mask = modules ? judge_list(state, modules, modules_named) : UINT32_MAX;
    char *rest = NULL;
    for (char *text = strtok_r(patterns, ",", &rest); text; text = strtok_r(NULL, ",", &rest)) {
        regex_t checked;
        if (!compile(state, &checked, text)) continue;
        regfree(&checked);
        rks_pattern *pattern = rks_pattern_compile(text);
        if (!pattern)
            complain(state, text,
                     side == LEAVE_OUT
                         ? "is too long or has a back-reference, so it excludes every name"
                         : "is too long or has a back-reference, and is skipped");
        rks_name_rule *rule = pattern || side == LEAVE_OUT ? malloc(sizeof *rule) : NULL;
        if (rule) {
            *rule = (rks_name_rule){*list, mask, pattern};
            *list = rule;
        } else {
            free(pattern);
            config->process_excluded |= side == LEAVE_OUT;
        }
    }
}

#define KEEP_TEXT(place, text) (void)snprintf(place, sizeof(place), "%s", text)

/* These size or tune Darshan's own runtime. */
static bool is_without_effect(const char *key)
{
    static const char *const keys[] = {"MODMEM",
                                       "NAMEMEM",
                                       "MAX_RECORDS",
                                       "MEM_ALIGNMENT",
                                       "LOGHINTS",
                                       "DUMP_CONFIG",
                                       "INTERNAL_TIMING",
                                       "DXT_SMALL_IO_TRIGGER",
                                       "DXT_UNALIGNED_IO_TRIGGER"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strcasecmp(key, keys[i]) == 0) return true;
    return false;
}

static const char *const module_keys[] = {"MOD_DISABLE", "MOD_ENABLE"};
static const char *const program_keys[] = {"APP_EXCLUDE", "APP_INCLUDE"};
static const char *const rank_keys[] = {"RANK_EXCLUDE", "RANK_INCLUDE"};
static const char *const name_keys[] = {"NAME_EXCLUDE", "NAME_INCLUDE"};

/* False if the key is not one of a pair. */
static bool read_paired(reading *state, int side, const char *key, char *value, const char *modules)
{
    if (strcasecmp(key, module_keys[side]) == 0)
        state->modules[side] |= judge_list(state, value, modules_named);
    else if (strcasecmp(key, program_keys[side]) == 0)
        state->program_named[side] |= judge_list(state, value, names_program);
    else if (strcasecmp(key, rank_keys[side]) == 0)
        state->rank_named[side] |= judge_list(state, value, names_rank);
    else if (strcasecmp(key, name_keys[side]) == 0)
        add_name_rules(state, side, value, modules);
    else
        return false;
    return true;
}

static void read_line(reading *state, char *line)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    rks_config *config = state->config;
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    char *rest = NULL;
    const char *key = strtok_r(line, BLANKS, &rest);
    if (!key || *key == '#' || is_without_effect(key)) return;
    char *value = strtok_r(NULL, BLANKS, &rest);
    const char *modules = value ? strtok_r(NULL, BLANKS, &rest) : NULL;
    if (modules && *modules == '#') modules = NULL;
    if (strcasecmp(key, "DISABLE_SHARED_REDUCTION") == 0)
        config->keeps_ranks_apart = true;
    else if (!value)
        complain(state, key, "has no value, and is skipped");
    else if (strcasecmp(key, "JOBID") == 0)
        KEEP_TEXT(config->job_id_variable, value);
    else if (strcasecmp(key, "LOGPATH") == 0)
        KEEP_TEXT(config->log_folder, value);
    else if (strcasecmp(key, "MMAP_LOGPATH") == 0)
        KEEP_TEXT(config->tmp, value);
    else if (!read_paired(state, LEAVE_OUT, key, value, modules) &&
             !read_paired(state, TAKE_IN, key, value, modules))
        complain(state, key, "is no setting of Darshan's, and is skipped");
}

static void read_file(reading *state, const char *path)
{
    FILE *file = rks_absolute_path(state->config->path, path) ? fopen(path, "re") : NULL;
    char *line = NULL;
    size_t room = 0;
    /* Lines may also end in CR alone, and an exclusion that was missed would leak names. */
    while (file && getline(&line, &room, file) >= 0)
        for (char *rest = line; rest;)
            read_line(state, strsep(&rest, "\r"));
    if (!file || !feof(file)) complain(state, path, strerror(errno));
    free(line);
    if (file) (void)fclose(file);
}

/* Either variable of a pair replaces both settings of the file. */
static void override(const reading *state, const char *const keys[2], item_fn *judge,
                     uint32_t results[2])
{
    char names[2][32];
    for (int side = 0; side < 2; side++)
        (void)snprintf(names[side], sizeof names[side], "DARSHAN_%s", keys[side]);
    if (!rks_environment_has(names[0]) && !rks_environment_has(names[1])) return;
    for (int side = 0; side < 2; side++)
        results[side] = judge_list(state, rks_environment_text(names[side]), judge);
}

void rks_config_load(rks_config *config, const char *program, int32_t rank,
                     rks_config_warn_fn *warn, void *user)
{
    const uint32_t traces = 1U << RKS_MODULE_DXT_POSIX | 1U << RKS_MODULE_DXT_MPIIO;
    reading state = {config, program, rank, warn, user};
    const char *text = rks_environment_text(RKS_ENV_CONFIG);
    if (text) read_file(&state, text);

    override(&state, module_keys, modules_named, state.modules);
    override(&state, program_keys, names_program, state.program_named);
    override(&state, rank_keys, names_rank, state.rank_named);
    if (rks_environment_has(RKS_ENV_DXT)) state.modules[TAKE_IN] |= traces;
    if ((text = rks_environment_text("DARSHAN_JOBID"))) KEEP_TEXT(config->job_id_variable, text);
    if ((text = rks_environment_text("DARSHAN_LOGPATH"))) KEEP_TEXT(config->log_folder, text);
    if ((text = rks_environment_text("DARSHAN_MMAP_LOGPATH"))) KEEP_TEXT(config->tmp, text);
    config->keeps_ranks_apart |= rks_environment_has("DARSHAN_DISABLE_SHARED_REDUCTION");
    config->process_excluded |= (state.program_named[LEAVE_OUT] && !state.program_named[TAKE_IN]) ||
                                (state.rank_named[LEAVE_OUT] && !state.rank_named[TAKE_IN]);
    config->disabled_modules = config->process_excluded
                                   ? UINT32_MAX
                                   : (state.modules[LEAVE_OUT] | traces) & ~state.modules[TAKE_IN];
}

static void free_rules(rks_name_rule *rule)
{
    while (rule) {
        rks_name_rule *next = rule->next;
        free(rule->pattern);
        free(rule);
        rule = next;
    }
}

void rks_config_release(rks_config *config)
{
    free_rules(config->excluded);
    free_rules(config->included);
    config->excluded = config->included = NULL;
}
