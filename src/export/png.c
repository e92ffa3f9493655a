/* The picture's layout: a title and a legend above the lanes, ranks to the left and time below. */
#include "export/png.h"

#include "base/team.h"
#include "base/text.h"
#include "export/lanes.h"
#include "trace/gpu.h"
#include "trace/title.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Lengths are in units, which are pixels at the usual width. */
enum {
    USUAL_WIDTH = 1600,
    MOST_PIXELS = 8000,
    MARGIN = 20,
    HEAD = 84,
    FOOT = 44,
    TICK = 5,
    LINE = 18,
    TALLEST_LANE = 30,
    USUAL_PLOT = 800,
    TALLEST_PLOT = 1200,
    WIDEST_LABEL = 240,
};

static const rks_colour INK = {0x1A, 0x22, 0x30};
static const rks_colour MUTED = {0x5D, 0x68, 0x79};
static const rks_colour WHITE = {0xFF, 0xFF, 0xFF};
static const rks_colour ALARM = {0xC2, 0x2F, 0x2A};

typedef struct picture {
    rks_context *ctx;
    rks_trace *trace;
    const rks_defs *defs;
    rks_scope scope;
    uint32_t *locations;
    rks_lanes lanes;
    rks_canvas canvas;
    double unit;
    int left; /* of the plot */
    int top;
    int height;
} picture;

static int units(const picture *out, double count)
{
    return (int)RKS_MAX(lround(count * out->unit), 1);
}

static rks_pen pen(const picture *out, float size, rks_colour colour)
{
    return (rks_pen){size * (float)out->unit, colour};
}

static double seconds_at(const picture *out, uint64_t time)
{
    uint64_t origin = out->defs->origin;
    return rks_defs_seconds(out->defs,
                            time >= origin ? (double)(time - origin) : -(double)(origin - time));
}

/* The least of 1, 2, 5, 10, 20, ... and their tenths that is not below `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    if (power >= least) return power;
    if (2 * power >= least) return 2 * power;
    return (5 * power >= least ? 5 : 10) * power;
}

typedef struct label {
    char text[256];
} label;

static label label_of(const picture *out, uint32_t row)
{
    const rks_location *location = &out->defs->locations[out->locations[row]];
    label name;
    if (location->rank >= out->defs->mpi_rank_count)
        snprintf(name.text, sizeof name.text, "%s", location->name);
    else if (location->thread == 0)
        snprintf(name.text, sizeof name.text, "rank %u", location->rank);
    else
        snprintf(name.text, sizeof name.text, "%u: %s", location->rank, location->name);
    return name;
}

static int y_of(const picture *out, double row)
{
    return out->top + (int)(row * out->height / out->lanes.location_count);
}

/* Rows are labelled at round steps, and where that is not every row, at main threads if it can. */
static uint32_t next_labelled(const picture *out, uint32_t row)
{
    uint32_t rows = out->lanes.location_count;
    double least = (double)units(out, LINE) * rows / out->height;
    if (least <= 1) return row + 1;
    uint32_t step = (uint32_t)round_step(least * 1.5);
    for (uint32_t next = row + step; next < rows && next < row + 2 * step; next++)
        if (out->defs->locations[out->locations[next]].thread == 0) return next;
    return row + step;
}

static int widest_label(const picture *out)
{
    int widest = 0;
    for (uint32_t row = 0; row < out->lanes.location_count; row = next_labelled(out, row)) {
        int width = rks_canvas_measure(&out->canvas, pen(out, 12, INK), label_of(out, row).text);
        widest = RKS_MAX(widest, width);
    }
    return RKS_MIN(widest, units(out, WIDEST_LABEL));
}

static void draw_row_axis(picture *out)
{
    rks_pen ink = pen(out, 12, MUTED);
    int right = out->left - units(out, 2 * TICK);
    for (uint32_t row = 0; row < out->lanes.location_count; row = next_labelled(out, row)) {
        label name = label_of(out, row);
        int y = y_of(out, row + 0.5);
        int width =
            RKS_MIN(rks_canvas_measure(&out->canvas, ink, name.text), units(out, WIDEST_LABEL));
        rks_canvas_write(&out->canvas, ink, right - width, y, width, name.text);
        rks_canvas_fill(&out->canvas, out->left - units(out, TICK), y, units(out, TICK),
                        units(out, 1), MUTED);
    }
}

static void draw_time_axis(picture *out)
{
    static const char *const unit_names[] = {"s", "ms", "µs", "ns"};
    double begin = seconds_at(out, out->lanes.begin);
    double length = rks_defs_seconds(out->defs, (double)(out->lanes.end - out->lanes.begin));
    double step = round_step(length * units(out, 110) / out->lanes.width);
    double scale = 1;
    size_t unit = 0;
    for (; unit + 1 < RKS_COUNT(unit_names) && fmax(fabs(begin), begin + length) * scale < 1;
         unit++)
        scale *= 1000;
    int decimals = (int)fmax(0, ceil(-log10(step * scale) - 1e-6));
    int bottom = out->top + out->height;
    rks_pen ink = pen(out, 12, MUTED);
    rks_canvas_fill(&out->canvas, out->left, bottom, out->lanes.width, units(out, 1), MUTED);
    double first = ceil(begin / step - 1e-6);
    for (int i = 0; i <= length / step && (first + i) * step <= begin + length + step * 1e-6; i++) {
        double time = (first + i) * step;
        int x =
            out->left + (int)fmin((time - begin) / length * out->lanes.width, out->lanes.width - 1);
        label name;
        snprintf(name.text, sizeof name.text, "%.*f %s", decimals, time * scale + 0.0,
                 unit_names[unit]);
        int width = rks_canvas_measure(&out->canvas, ink, name.text);
        rks_canvas_fill(&out->canvas, x, bottom, units(out, 1), units(out, TICK + 1), MUTED);
        rks_canvas_write(&out->canvas, ink, RKS_MIN(x - width / 2, out->canvas.width - width - 2),
                         bottom + units(out, LINE), width, name.text);
    }
}

static void draw_title(picture *out)
{
    rks_canvas *canvas = &out->canvas;
    label title;
    size_t length;
    const char *name = rks_path_title(rks_trace_file(out->trace), &length);
    snprintf(title.text, sizeof title.text, "%.*s", (int)RKS_MIN(length, 200), name);
    int y = units(out, 28);
    int x =
        rks_canvas_write(canvas, pen(out, 19, INK), out->left, y, out->lanes.width / 2, title.text);
    double seconds = rks_defs_seconds(out->defs, (double)(out->lanes.end - out->lanes.begin));
    uint32_t ranks = out->scope.rank_count;
    snprintf(title.text, sizeof title.text, "%s rank%s  ·  %s", rks_count(ranks).text,
             ranks == 1 ? "" : "s", rks_seconds(seconds).text);
    y += units(out, 2);
    x = rks_canvas_write(canvas, pen(out, 13, MUTED), x + units(out, 16), y, canvas->width,
                         title.text);
    const char *caveat =
        rks_trace_is_lossy(out->trace) ? "Short calls are missing from this file" : "";
    if (rks_context_damaged(out->ctx)) caveat = "Incomplete: the input is damaged";
    rks_canvas_write(canvas, pen(out, 13, ALARM), x + units(out, 16), y, canvas->width, caveat);
}

/* Each group that occurs, with its share of the time inside calls. */
static void draw_legend(picture *out)
{
    double ticks[RKS_GROUP_LIMIT] = {0};
    double total = 0;
    for (uint32_t lane = 0; lane < out->lanes.count; lane++) {
        for (size_t group = 0; group < RKS_GROUP_LIMIT; group++) {
            ticks[group] += out->lanes.lanes[lane].ticks[group];
            total += out->lanes.lanes[lane].ticks[group];
        }
    }
    rks_canvas *canvas = &out->canvas;
    int x = out->left;
    int y = units(out, 60);
    int side = units(out, 12);
    const char *names[RKS_GROUP_LIMIT];
    rks_name_groups(out->defs, names);
    if (total == 0) rks_canvas_write(canvas, pen(out, 13, MUTED), x, y, canvas->width, "No calls");
    for (size_t group = 0; group < RKS_GROUP_LIMIT; group++) {
        if (ticks[group] == 0) continue;
        rks_canvas_fill(canvas, x, y - side / 2, side, side, rks_group_colours[group]);
        x = rks_canvas_write(canvas, pen(out, 13, INK), x + units(out, LINE), y, canvas->width,
                             names[group]);
        x = rks_canvas_write(canvas, pen(out, 13, MUTED), x + units(out, 6), y, canvas->width,
                             rks_percent(ticks[group] / total).text);
        x += units(out, 24);
    }
}

static void draw_lanes(picture *out)
{
    const rks_lanes *lanes = &out->lanes;
    int gap = out->height >= (int)lanes->count * units(out, 8) ? units(out, 1) : 0;
    for (uint32_t lane = 0; lane < lanes->count; lane++) {
        int top = out->top + (int)rks_team_share((uint64_t)out->height, lane, lanes->count);
        int end = out->top + (int)rks_team_share((uint64_t)out->height, lane + 1, lanes->count);
        for (int y = top; y < end - gap; y++)
            memcpy(out->canvas.pixels + (size_t)y * (size_t)out->canvas.width + out->left,
                   lanes->pixels + (size_t)lane * (size_t)lanes->width,
                   (size_t)lanes->width * sizeof(rks_colour));
        for (size_t i = 0; i < lanes->lanes[lane].bars.count; i++) {
            const rks_bar *bar = &lanes->lanes[lane].bars.items[i];
            const rks_region *region = &out->defs->regions[bar->region];
            bool is_pale = region->group == RKS_GROUP_COMPUTE || region->group == RKS_GROUP_IO;
            rks_canvas_write(&out->canvas, pen(out, 11, is_pale ? INK : WHITE),
                             out->left + bar->left + units(out, TICK), (top + end - gap) / 2,
                             bar->right - bar->left - units(out, 2 * TICK), region->name);
        }
    }
}

static rks_status choose_rows(picture *out, rks_error *err)
{
    const rks_defs *defs = out->defs;
    out->lanes.locations = out->locations = calloc(defs->location_count + 1UL, sizeof(uint32_t));
    if (!out->locations) return rks_fail_memory(err);
    for (uint32_t row = 0; row < defs->location_count; row++) {
        uint32_t location = defs->locations_by_rank[row];
        if (rks_scope_has(&out->scope, defs, location) &&
            defs->locations[location].type != OTF2_LOCATION_TYPE_METRIC)
            out->locations[out->lanes.location_count++] = location;
    }
    return RKS_OK;
}

static rks_status choose_times(picture *out, rks_error *err)
{
    uint64_t first;
    uint64_t last;
    RKS_TRY(rks_trace_extent(out->trace, &first, &last, err));
    if (out->scope.begin > last || out->scope.end < first)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s has events from %s to %s; choose --begin and --end in that range",
                        rks_trace_name(out->trace), rks_seconds(seconds_at(out, first)).text,
                        rks_seconds(seconds_at(out, last)).text);
    out->lanes.begin = RKS_MIN(RKS_MAX(first, out->scope.begin), UINT64_MAX - 1);
    out->lanes.end = RKS_MAX(RKS_MIN(last, out->scope.end), out->lanes.begin + 1);
    return RKS_OK;
}

/* Without --height every row gets the same whole number of pixels, so that no stripes appear. */
static rks_status lay_out(picture *out, rks_error *err)
{
    int64_t width = USUAL_WIDTH;
    int64_t height = 0;
    RKS_TRY(rks_setting_integer(out->ctx, "width", 400, MOST_PIXELS, &width, err));
    RKS_TRY(rks_setting_integer(out->ctx, "height", 200, MOST_PIXELS, &height, err));
    out->unit = fmin(fmax((double)width / USUAL_WIDTH, fmin((double)width / 1100, 1)),
                     height ? (double)height / 200 : INFINITY);
    int frame = units(out, HEAD) + units(out, FOOT);
    int64_t rows = RKS_MAX(out->lanes.location_count, 1);
    if (!height) {
        int64_t lane =
            RKS_MIN((units(out, USUAL_PLOT) + rows / 2) / rows, units(out, TALLEST_LANE));
        int64_t rows_per_lane = (rows - 1) / units(out, TALLEST_PLOT) + 1;
        height = frame + (lane ? lane * rows : (rows - 1) / rows_per_lane + 1);
    }
    RKS_TRY(rks_canvas_open(&out->canvas, (int)width, (int)height, err));
    out->top = units(out, HEAD);
    out->height = (int)height - frame;
    out->left = units(out, MARGIN) + widest_label(out) + units(out, 2 * TICK);
    out->lanes.width = (int)width - out->left - units(out, MARGIN);
    out->lanes.count = RKS_MIN(out->lanes.location_count, (uint32_t)out->height);
    out->lanes.least_bar = out->height >= rows * units(out, 14) ? units(out, 60) : 0;
    return RKS_OK;
}

static rks_status draw(picture *out, rks_error *err)
{
    RKS_TRY(rks_scope_read(out->ctx, out->defs, &out->scope, err));
    RKS_TRY(choose_rows(out, err));
    RKS_TRY(lay_out(out, err));
    RKS_TRY(choose_times(out, err));
    RKS_TRY(rks_lanes_paint(out->ctx, out->trace, &out->lanes, err));
    draw_title(out);
    draw_legend(out);
    draw_lanes(out);
    draw_row_axis(out);
    draw_time_axis(out);
    return RKS_OK;
}

rks_status rks_export_png(rks_context *ctx, rks_trace *trace, const char *output, rks_error *err)
{
    picture out = {.ctx = ctx, .trace = trace, .defs = rks_trace_defs(trace)};
    rks_status status = draw(&out, err);
    if (status == RKS_OK) status = rks_canvas_save(&out.canvas, output, err);
    rks_canvas_release(&out.canvas);
    rks_lanes_release(&out.lanes);
    rks_scope_release(&out.scope);
    free(out.locations);
    return status;
}
