/* Writes a callgrind file for initialisation, for each event and for finalisation. */
#include "base/text.h"
#include "export/callgrind_format.h"
#include "export/pmon.h"
#include "export/pmon_folder.h"
#include "formats/pmon/domains.h"
#include "formats/pmon/job.h"
#include "formats/pmon/stream.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The format's counters are unsigned, so memory that is given back has counters of its own. */
enum {
    CPU,
    VMEM,
    USER,
    SYSTEM,
    WALL,
    RSS,
    MALLOC,
    ALLOCATIONS,
    FREES,
    VMEM_FREED,
    RSS_FREED,
    COSTS
};

static const char *const COST_NAMES[COSTS] = {
    "cpu_cpu",    "mem_vmem",    "cpu_user",   "cpu_sys",        "cpu_real",     "mem_rss",
    "mem_malloc", "mem_nallocs", "mem_nfrees", "mem_vmem_freed", "mem_rss_freed"};

static const size_t SUMMED_UPWARDS[] = {VMEM, RSS, VMEM_FREED, RSS_FREED};

typedef struct node {
    rks_callgrind_function function;
    uint32_t name; /* in `texts` */
    size_t end;    /* of its descendants, which follow it */
    uint64_t self[COSTS];
    uint64_t total[COSTS];
} node;

typedef RKS_ARRAY(node) tree;

typedef struct exporter {
    const char *output;
    rks_output *folder;
    char *stem;
    rks_pmon_domains domains;
    rks_names texts;
    rks_map lines; /* of the file being written, by name */
    tree phase;
    tree outside; /* the spans of no phase, which share one file */
} exporter;

/* The index of a text and suffix that stay valid, or RKS_NONE if memory is short. */
static uint32_t intern(exporter *out, const char *text, const char *suffix)
{
    char *joined = rks_format("%s%s", text, suffix);
    uint32_t index = joined ? rks_names_add(&out->texts, joined, strlen(joined)) : RKS_NONE;
    free(joined);
    return index;
}

static tree *tree_of(exporter *out, const rks_pmon_span *span)
{
    return span->phase == RKS_PMON_OUTSIDE ? &out->outside : &out->phase;
}

static rks_status enter(void *user, rks_pmon_span *span, rks_error *err)
{
    exporter *out = user;
    tree *nodes = tree_of(out, span);
    const rks_pmon_label *label = span->label;
    const char *domain = rks_pmon_domain_of(&out->domains, label->kind, label->name);
    uint32_t object = intern(out, domain ? domain : label->kind, ".so");
    uint32_t file = intern(out, label->kind, ".cxx");
    node added = {.name = rks_names_add(&out->texts, label->name, strlen(label->name))};
    if (object == RKS_NONE || file == RKS_NONE || added.name == RKS_NONE)
        return rks_fail_memory(err);
    added.function = (rks_callgrind_function){.file = out->texts.texts.items[file],
                                              .object = out->texts.texts.items[object],
                                              .name = label->name};
    if (!domain && span->parent)
        added.function.object = nodes->items[span->parent->tag].function.object;
    span->tag = nodes->count;
    return rks_array_push(nodes, added) ? RKS_OK : rks_fail_memory(err);
}

static uint64_t counter(double value)
{
    return value > 0 ? (uint64_t)RKS_MIN(value, 1e18) : 0;
}

static void count_costs(const double *fields, uint64_t *costs)
{
    costs[CPU] = counter(rks_pmon_cpu(fields));
    costs[USER] = counter(fields[RKS_PMON_USER]);
    costs[SYSTEM] = counter(fields[RKS_PMON_SYSTEM]);
    costs[WALL] = counter(fields[RKS_PMON_WALL]);
    costs[VMEM] = counter(fields[RKS_PMON_VMEM]);
    costs[VMEM_FREED] = counter(-fields[RKS_PMON_VMEM]);
    costs[RSS] = counter(fields[RKS_PMON_RSS]);
    costs[RSS_FREED] = counter(-fields[RKS_PMON_RSS]);
    costs[MALLOC] = counter(fields[RKS_PMON_MALLOC]);
    costs[ALLOCATIONS] = counter(fields[RKS_PMON_ALLOCATIONS]);
    costs[FREES] = counter(fields[RKS_PMON_FREES]);
}

static void settle(tree *nodes, const rks_pmon_span *span)
{
    node *own = &nodes->items[span->tag];
    double self[RKS_PMON_FIELDS];
    for (size_t i = 0; i < RKS_PMON_FIELDS; i++)
        self[i] = span->cost[i] - span->nested[i];
    count_costs(self, own->self);
    count_costs(span->cost, own->total);
    own->end = nodes->count;
    for (size_t i = 0; i < RKS_COUNT(SUMMED_UPWARDS); i++) {
        size_t cost = SUMMED_UPWARDS[i];
        own->total[cost] = own->self[cost];
        for (size_t child = span->tag + 1; child < own->end; child = nodes->items[child].end)
            own->total[cost] += nodes->items[child].total[cost];
    }
}

/* There is no source code, so each name gets a line of its own, in order of first use. */
static bool assign_line(rks_map *lines, node *named)
{
    named->function.line = rks_map_get(lines, named->name);
    if (named->function.line != RKS_NONE) return true;
    named->function.line = (uint32_t)lines->count;
    return rks_map_put(lines, named->name, named->function.line);
}

static rks_status write_nodes(exporter *out, const tree *nodes, FILE *file, rks_error *err)
{
    rks_callgrind profile = rks_callgrind_begin(file, NULL, COST_NAMES, COSTS);
    for (size_t i = 0; i < nodes->count; i++) {
        node *caller = &nodes->items[i];
        if (!assign_line(&out->lines, caller)) return rks_fail_memory(err);
        rks_callgrind_self(&profile, &caller->function, caller->self);
        for (size_t child = i + 1; child < caller->end; child = nodes->items[child].end) {
            node *callee = &nodes->items[child];
            if (!assign_line(&out->lines, callee)) return rks_fail_memory(err);
            rks_callgrind_call(&profile, &caller->function, &callee->function, 1, callee->total);
        }
    }
    return RKS_OK;
}

static rks_status write_tree(exporter *out, tree *nodes, const char *part, rks_error *err)
{
    char *name = rks_format("%s.%s.cgc.out", out->stem, part);
    if (!name) return rks_fail_memory(err);
    FILE *file = NULL;
    rks_status status = rks_pmon_file_create(out->folder, out->output, name, &file, err);
    if (status == RKS_OK) status = write_nodes(out, nodes, file, err);
    status = rks_pmon_file_finish(file, out->output, status, err);
    free(name);
    rks_map_release(&out->lines);
    out->lines = (rks_map){0};
    nodes->count = 0;
    return status;
}

static rks_status leave(void *user, const rks_pmon_span *span, rks_error *err)
{
    exporter *out = user;
    settle(tree_of(out, span), span);
    if (!rks_pmon_is_phase(span)) return RKS_OK;
    if (span->phase != RKS_PMON_EVENT) return write_tree(out, &out->phase, span->label->step, err);
    char part[32];
    snprintf(part, sizeof part, "evt.%04" PRIu64, span->event);
    return write_tree(out, &out->phase, part, err);
}

/* "X" for a path that ends in "X.pmon.gz", "X.pmon.stream" or "X.stream". */
static char *stem_of(const char *path)
{
    static const char *const suffixes[] = {".gz", ".stream", ".pmon"};
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    size_t length = strlen(name);
    for (size_t i = 0; i < RKS_COUNT(suffixes); i++) {
        size_t cut = strlen(suffixes[i]);
        if (length > cut && strncasecmp(name + length - cut, suffixes[i], cut) == 0) length -= cut;
    }
    return strndup(name, length);
}

static rks_status export_all(rks_context *ctx, const char *path, exporter *out,
                             rks_pmon_labels *labels, rks_error *err)
{
    static const rks_pmon_visitor visitor = {RKS_PMON_NODE, enter, leave, NULL};
    if (!out->stem) return rks_fail_memory(err);
    RKS_TRY(rks_pmon_refuse_window(ctx, "callgrind export", err));
    RKS_TRY(rks_pmon_domains_from_option(&out->domains, ctx, err));
    RKS_TRY(rks_output_begin_folder(out->output, &out->folder, err));
    RKS_TRY(rks_pmon_read_shelf_of(ctx, path, rks_pmon_domains_from_entry, &out->domains, err));
    RKS_TRY(rks_pmon_visit_file(ctx, path, labels, &visitor, out, NULL, err));
    if (out->outside.count) RKS_TRY(write_tree(out, &out->outside, "outside", err));
    return rks_output_commit(out->folder, err);
}

rks_status rks_pmon_export_callgrind(rks_context *ctx, const char *path, const char *output,
                                     rks_error *err)
{
    exporter out = {.output = output, .stem = stem_of(path)};
    rks_pmon_labels labels = {0};
    rks_status status = export_all(ctx, path, &out, &labels, err);
    rks_pmon_labels_release(&labels);
    rks_output_close(out.folder);
    rks_pmon_domains_release(&out.domains);
    rks_names_release(&out.texts);
    free(out.phase.items);
    free(out.outside.items);
    free(out.stem);
    return status;
}
