#include "analysis/trace/show.h"
#include <math.h>
#include <stdlib.h>

enum { SHOWN_DEPTH = 4, LONGEST_NAME = 120, LONGEST_FILE = 36 };

static void sum_phases(rks_show *show)
{
    for (uint32_t path = 1; path < show->path_count; path++) {
        uint8_t traits = show->study->profile.path_traits[path];
        double ticks = (double)show->paths[path].exclusive;
        if (traits & RKS_TRAIT_INIT) {
            show->startup += ticks;
        } else if (traits & RKS_TRAIT_FINALIZE) {
            show->finalisation += ticks;
        } else {
            show->worked += ticks;
            if (traits & RKS_TRAIT_MPI && !(traits & RKS_TRAIT_TRACER)) show->in_mpi += ticks;
        }
    }
}

static void sum_ranks(rks_show *show)
{
    for (uint32_t location = 0; location < show->defs->location_count; location++) {
        const rks_location_sums *sums = &show->study->locations[location];
        rks_rank_sums *rank = &show->ranks[show->defs->locations[location].rank];
        rank->waiting += (double)sums->waiting;
        rank->cost += (double)sums->cost / show->study->cost_scale;
        rank->critical += (double)sums->critical;
        show->calling_locations += (double)sums->in_calls;
    }
}

rks_status rks_show_open(rks_show *show, rks_context *ctx, const rks_study *study,
                         rks_report *report, rks_error *err)
{
    const rks_profile *profile = &study->profile;
    size_t room = 2 * profile->tree.paths.count + study->defs->rank_count +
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
                       .values = calloc(room, sizeof *show->values),
                       .ranking = calloc(room, sizeof *show->ranking)};
    if (!show->ranks || !show->values || !show->ranking) return rks_fail_memory(err);
    sum_phases(show);
    sum_ranks(show);
    return RKS_OK;
}

void rks_show_release(rks_show *show)
{
    free(show->ranks);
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
    show->ranked = RKS_MIN(show->ranked, most);
}

void rks_rank_waits(rks_show *show, size_t most)
{
    const rks_spread *waits = show->study->path_waits;
    show->ranked = 0;
    for (size_t key = 0; key < 2 * (size_t)show->path_count; key++)
        if (waits[key].total) rks_ranking_add(show, key, (double)waits[key].total);
    rks_ranking_sort(show, most);
}

const rks_term *rks_ranked_wait_kind(const rks_show *show, const rks_ranked *entry)
{
    return &rks_wait_kinds[entry->index % 2 ? RKS_WAIT_LATE_RECEIVER
                                            : show->study->path_kinds[entry->index / 2]];
}

double rks_busy_in(const rks_show *show, uint32_t path)
{
    const rks_spread *waits = &show->study->path_waits[2 * (size_t)path];
    return fmax(
        (double)show->study->team_exclusive[path] - (double)(waits[0].total + waits[1].total), 0);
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
    return show->study->profile.path_traits[path] & (RKS_TRAIT_INIT | RKS_TRAIT_FINALIZE);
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
    while (count--) {
        size_t length = strnlen(names[count], LONGEST_NAME);
        while (length && (names[count][length] & 0xC0) == 0x80)
            length--;
        at = mempcpy(at, names[count], length);
        at = stpcpy(stpcpy(at, names[count][length] ? "..." : ""), count ? " > " : "");
    }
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
    if (where->thread)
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
    if (study->unknown[kind]) return NAN;
    return rks_defs_seconds(study->defs, (double)study->totals.waits[kind]);
}

bool rks_waits_are_partial(const rks_study *study)
{
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++)
        if (study->unknown[kind]) return true;
    return false;
}

bool rks_has_waiting_to_show(const rks_study *study)
{
    return study->defs->rank_count > 1 || study->waiting || rks_waits_are_partial(study);
}
