#include "export/lanes.h"

#include "base/parallel.h"
#include "base/team.h"
#include "trace/calls.h"
#include <stdlib.h>
#include <string.h>

/* The viewer's default palette on a light page. */
const rks_colour rks_group_colours[RKS_GROUP_LIMIT] = {
    {0xB5, 0xD0, 0xEC}, {0xE2, 0x57, 0x1B}, {0x5D, 0x3A, 0x9B},
    {0x12, 0x89, 0x7B}, {0xF2, 0xC2, 0x30}, {0x8B, 0x92, 0x9C},
};

typedef struct brush {
    rks_calls *reader;
    RKS_ARRAY(uint32_t) stack;
    /* Per pixel and group, by how much its cover exceeds that of the pixel before. */
    double (*rises)[RKS_GROUP_LIMIT];
    char apart[64]; /* keeps the workers off each other's cache lines */
} brush;

typedef struct painting {
    rks_context *ctx;
    rks_trace *trace;
    const rks_lanes *lanes;
    double pixels_per_tick;
    brush *brushes;
} painting;

static inline void note_edge(brush *own, size_t group, double x, double sign)
{
    int pixel = (int)x;
    own->rises[pixel][group] += sign * (pixel + 1 - x);
    own->rises[pixel + 1][group] += sign * (x - pixel);
}

static rks_status paint_location(const painting *work, brush *own, rks_lane *lane,
                                 uint32_t location, rks_error *err)
{
    const rks_lanes *lanes = work->lanes;
    const rks_region *regions = rks_trace_defs(work->trace)->regions;
    RKS_TRY(rks_calls_start(own->reader, location, err));
    own->stack.count = 0;
    double left = 0;
    for (uint64_t since = lanes->begin; since < lanes->end;) {
        rks_batch batch;
        RKS_TRY(rks_calls_next(own->reader, &batch, err));
        if (batch.count == 0) break;
        if (!rks_array_reserve(&own->stack, batch.count)) return rks_fail_memory(err);
        for (size_t i = 0; i < batch.count; i++) {
            if (!rks_event_is_call(batch.kinds[i])) continue;
            uint64_t time = RKS_MIN(RKS_MAX(batch.times[i], lanes->begin), lanes->end);
            double right = (double)(time - lanes->begin) * work->pixels_per_tick;
            if (own->stack.count && time > since) {
                rks_bar bar = {own->stack.items[own->stack.count - 1], (int)left, (int)right};
                size_t group = regions[bar.region].group;
                note_edge(own, group, left, 1);
                note_edge(own, group, right, -1);
                lane->ticks[group] += (double)(time - since);
                if (lanes->least_bar && bar.right - bar.left >= lanes->least_bar &&
                    !rks_array_push(&lane->bars, bar))
                    return rks_fail_memory(err);
            }
            since = time;
            left = right;
            if (batch.kinds[i] == RKS_EVENT_ENTER)
                own->stack.items[own->stack.count++] = batch.args[i];
            else
                own->stack.count--;
        }
    }
    return RKS_OK;
}

static uint8_t to_byte(double value)
{
    return (uint8_t)RKS_MIN(RKS_MAX(value + 0.5, 0), UINT8_MAX);
}

static void mix_colours(const brush *own, double locations, rks_colour *pixels, int width)
{
    double red = UINT8_MAX;
    double green = UINT8_MAX;
    double blue = UINT8_MAX;
    for (int x = 0; x < width; x++) {
        for (size_t group = 0; group < RKS_GROUP_LIMIT; group++) {
            double rise = own->rises[x][group] / locations;
            red += rise * (rks_group_colours[group].red - UINT8_MAX);
            green += rise * (rks_group_colours[group].green - UINT8_MAX);
            blue += rise * (rks_group_colours[group].blue - UINT8_MAX);
        }
        pixels[x] = (rks_colour){to_byte(red), to_byte(green), to_byte(blue)};
    }
}

static rks_status paint_lane(void *job, size_t task, unsigned worker, rks_error *err)
{
    const painting *work = job;
    const rks_lanes *lanes = work->lanes;
    brush *own = &work->brushes[worker];
    size_t size = ((size_t)lanes->width + 2) * sizeof *own->rises;
    if (!own->reader) RKS_TRY(rks_calls_open(work->trace, &own->reader, err));
    if (!own->rises && !(own->rises = malloc(size))) return rks_fail_memory(err);
    memset(own->rises, 0, size);
    uint64_t first = rks_team_share(lanes->location_count, (unsigned)task, lanes->count);
    uint64_t end = rks_team_share(lanes->location_count, (unsigned)task + 1, lanes->count);
    rks_lane lane = {0};
    rks_status status = RKS_OK;
    for (uint64_t i = first; status == RKS_OK && i < end; i++)
        status = paint_location(work, own, &lane, lanes->locations[i], err);
    lanes->lanes[task] = lane;
    mix_colours(own, (double)(end - first), lanes->pixels + task * (size_t)lanes->width,
                lanes->width);
    rks_progress_add(work->ctx, 1);
    return status;
}

rks_status rks_lanes_paint(rks_context *ctx, rks_trace *trace, rks_lanes *lanes, rks_error *err)
{
    unsigned threads = rks_workers(ctx);
    lanes->lanes = calloc((size_t)lanes->count + 1, sizeof *lanes->lanes);
    lanes->pixels = calloc(((size_t)lanes->count + 1) * (size_t)lanes->width, sizeof(rks_colour));
    painting work = {ctx, trace, lanes, lanes->width / (double)(lanes->end - lanes->begin),
                     calloc(threads, sizeof(brush))};
    rks_progress_begin(ctx, "Drawing", lanes->count);
    rks_status status = lanes->lanes && lanes->pixels && work.brushes
                            ? rks_parallel(ctx, threads, lanes->count, paint_lane, &work, err)
                            : rks_fail_memory(err);
    for (unsigned worker = 0; work.brushes && worker < threads; worker++) {
        rks_calls_close(work.brushes[worker].reader);
        free(work.brushes[worker].stack.items);
        free(work.brushes[worker].rises);
    }
    free(work.brushes);
    return status;
}

void rks_lanes_release(rks_lanes *lanes)
{
    for (uint32_t i = 0; lanes->lanes && i < lanes->count; i++)
        free(lanes->lanes[i].bars.items);
    free(lanes->lanes);
    free(lanes->pixels);
}
