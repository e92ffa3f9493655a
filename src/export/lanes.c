#include "export/lanes.h"

#include "base/team.h"
#include "trace/pass.h"
#include <stdlib.h>
#include <string.h>

/* The viewer's default palette on a light page. */
const rks_colour rks_group_colours[RKS_GROUP_LIMIT] = {
    {0xB5, 0xD0, 0xEC}, {0xE2, 0x57, 0x1B}, {0x5D, 0x3A, 0x9B},
    {0x12, 0x89, 0x7B}, {0xF2, 0xC2, 0x30}, {0x8B, 0x92, 0x9C},
};

typedef struct painter {
    uint64_t since; /* the time up to which the location is painted */
    rks_lane lane;
    RKS_ARRAY(uint32_t) stack;
    /* Per pixel and group, by how much its cover exceeds that of the pixel before. */
    double (*rises)[RKS_GROUP_LIMIT];
    char apart[64]; /* keeps the workers off each other's cache lines */
} painter;

typedef struct painting {
    rks_trace *trace;
    const rks_lanes *lanes;
    double pixels_per_tick;
    painter *painters;
    uint32_t *starts; /* of each lane, among the locations */
} painting;

static inline void note_edge(painter *own, size_t group, double x, double sign)
{
    int pixel = (int)x;
    own->rises[pixel][group] += sign * (pixel + 1 - x);
    own->rises[pixel + 1][group] += sign * (x - pixel);
}

static rks_status begin_location(void *user, const rks_visit *visit, rks_error *err)
{
    const painting *work = user;
    painter *own = &work->painters[visit->worker];
    size_t size = ((size_t)work->lanes->width + 2) * sizeof *own->rises;
    if (!own->rises && !(own->rises = malloc(size))) return rks_fail_memory(err);
    if (visit->begins_task) memset(own->rises, 0, size);
    own->stack.count = 0;
    own->since = work->lanes->begin;
    return RKS_OK;
}

static rks_status paint_batch(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    const painting *work = user;
    const rks_lanes *lanes = work->lanes;
    const rks_region *regions = rks_trace_defs(work->trace)->regions;
    painter *own = &work->painters[visit->worker];
    uint64_t since = own->since;
    double left = (double)(since - lanes->begin) * work->pixels_per_tick;
    if (!rks_array_reserve(&own->stack, batch->count)) return rks_fail_memory(err);
    for (size_t i = 0; i < batch->count; i++) {
        if (!rks_event_is_call(batch->kinds[i])) continue;
        uint64_t time = RKS_MIN(RKS_MAX(batch->times[i], lanes->begin), lanes->end);
        double right = (double)(time - lanes->begin) * work->pixels_per_tick;
        if (own->stack.count && time > since) {
            rks_bar bar = {own->stack.items[own->stack.count - 1], (int)left, (int)right};
            size_t group = regions[bar.region].group;
            note_edge(own, group, left, 1);
            note_edge(own, group, right, -1);
            own->lane.ticks[group] += (double)(time - since);
            if (lanes->least_bar && bar.right - bar.left >= lanes->least_bar &&
                !rks_array_push(&own->lane.bars, bar))
                return rks_fail_memory(err);
        }
        since = time;
        left = right;
        if (batch->kinds[i] == RKS_EVENT_ENTER)
            own->stack.items[own->stack.count++] = batch->args[i];
        else
            own->stack.count--;
    }
    own->since = since;
    visit->has_enough = since >= lanes->end;
    return RKS_OK;
}

static uint8_t to_byte(double value)
{
    return (uint8_t)RKS_MIN(RKS_MAX(value + 0.5, 0), UINT8_MAX);
}

static void mix_colours(const painter *own, double locations, rks_colour *pixels, int width)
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

static rks_status end_location(void *user, const rks_visit *visit, rks_error *err)
{
    (void)err;
    const painting *work = user;
    const rks_lanes *lanes = work->lanes;
    painter *own = &work->painters[visit->worker];
    if (!visit->ends_task) return RKS_OK;
    lanes->lanes[visit->task] = own->lane;
    own->lane = (rks_lane){0};
    mix_colours(own, work->starts[visit->task + 1] - work->starts[visit->task],
                lanes->pixels + visit->task * (size_t)lanes->width, lanes->width);
    return RKS_OK;
}

rks_status rks_lanes_paint(rks_context *ctx, rks_trace *trace, rks_lanes *lanes, rks_error *err)
{
    unsigned threads = rks_workers(ctx);
    size_t room = (size_t)lanes->count + 1;
    lanes->lanes = calloc(room, sizeof *lanes->lanes);
    lanes->pixels = calloc(room * (size_t)lanes->width, sizeof(rks_colour));
    painting work = {trace, lanes, lanes->width / (double)(lanes->end - lanes->begin),
                     calloc(threads, sizeof(painter)), calloc(room, sizeof(uint32_t))};
    for (unsigned lane = 1; work.starts && lane <= lanes->count; lane++)
        work.starts[lane] = (uint32_t)rks_team_share(lanes->location_count, lane, lanes->count);
    rks_pass pass = {trace,
                     {&work, paint_batch, begin_location, end_location},
                     RKS_PASS_CALLS,
                     "Drawing",
                     .locations = lanes->locations,
                     .task_starts = work.starts,
                     .task_count = lanes->count};
    rks_status status = lanes->lanes && lanes->pixels && work.painters && work.starts
                            ? rks_pass_run(ctx, &pass, err)
                            : rks_fail_memory(err);
    for (unsigned worker = 0; work.painters && worker < threads; worker++) {
        free(work.painters[worker].lane.bars.items);
        free(work.painters[worker].stack.items);
        free(work.painters[worker].rises);
    }
    free(work.painters);
    free(work.starts);
    return status;
}

void rks_lanes_release(rks_lanes *lanes)
{
    for (uint32_t i = 0; lanes->lanes && i < lanes->count; i++)
        free(lanes->lanes[i].bars.items);
    free(lanes->lanes);
    free(lanes->pixels);
}
