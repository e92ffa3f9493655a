/* Defines all that events refer to: the clock, regions, metrics, attributes and their texts. */
#include "formats/chrome/define.h"

#include "base/text.h"
#include "trace/define.h"
#include "trace/gpu.h"
#include <stdlib.h>

/* Times above this, in 2001, count from 1970. */
static const int64_t earliest_date = 1000000000000000000;

const rks_chrome_attribute rks_chrome_attributes[RKS_DETAILS] = {
    [RKS_DETAIL_STEP] = {RKS_ATTRIBUTE_STEP, RKS_TYPE_UINT64},
    [RKS_DETAIL_LAUNCH_DELAY] = {RKS_ATTRIBUTE_LAUNCH_DELAY, RKS_TYPE_INT64},
    [RKS_DETAIL_LAUNCH_THREAD] = {RKS_ATTRIBUTE_LAUNCH_THREAD, RKS_TYPE_UINT32},
    [RKS_DETAIL_BYTES] = {RKS_ATTRIBUTE_BYTES, RKS_TYPE_UINT64},
    [RKS_DETAIL_RESULT] = {"result", RKS_TYPE_INT64},
    [RKS_DETAIL_SHAPES] = {"shapes", RKS_TYPE_STRING},
    [RKS_DETAIL_TYPES] = {"types", RKS_TYPE_STRING},
    [RKS_DETAIL_GRID] = {"grid", RKS_TYPE_STRING},
    [RKS_DETAIL_BLOCK] = {"block", RKS_TYPE_STRING},
    [RKS_DETAIL_OPERATOR] = {"operator", RKS_TYPE_STRING},
    [RKS_DETAIL_FILE] = {"file", RKS_TYPE_STRING},
};

static void define_clock(rks_chrome_run *run)
{
    int64_t last = INT64_MIN;
    run->origin = INT64_MAX;
    for (const rks_chrome_file *file = run->files; file < run->files + run->file_count; file++) {
        if (!file->rows.count) continue;
        run->origin = RKS_MIN(run->origin, file->first + file->base);
        last = RKS_MAX(last, file->last + file->base);
    }
    run->length = (uint64_t)last - (uint64_t)run->origin;
    rks_define_clock(run->defs, 1000000000, 0, run->length,
                     run->origin > earliest_date ? (uint64_t)run->origin : 0);
}

/* The wait for a gloo operation is a region of its own. */
static rks_status name_waits(rks_chrome_run *run, rks_chrome_file *file, rks_map *wait_of_name,
                             rks_error *err)
{
    for (size_t at = 0; at < file->operations.count; at++) {
        rks_chrome_operation *operation = &file->operations.items[at];
        if (operation->mark != RKS_MARK_GLOO) continue;
        uint32_t wait = rks_map_get(wait_of_name, operation->name);
        if (wait == RKS_NONE) {
            const char *text = rks_arena_printf(&run->arena, "wait for %s",
                                                rks_chrome_text(&run->names, operation->name));
            if (!text) return rks_fail_memory(err);
            RKS_TRY(rks_chrome_names_add(&run->names, RKS_CLASS_PLAIN, text, &wait, err));
            if (!rks_map_put(wait_of_name, operation->name, wait)) return rks_fail_memory(err);
        }
        operation->name = wait;
    }
    return RKS_OK;
}

static uint32_t define_member(rks_chrome_run *run, const char *device, const char *what)
{
    const char *name =
        rks_arena_printf(&run->arena, "%s%s memory %s", *device ? "GPU " : "host", device, what);
    run->defs->out_of_memory |= !name;
    return rks_define_metric_member(run->defs, name ? name : "", "bytes", OTF2_METRIC_ABSOLUTE_NEXT,
                                    RKS_TYPE_INT64);
}

static uint32_t define_metric(rks_chrome_run *run, rks_chrome_class class, const char *text)
{
    uint32_t members[2];
    uint8_t count = 0;
    if (class == RKS_CLASS_COUNTER)
        members[count++] = rks_define_metric_member(run->defs, text, "", OTF2_METRIC_ABSOLUTE_NEXT,
                                                    RKS_TYPE_DOUBLE);
    else
        members[count++] = define_member(
            run, text, class == RKS_CLASS_MEMORY ? "allocated" : "allocated since the start");
    if (class == RKS_CLASS_MEMORY) members[count++] = define_member(run, text, "reserved");
    return rks_define_metric(run->defs, members, count, OTF2_METRIC_ASYNCHRONOUS);
}

/* Regions get the paradigms and roles that Score-P would give them. */
static uint32_t define_name(rks_chrome_run *run, rks_chrome_class class, const char *text)
{
    OTF2_Paradigm paradigm = OTF2_PARADIGM_USER;
    OTF2_RegionRole role = OTF2_REGION_ROLE_FUNCTION;
    switch (class) {
    case RKS_CLASS_TEXT: return rks_define_string(run->defs, text);
    case RKS_CLASS_COUNTER:
    case RKS_CLASS_MEMORY:
    case RKS_CLASS_MEMORY_CHANGE: return define_metric(run, class, text);
    case RKS_CLASS_ANNOTATION:
    case RKS_CLASS_GPU_ANNOTATION: role = OTF2_REGION_ROLE_CODE; break;
    case RKS_CLASS_PYTHON: paradigm = OTF2_PARADIGM_COMPILER; break;
    case RKS_CLASS_IO: role = OTF2_REGION_ROLE_FILE_IO; break;
    case RKS_CLASS_OVERHEAD: paradigm = OTF2_PARADIGM_MEASUREMENT_SYSTEM; break;
    case RKS_CLASS_KERNEL: paradigm = OTF2_PARADIGM_CUDA; break;
    case RKS_CLASS_COPY:
        paradigm = OTF2_PARADIGM_CUDA;
        role = OTF2_REGION_ROLE_DATA_TRANSFER;
        break;
    case RKS_CLASS_RUNTIME:
    case RKS_CLASS_GPU_SYNC:
        paradigm = rks_starts_with(text, "hip") ? OTF2_PARADIGM_HIP : OTF2_PARADIGM_CUDA;
        role = OTF2_REGION_ROLE_WRAPPER;
        break;
    default: break;
    }
    return rks_define_region(run->defs, text, paradigm, role, NULL, 0);
}

static int by_text(const void *left, const void *right, void *texts)
{
    const char *const *all = texts;
    return strcmp(all[*(const uint32_t *)left], all[*(const uint32_t *)right]);
}

/* Names are defined by class and alphabet, which does not depend on the threads that met them. */
static rks_status define_in_order(rks_chrome_run *run, rks_error *err)
{
    size_t count = run->names.all.texts.count;
    uint32_t *order = rks_arena_alloc(&run->arena, count + 1, sizeof *order);
    run->definition_of_name = rks_arena_alloc(&run->arena, count + 1, sizeof(uint32_t));
    if (!order || !run->definition_of_name) return rks_fail_memory(err);
    for (uint32_t name = 0; name < count; name++)
        order[name] = name;
    qsort_r(order, count, sizeof *order, by_text, (void *)run->names.all.texts.items);
    for (const uint32_t *name = order; name < order + count; name++)
        run->definition_of_name[*name] = define_name(run, rks_chrome_name_class(&run->names, *name),
                                                     rks_chrome_text(&run->names, *name));
    return run->defs->out_of_memory ? rks_fail_memory(err) : RKS_OK;
}

rks_status rks_chrome_define_names(rks_chrome_run *run, rks_error *err)
{
    RKS_TRY(rks_defs_open(&run->defs, err));
    define_clock(run);
    for (size_t at = 0; at < RKS_DETAILS; at++)
        rks_define_attribute(run->defs, rks_chrome_attributes[at].name,
                             rks_chrome_attributes[at].type);
    rks_map wait_of_name = {0};
    rks_status status = RKS_OK;
    for (size_t at = 0; status == RKS_OK && at < run->file_count; at++)
        status = name_waits(run, &run->files[at], &wait_of_name, err);
    rks_map_release(&wait_of_name);
    return status == RKS_OK ? define_in_order(run, err) : status;
}
