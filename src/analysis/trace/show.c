#include "analysis/trace/show.h"
#include "trace/gpu.h"
#include <math.h>
#include <stdlib.h>

enum { SHOWN_DEPTH = 4, LONGEST_NAME = 200, LONGEST_NAME_IN_PATH = 120, LONGEST_FILE = 36 };

static void sum_phases(rks_show *show)
{
    for (uint32_t path = 1; path < show->path_count; path++) {
        uint8_t traits = show->study->profile.path_traits[path];
        double ticks = (double)show->paths[path].exclusive;
        if (traits & RKS_TRAIT_INIT) {
            show->startup += ticks;
        } else if (traits & RKS_TRAIT_FINALIZE) {
            show->finalisation += ticks;
        } else if (!(traits & RKS_TRAIT_OFF)) {
            show->worked += ticks;
        }
    }
}

static void sum_ranks(rks_show *show)
{
    for (uint32_t location = 0; location < show->defs->location_count; location++) {
        const rks_location_sums *sums = &show->study->locations[location];
        rks_rank_sums *rank = &show->ranks[show->defs->locations[location].rank];
        rank->useful += (double)sums->ledger[RKS_USEFUL];
        rank->waiting += (double)sums->ledger[RKS_WAITING];
        rank->cost += (double)sums->cost / show->study->cost_scale;
        rank->critical += (double)sums->critical;
        show->calling_locations += (double)sums->in_calls;
    }
}

rks_status rks_show_open(rks_show *show, rks_context *ctx, const rks_study *study,
                         rks_report *report, rks_error *err)
{
    const rks_profile *profile = &study->profile;
    size_t room = profile->tree.paths.count + study->path_waits.count +
                  2 * (size_t)study->defs->rank_count + 4 * (size_t)study->defs->node_count +
                  rks_defs_count(study->defs, RKS_TYPE_IO_FILE) +
                  (size_t)profile->region_count * (profile->counters.count + 2) +
                  study->matrix_bins.cells * study->matrix_bins.cells +
                  study->map_ranks.cells * study->map_times.cells + RKS_EVENT_LIMIT;
    *show = (rks_show){.ctx = ctx,
                       .study = study,
                       .defs = study->defs,
                       .paths = profile->tree.paths.items,
                       .path_count = (uint32_t)profile->tree.paths.count,
                       .report = report,
                       .data = rks_report_data(report),
                       .ranks = calloc((size_t)study->defs->rank_count + 1, sizeof *show->ranks),
                       .diagnoses = malloc(sizeof *show->diagnoses),
                       .values = calloc(room, sizeof *show->values),
                       .ranking = calloc(room, sizeof *show->ranking)};
    if (!show->ranks || !show->diagnoses || !show->values || !show->ranking)
        return rks_fail_memory(err);
    sum_phases(show);
    sum_ranks(show);
    rks_diagnose(study, show->values, show->diagnoses);
    return RKS_OK;
}

void rks_show_release(rks_show *show)
{
    free(show->ranks);
    free(show->diagnoses);
    free(show->values);
    free(show->ranking);
}

void rks_ranking_add(rks_show *show, size_t index, double value)
{
    show->ranking[show->ranked++] = (rks_ranked){(uint32_t)index, value};
}

static int largest_first(const void *a, const void *b)
{
    const rks_ranked *x = a;
    const rks_ranked *y = b;
    if (x->value != y->value) return x->value > y->value ? -1 : 1;
    return (x->index > y->index) - (x->index < y->index);
}

void rks_ranking_sort(rks_show *show, size_t most)
{
    qsort(show->ranking, show->ranked, sizeof *show->ranking, largest_first);
    show->ranked_before_cut = show->ranked;
    show->ranked = RKS_MIN(show->ranked, most);
}

void rks_note_ranking_cut(const rks_show *show, rks_node *section, const char *what)
{
    rks_section_cut(section, &(rks_cut){RKS_CUT_OMITTED, (double)show->ranked,
                                        (double)show->ranked_before_cut, what,
                                        "select some ranks or a time to see others"});
}

void rks_rank_waits(rks_show *show, size_t most)
{
    show->ranked = 0;
    for (size_t index = 0; index < show->study->path_waits.count; index++)
        rks_ranking_add(show, index, (double)show->study->path_waits.items[index].spread.total);
    rks_ranking_sort(show, most);
}

rks_heatmap_axis rks_rank_axis(const rks_bins *bins, const char *title)
{
    return (rks_heatmap_axis){{title, RKS_UNIT_ID},
                              bins->cells,
                              (double)bins->first,
                              (double)(bins->first + bins->cells * bins->step)};
}

const rks_region *rks_path_region(const rks_show *show, uint32_t path)
{
    return rks_region_at(show->defs, show->paths[path].region);
}

bool rks_path_is_apart(const rks_show *show, uint32_t path)
{
    return show->study->profile.path_traits[path] &
           (RKS_TRAIT_INIT | RKS_TRAIT_FINALIZE | RKS_TRAIT_OFF);
}

/* Cuts between characters. Returns the end of what it wrote. */
static char *put_name(char *at, const char *name, size_t longest)
{
    size_t length = strnlen(name, longest);
    while (length && (name[length] & 0xC0) == 0x80)
        length--;
    return stpcpy(mempcpy(at, name, length), name[length] ? "..." : "");
}

rks_phrase rks_name_phrase(const char *name)
{
    rks_phrase phrase;
    put_name(phrase.text, name, LONGEST_NAME);
    return phrase;
}

const char *rks_summed_unit(const rks_show *show)
{
    return show->calling_locations > show->study->scope.rank_count ? "thread" : "rank";
}

rks_phrase rks_summed(const rks_show *show, double ticks)
{
    double seconds = rks_in_seconds(show, ticks);
    rks_phrase phrase;
    int decimals = seconds > 0 ? (int)fmin(fmax(2 - floor(log10(seconds)), 0), 9) : 0;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.*f %s-seconds", decimals, seconds,
                   rks_summed_unit(show));
    return phrase;
}

rks_phrase rks_path_phrase(const rks_show *show, uint32_t path)
{
    const char *names[SHOWN_DEPTH];
    size_t count = 0;
    do {
        names[count++] = rks_path_region(show, path)->name;
        path = show->paths[path].parent;
    } while (count < SHOWN_DEPTH && path != RKS_NONE && path != RKS_ROOT_PATH);

    rks_phrase phrase;
    char *at = stpcpy(phrase.text, path == RKS_NONE || path == RKS_ROOT_PATH ? "" : "... > ");
    while (count--)
        at = stpcpy(put_name(at, names[count], LONGEST_NAME_IN_PATH), count ? " > " : "");
    return phrase;
}

rks_phrase rks_source_phrase(const rks_region *region)
{
    rks_phrase phrase = {""};
    if (!region || !region->line || !*region->file) return phrase;
    const char *file = region->file;
    for (const char *slash; strlen(file) > LONGEST_FILE && (slash = strchr(file + 1, '/'));)
        file = slash;
    (void)snprintf(phrase.text, sizeof phrase.text, "%s%.600s:%u",
                   file == region->file ? "" : "...", file, region->line);
    return phrase;
}

const rks_region *rks_path_source(const rks_show *show, uint32_t path)
{
    for (; path != RKS_NONE; path = show->paths[path].parent) {
        const rks_region *region = rks_path_region(show, path);
        if (region->line && *region->file) return region;
    }
    return NULL;
}

void rks_put_source(rks_node *node, const rks_region *region)
{
    if (!region || !region->line || !*region->file) return;
    rks_put_text(node, "file", region->file);
    rks_put_integer(node, "line", region->line);
}

rks_phrase rks_location_phrase(const rks_show *show, uint32_t location)
{
    const rks_location *where = &show->defs->locations[location];
    rks_phrase phrase;
    int length = snprintf(phrase.text, sizeof phrase.text, "rank %u", where->rank);
    if (rks_stands_for_gpus(show->study, location)) return phrase;
    if (where->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM)
        (void)snprintf(phrase.text + length, sizeof phrase.text - (size_t)length, " GPU %u",
                       rks_stream_device(show->defs, location));
    else if (where->thread)
        (void)snprintf(phrase.text + length, sizeof phrase.text - (size_t)length, " thread %u",
                       where->thread);
    return phrase;
}

rks_phrase rks_moment_phrase(const rks_show *show, uint64_t time)
{
    double run = rks_in_seconds(show, (double)(show->study->run_end - show->study->run_begin));
    rks_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.*f s", run < 1 ? 6 : 3,
                   rks_study_moment(show->study, time));
    return phrase;
}

double rks_wait_seconds(const rks_study *study, rks_wait_kind kind)
{
    const struct rks_wait_sums *sums = &study->totals.waits[kind];
    if (kind == RKS_WAIT_NXN && rks_waits_are_hidden(study)) return NAN;
    if (!sums->ticks && sums->unknown &&
        (double)sums->unknown >= RKS_INFO_SHARE * rks_worked(study))
        return NAN;
    return rks_defs_seconds(study->defs, (double)sums->ticks);
}

bool rks_is_parallel(const rks_study *study)
{
    return study->efficiency.ranks > 1 || study->efficiency.threads > 1.5;
}

bool rks_has_waiting_to_show(const rks_study *study)
{
    return study->defs->rank_count > 1 || study->waiting || rks_much_is_unknown(study);
}
