#include "formats/pmon/stream.h"

#include "formats/pmon/fields.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 1000, CLOCKS = RKS_PMON_VMEM, BOTH_ROLES = RKS_PMON_ROW | RKS_PMON_NODE };

typedef struct walk {
    rks_context *ctx;
    rks_pmon_source *source;
    rks_pmon_labels *labels;
    const rks_pmon_visitor *visitor;
    void *user;
    uint64_t line;
    uint64_t spans;
    uint64_t events;
    enum { BEFORE_FINALISE, IN_FINALISE, AFTER_FINALISE } progress;
    bool warned_of_recursion;
    /* The latest span of each label that can be open outside the graph. */
    RKS_ARRAY(rks_pmon_span) rows;
    size_t depth;
    rks_pmon_span nodes[DEEPEST];
} walk;

static rks_status enter(walk *w, rks_pmon_span *span, const rks_pmon_label *label,
                        const double *values, rks_error *err)
{
    span->label = label;
    span->number = w->spans++;
    span->event = w->events - 1;
    span->line = w->line;
    memcpy(span->start, values, sizeof span->start);
    memset(span->nested, 0, sizeof span->nested);
    return span->roles & w->visitor->roles ? w->visitor->enter(w->user, span, err) : RKS_OK;
}

/* `stop` is NULL for a span that never stops. */
static rks_status leave(walk *w, rks_pmon_span *span, const double *stop, rks_error *err)
{
    span->finished = stop != NULL;
    if (stop) {
        memcpy(span->stop, stop, sizeof span->stop);
        memcpy(span->cost, stop, CLOCKS * sizeof *stop);
        for (size_t i = CLOCKS; i < RKS_PMON_FIELDS; i++)
            span->cost[i] = stop[i] - span->start[i];
    } else {
        memcpy(span->cost, span->nested, sizeof span->cost);
    }
    if (span->parent)
        for (size_t i = 0; i < RKS_PMON_FIELDS; i++)
            span->parent->nested[i] += span->cost[i];
    return span->roles & w->visitor->roles ? w->visitor->leave(w->user, span, err) : RKS_OK;
}

static rks_status push_node(walk *w, rks_pmon_label *label, rks_pmon_phase root_phase,
                            unsigned roles, const double *values, rks_error *err)
{
    if (w->depth == DEEPEST)
        return rks_fail(err, RKS_ERR_LIMIT, "%s: line %" PRIu64 ": spans nest more than %d deep",
                        rks_pmon_source_name(w->source), w->line, DEEPEST);
    rks_pmon_span *span = &w->nodes[w->depth];
    span->parent = w->depth++ ? span - 1 : NULL;
    span->phase = span->parent ? span->parent->phase : root_phase;
    span->roles = roles;
    span->is_recursive = label->open_nodes++ > 0;
    if (span->is_recursive && !w->warned_of_recursion) {
        w->warned_of_recursion = true;
        rks_warn(w->ctx,
                 "%s: line %" PRIu64 ": %s starts within itself; PerfMon keeps one clock per name, "
                 "so the times of the outer call may be wrong",
                 rks_pmon_source_name(w->source), w->line, label->name);
    }
    return enter(w, span, label, values, err);
}

static rks_status pop_node(walk *w, const double *stop, rks_error *err)
{
    rks_pmon_span *span = &w->nodes[--w->depth];
    w->labels->all.items[span->label->index]->open_nodes--;
    return leave(w, span, stop, err);
}

static rks_status abandon_nodes(walk *w, size_t kept, rks_error *err)
{
    while (w->depth > kept) {
        const rks_pmon_span *span = &w->nodes[w->depth - 1];
        rks_pmon_source_blame(w->source, span->line,
                              "/%s/%s never stops, and is left out of the statistics",
                              span->label->step, span->label->name);
        RKS_TRY(pop_node(w, NULL, err));
    }
    return RKS_OK;
}

static rks_pmon_span *open_row_of(const walk *w, const rks_pmon_label *label)
{
    if (label->open_row == RKS_NONE) return NULL;
    rks_pmon_span *row = &w->rows.items[label->open_row];
    return row->roles ? row : NULL;
}

static rks_status close_row(walk *w, rks_pmon_span *row, const double *stop, rks_error *err)
{
    RKS_TRY(leave(w, row, stop, err));
    row->roles = 0;
    return RKS_OK;
}

static rks_status start_row(walk *w, rks_pmon_label *label, const double *values, rks_error *err)
{
    if (label->open_row == RKS_NONE) {
        if (!rks_array_push(&w->rows, (rks_pmon_span){0})) return rks_fail_memory(err);
        label->open_row = (uint32_t)w->rows.count - 1;
    }
    rks_pmon_span *row = &w->rows.items[label->open_row];
    if (row->roles) RKS_TRY(close_row(w, row, NULL, err));
    row->roles = RKS_PMON_ROW;
    row->phase = w->depth ? w->nodes[0].phase : RKS_PMON_OUTSIDE;
    return enter(w, row, label, values, err);
}

/* Ends the open root at a moment given by absolute values. */
static rks_status close_root_at(walk *w, const double *now, rks_error *err)
{
    RKS_TRY(abandon_nodes(w, 1, err));
    double stop[RKS_PMON_FIELDS];
    for (size_t i = 0; i < RKS_PMON_FIELDS; i++)
        stop[i] = i < CLOCKS ? now[i] - w->nodes[0].start[i] : now[i];
    return pop_node(w, stop, err);
}

/* The writer opens finalisation's slice late, so the phase gets a root of its own. */
static rks_status begin_finalise(walk *w, const double *now, rks_error *err)
{
    /* Only the first event closes initialisation's slice, and a job may have none. */
    if (w->depth && w->nodes[0].phase == RKS_PMON_INITIALISE) RKS_TRY(close_root_at(w, now, err));
    RKS_TRY(abandon_nodes(w, 0, err));
    static const char root[] = "/fin/" RKS_PMON_SLICE;
    rks_pmon_label *label = NULL;
    RKS_TRY(rks_pmon_label_of(w->labels, root, strlen(root), false, &label, err));
    w->progress = IN_FINALISE;
    return push_node(w, label, RKS_PMON_FINALISE, RKS_PMON_NODE, now, err);
}

static rks_status on_start(walk *w, rks_pmon_label *label, const double *values, rks_error *err)
{
    if (label->is_monitor) return start_row(w, label, values, err);
    bool may_begin_phase = w->progress == BEFORE_FINALISE;
    if (label->phase == RKS_PMON_FINALISE) {
        /* A component that is finalised by another, or within an event, ends no phase. */
        bool at_top = w->depth == 0 || (w->depth == 1 && w->nodes[0].phase == RKS_PMON_INITIALISE);
        if (may_begin_phase && (at_top || label->is_slice)) RKS_TRY(begin_finalise(w, values, err));
        if (label->is_slice) return start_row(w, label, values, err);
    } else if (label->is_slice && may_begin_phase &&
               (label->phase == RKS_PMON_EVENT || w->events == 0)) {
        RKS_TRY(abandon_nodes(w, 0, err));
        w->events += label->phase == RKS_PMON_EVENT;
        return push_node(w, label, label->phase, BOTH_ROLES, values, err);
    }
    return push_node(w, label, RKS_PMON_OUTSIDE, BOTH_ROLES, values, err);
}

static rks_status stop_row(walk *w, rks_pmon_span *row, const double *values, rks_error *err)
{
    RKS_TRY(close_row(w, row, values, err));
    if (!row->label->is_slice || w->progress != IN_FINALISE) return RKS_OK;
    double now[RKS_PMON_FIELDS];
    for (size_t i = 0; i < RKS_PMON_FIELDS; i++)
        now[i] = i < CLOCKS ? row->start[i] + values[i] : values[i];
    w->progress = AFTER_FINALISE;
    return close_root_at(w, now, err);
}

static rks_status on_stop(walk *w, rks_pmon_label *label, const double *values, rks_error *err)
{
    rks_pmon_span *row = open_row_of(w, label);
    if (row) return stop_row(w, row, values, err);
    if (label->open_nodes && !(label->is_slice && label->phase == RKS_PMON_FINALISE)) {
        size_t depth = w->depth;
        while (w->nodes[depth - 1].label != label)
            depth--;
        RKS_TRY(abandon_nodes(w, depth, err));
        return pop_node(w, values, err);
    }
    bool closed_early = label->is_slice && label->phase == RKS_PMON_INITIALISE &&
                        w->progress != BEFORE_FINALISE && w->events == 0;
    if (!closed_early)
        rks_pmon_source_blame(w->source, w->line, "/%s/%s stops without a start; skipped",
                              label->step, label->name);
    return RKS_OK;
}

static rks_status on_line(walk *w, const rks_pmon_line *line, rks_error *err)
{
    if (line->text[0] == '#') return RKS_OK;
    w->line = line->number;
    rks_pmon_fields fields;
    rks_pmon_label *label = NULL;
    if (rks_pmon_split(line, &fields)) {
        rks_status status = rks_pmon_label_of(w->labels, line->text, fields.label_length,
                                              fields.type == RKS_PMON_STOP, &label, err);
        if (status == RKS_ERR_LIMIT) rks_error_prefix(err, "%s", rks_pmon_source_name(w->source));
        RKS_TRY(status);
    }
    /* A line that lost only its last digits still reads well. Just the job's last may lack its end.
     */
    bool ends_job = label && ((label->is_slice && label->phase == RKS_PMON_FINALISE) ||
                              w->progress == AFTER_FINALISE);
    if (!label || (line->unterminated && !ends_job)) {
        rks_pmon_source_blame(w->source, w->line, "%s; skipped",
                              line->unterminated ? "cut short" : "not a PerfMon record");
        return RKS_OK;
    }
    if (fields.type == RKS_PMON_START) return on_start(w, label, fields.values, err);
    if (fields.type == RKS_PMON_STOP) return on_stop(w, label, fields.values, err);
    return w->visitor->io ? w->visitor->io(w->user, label, fields.values, err) : RKS_OK;
}

static rks_status on_end(walk *w, rks_error *err)
{
    const char *name = rks_pmon_source_name(w->source);
    if (w->spans == 0) {
        rks_warn_damage(w->ctx, "%s: the stream has no spans; the job died before it wrote any",
                        name);
    } else if (w->depth) {
        const rks_pmon_span *last = &w->nodes[w->depth - 1];
        rks_warn_damage(w->ctx,
                        "%s: the stream ends within /%s/%s (line %" PRIu64 "), as when a job "
                        "crashes; unfinished spans are left out of the statistics",
                        name, last->label->step, last->label->name, last->line);
    } else if (w->progress != AFTER_FINALISE) {
        rks_warn_damage(w->ctx, "%s: the stream ends before finalisation, as when a job crashes",
                        name);
    }
    while (w->depth)
        RKS_TRY(pop_node(w, NULL, err));
    for (size_t i = 0; i < w->rows.count; i++)
        if (w->rows.items[i].roles) RKS_TRY(close_row(w, &w->rows.items[i], NULL, err));
    return RKS_OK;
}

static rks_status walk_lines(walk *w, rks_error *err)
{
    for (;;) {
        rks_pmon_line line;
        RKS_TRY(rks_pmon_source_line(w->source, &line, err));
        if (!line.text) return on_end(w, err);
        RKS_TRY(on_line(w, &line, err));
    }
}

rks_status rks_pmon_visit(rks_context *ctx, rks_pmon_source *source, rks_pmon_labels *labels,
                          const rks_pmon_visitor *visitor, void *user, rks_error *err)
{
    walk *w = calloc(1, sizeof *w);
    if (!w) return rks_fail_memory(err);
    w->ctx = ctx;
    w->source = source;
    w->labels = labels;
    w->visitor = visitor;
    w->user = user;
    rks_status status = walk_lines(w, err);
    free(w->rows.items);
    free(w);
    return status;
}

void rks_pmon_warn_no_stream(rks_context *ctx, const char *path)
{
    rks_warn_damage(ctx,
                    "%s: the tarball has no .stream member; look beside it for the job's .stream "
                    "or .pmonsd.txt file",
                    path);
}

rks_status rks_pmon_visit_file(rks_context *ctx, const char *path, rks_pmon_labels *labels,
                               const rks_pmon_visitor *visitor, void *user, bool *found,
                               rks_error *err)
{
    rks_pmon_source *source = NULL;
    bool has_stream = false;
    RKS_TRY(rks_pmon_source_open(ctx, path, &source, err));
    rks_status status = rks_pmon_source_find(source, RKS_PMON_PART_STREAM, &has_stream, err);
    if (found) *found = has_stream;
    if (status != RKS_OK) goto done;
    if (has_stream) {
        status = rks_pmon_visit(ctx, source, labels, visitor, user, err);
        /* Reading to the end checks the checksum. */
        if (status == RKS_OK)
            status = rks_pmon_source_find(source, RKS_PMON_PART_END, &has_stream, err);
    } else if (found && rks_pmon_source_is_tarball(source)) {
        rks_pmon_warn_no_stream(ctx, path);
    } else {
        status = rks_fail(err, RKS_ERR_FORMAT,
                          "%s holds no PerfMon stream, and so no calls; 'rankscope report' shows "
                          "what it does hold",
                          path);
    }
done:
    rks_pmon_source_close(source);
    return status;
}
