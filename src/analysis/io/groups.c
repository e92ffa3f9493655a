#include "analysis/io/groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int slowest_first(const void *left, const void *right)
{
    const rks_io_group *a = left;
    const rks_io_group *b = right;
    if (a->seconds != b->seconds) return a->seconds > b->seconds ? -1 : 1;
    return a->first_file < b->first_file ? -1 : a->first_file > b->first_file;
}

static const char DIGITS[] = "0123456789";

/* A bit for each run of digits in which two names of one pattern differ. */
static uint64_t differing_numbers(const char *a, const char *b)
{
    uint64_t differing = 0;
    for (unsigned run = 0; *a || *b; run++) {
        a += strcspn(a, DIGITS);
        b += strcspn(b, DIGITS);
        size_t length = strspn(a, DIGITS);
        if (length != strspn(b, DIGITS) || memcmp(a, b, length) != 0)
            differing |= UINT64_C(1) << RKS_MIN(run, 63);
        a += length;
        b += strspn(b, DIGITS);
    }
    return differing;
}

static const char *fold_numbers(rks_arena *arena, const char *name, uint64_t differing)
{
    char *folded = rks_arena_alloc(arena, strlen(name) + 1, 1);
    char *at = folded;
    for (unsigned run = 0; folded && *name; run++) {
        size_t text = strcspn(name, DIGITS);
        size_t digits = strspn(name + text, DIGITS);
        bool folds = digits && differing >> RKS_MIN(run, 63) & 1;
        at = mempcpy(at, name, folds ? text : text + digits);
        if (folds) *at++ = '#';
        name += text + digits;
    }
    return folded;
}

static void add_file(const rks_io_job *job, uint32_t file, rks_io_group *group)
{
    double bytes[2] = {0};
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        const rks_io_use *use = rks_io_use_of(job, file, layer);
        if (!use || !use->outermost) continue;
        for (int side = 0; side < 2; side++)
            bytes[side] += use->sums.bytes[side];
        group->calls += rks_io_both(use->sums.calls);
        group->ranks = fmax(group->ranks, use->ranks);
    }
    for (int side = 0; side < 2; side++) {
        group->bytes[side] += bytes[side];
        group->files_moved[side] += bytes[side] > 0;
    }
    if (group->files++ == 0) group->first_file = file;
}

/* Running figures for pairs of a group and a rank or step. */
typedef struct tally {
    rks_map index;
    RKS_ARRAY(double) seconds;
} tally;

/* NULL if memory is short. */
static double *figure_of(tally *figures, uint32_t group, uint32_t other)
{
    uint64_t pair = (uint64_t)group << 32 | other;
    uint32_t at = rks_map_get(&figures->index, pair);
    if (at != RKS_NONE) return &figures->seconds.items[at];
    at = (uint32_t)figures->seconds.count;
    return rks_array_push(&figures->seconds, 0.0) && rks_map_put(&figures->index, pair, at)
               ? &figures->seconds.items[at]
               : NULL;
}

/* A group's time is that of its shared records, and in each step of the rank with the most of its
 * own. */
static bool add_times(const rks_io_job *job, const uint32_t *group_of, rks_io_group *groups)
{
    tally sums = {0};
    tally slowest = {0};
    bool sound = true;
    for (size_t i = 0; i < job->shares.count && sound; i++) {
        const rks_io_share *share = &job->shares.items[i];
        const rks_io_use *use = &job->uses.items[share->use];
        uint32_t group = group_of[use->file];
        if (!use->outermost) continue;
        if (share->rank == RKS_NONE) {
            groups[group].seconds += rks_io_all(share->seconds);
            continue;
        }
        double *sum = figure_of(&sums, group, share->rank);
        double *most = figure_of(&slowest, group, job->ranks.items[share->rank].step);
        sound = sum && most;
        if (!sound || (*sum += rks_io_all(share->seconds)) <= *most) continue;
        groups[group].seconds = groups[group].seconds - *most + *sum;
        *most = *sum;
    }
    rks_map_release(&sums.index);
    rks_map_release(&slowest.index);
    free(sums.seconds.items);
    free(slowest.seconds.items);
    return sound;
}

rks_io_group *rks_io_group_files(const rks_io_job *job, rks_io_grouping grouping, rks_arena *arena,
                                 size_t *count)
{
    const rks_names *names = grouping == RKS_IO_BY_MOUNT ? &job->mounts : &job->patterns;
    size_t room = grouping == RKS_IO_BY_FILE ? job->files.count : names->texts.count;
    rks_io_group *groups = rks_arena_alloc(arena, room + 1, sizeof *groups);
    uint32_t *group_of = rks_arena_alloc(arena, job->files.count + 1, sizeof *group_of);
    *count = 0;
    if (!groups || !group_of) return NULL;
    for (uint32_t f = 0; f < job->files.count; f++) {
        const rks_io_file *file = &job->files.items[f];
        group_of[f] = grouping == RKS_IO_BY_FILE ? f : file->pattern;
        if (grouping == RKS_IO_BY_MOUNT)
            group_of[f] = rks_names_find(names, file->mount, strlen(file->mount));
        rks_io_group *group = &groups[group_of[f]];
        add_file(job, f, group);
        if (group->files == 1) group->name = grouping == RKS_IO_BY_MOUNT ? file->mount : file->name;
        if (grouping == RKS_IO_BY_PATTERN)
            group->differing |= differing_numbers(group->name, file->name);
    }
    if (!add_times(job, group_of, groups)) return NULL;
    for (size_t i = 0; i < room; i++)
        if (groups[i].differing &&
            !(groups[i].name = fold_numbers(arena, groups[i].name, groups[i].differing)))
            return NULL;
    for (size_t i = 0; i < room; i++)
        if (groups[i].files > 0) groups[(*count)++] = groups[i];
    qsort(groups, *count, sizeof *groups, slowest_first);
    return groups;
}
