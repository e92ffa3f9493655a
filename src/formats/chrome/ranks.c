/* What a file says of its place in the job, and the numbers of the ranks. */
#include "formats/chrome/run.h"

#include <ctype.h>
#include <stdlib.h>

enum { RANKS_ARE_PROCESSES = RKS_NONE - 1 };

/* Times below this, about three years, count from a base and not from 1970. */
static const int64_t latest_relative_time = 100000000000000000;

const char *const rks_chrome_members[] = {"distributedInfo", "baseTimeNanoseconds", "host_name",
                                          NULL};

bool rks_chrome_parse_ranks(const char *text, rks_arena *arena, rks_chrome_listed_group *group)
{
    if (text[strspn(text, "[]0123456789, \t\r\n")]) return true;
    uint32_t *members = rks_arena_alloc(arena, strlen(text) / 2 + 1, sizeof *members);
    if (!members) return false;
    uint32_t size = 0;
    for (char *after; *(text += strcspn(text, "0123456789")); text = after) {
        unsigned long rank = strtoul(text, &after, 10);
        if (rank >= RKS_CHROME_MOST_RANKS) return true;
        members[size++] = (uint32_t)rank;
    }
    group->members = members;
    group->size = size;
    return true;
}

/* An empty string if the object lacks it. */
static rks_json_value member_of(rks_json_value object, const char *name)
{
    rks_json_value key, value;
    while (rks_json_next_element(&object, &key, &value))
        if (rks_json_is(key, name)) return value;
    return (rks_json_value){"", 0, RKS_JSON_PLAIN};
}

static uint32_t rank_in(rks_json_value object, const char *name)
{
    uint64_t number;
    bool is_rank =
        rks_json_integer(member_of(object, name), &number) && number <= RKS_CHROME_MOST_RANKS;
    return is_rank ? (uint32_t)number : RKS_NONE;
}

static bool read_group(rks_chrome_file *file, rks_json_value config)
{
    rks_json_value backends = member_of(config, "backend_config");
    rks_json_value ranks = member_of(config, "ranks");
    rks_chrome_listed_group group = {
        .name = rks_chrome_keep_text(&file->arena, member_of(config, "pg_name")),
        .uses_gloo = !backends.length || memmem(backends.text, backends.length, "gloo", 4)};
    const char *list = rks_arena_text(&file->arena, ranks.text, ranks.length);
    if (!group.name || !list || !rks_chrome_parse_ranks(list, &file->arena, &group)) return false;
    return !group.members || rks_array_push(&file->groups, group);
}

static bool read_distribution(rks_chrome_file *file, rks_json_value info)
{
    uint32_t world_size = rank_in(info, "world_size");
    file->world_size = world_size == RKS_NONE ? 0 : world_size;
    file->rank = rank_in(info, "rank");
    rks_json_value configs = member_of(info, "pg_config");
    for (rks_json_value config; rks_json_next_element(&configs, NULL, &config);)
        if (!read_group(file, config)) return false;
    return true;
}

rks_status rks_chrome_read_member(rks_chrome_file *file, const char *key, rks_json_value value,
                                  rks_error *err)
{
    bool fine = true;
    if (strcmp(key, "distributedInfo") == 0) {
        fine = read_distribution(file, value);
    } else if (strcmp(key, "baseTimeNanoseconds") == 0) {
        uint64_t base;
        file->has_base = rks_json_integer(value, &base) && base >> 62 == 0;
        file->base = file->has_base ? (int64_t)base : 0;
    } else if (value.length) {
        fine = (file->host = rks_chrome_keep_text(&file->arena, value)) != NULL;
    }
    return fine ? RKS_OK : rks_fail_memory(err);
}

static uint32_t rank_after(const char *text, const char *word)
{
    for (const char *at = text; (at = strcasestr(at, word));) {
        at += strlen(word);
        const char *digits = at + (*at == '-' || *at == '_' || *at == ' ');
        unsigned long rank = isdigit((unsigned char)*digits) ? strtoul(digits, NULL, 10) : RKS_NONE;
        if (rank < RKS_CHROME_MOST_RANKS) return (uint32_t)rank;
    }
    return RKS_NONE;
}

static uint32_t rank_in_name(const char *path)
{
    static const char *const words[] = {"rank", "worker", "trace-"};
    uint32_t rank = RKS_NONE;
    for (size_t at = 0; rank == RKS_NONE && at < RKS_COUNT(words); at++)
        rank = rank_after(basename(path), words[at]);
    return rank;
}

/* Files that tell no rank take the lowest numbers that are free. */
static void number_files(rks_chrome_run *run)
{
    rks_chrome_file *end = run->files + run->file_count;
    for (rks_chrome_file *file = run->files; file < end; file++) {
        run->world_size = RKS_MAX(run->world_size, file->world_size);
        if (file->rank == RKS_NONE && (file->rank = rank_in_name(file->path)) != RKS_NONE)
            run->rank_source = "names";
        if (file->rank != RKS_NONE) run->is_present[file->rank] = true;
    }
    if (run->file_count == 1 && run->files->rank == RKS_NONE)
        run->files->rank = RANKS_ARE_PROCESSES;
    uint32_t next = 0;
    for (rks_chrome_file *file = run->files; file < end; file++) {
        if (file->rank != RKS_NONE) continue;
        while (run->is_present[next])
            next++;
        file->rank = next++;
        run->rank_source = "order";
    }
}

/* JAX gives its rows no category, but names their process "/device:GPU:0". */
static void recognise_device(const rks_chrome_file *file, rks_chrome_row *row)
{
    const char *process = rks_chrome_label_of(file, row->process_key).name;
    const char *thread = rks_chrome_label_of(file, row->thread_key).name;
    if (row->track != RKS_TRACK_CALLS || !process || !rks_starts_with(process, "/device:")) return;
    row->pid = strrchr(process, ':') + 1;
    bool does_work = thread && (rks_starts_with(thread, "Stream") ||
                                (strstr(process, "TPU") && strcmp(thread, "XLA Ops") == 0));
    row->track = does_work ? RKS_TRACK_STREAM : RKS_TRACK_GPU_ANNOTATIONS;
}

static int by_process(const void *left, const void *right, void *file)
{
    const rks_chrome_row *a = *(rks_chrome_row *const *)left, *b = *(rks_chrome_row *const *)right;
    RKS_RETURN_ORDER(rks_chrome_label_of(file, a->process_key).sort_index,
                     rks_chrome_label_of(file, b->process_key).sort_index);
    return strverscmp(a->pid, b->pid);
}

/* A lone file without a rank may hold several processes. Our own export names them "rank 7". */
static rks_status number_processes(rks_chrome_run *run, rks_chrome_file *file, rks_error *err)
{
    rks_chrome_row **rows = run->rows.items;
    qsort_r((void *)rows, run->rows.count, sizeof *rows, by_process, file);
    rks_map rank_of_process = {0};
    bool fine = true;
    uint32_t next = 0;
    for (size_t at = 0; fine && at < run->rows.count && next < RKS_CHROME_MOST_RANKS; at++) {
        if (rows[at]->track != RKS_TRACK_CALLS ||
            rks_map_get(&rank_of_process, rows[at]->process_key) != RKS_NONE)
            continue;
        const char *name = rks_chrome_label_of(file, rows[at]->process_key).name;
        uint32_t named = name ? rank_after(name, "rank") : RKS_NONE;
        if (named != RKS_NONE && named > next) next = named;
        fine = rks_map_put(&rank_of_process, rows[at]->process_key, next++);
    }
    file->rank = RKS_NONE;
    for (size_t at = 0; at < run->rows.count; at++) {
        uint32_t launcher = rows[at]->launcher;
        const rks_chrome_row *host = launcher == RKS_NONE ? rows[at] : &file->rows.items[launcher];
        rows[at]->rank = rks_map_get(&rank_of_process, host->process_key);
        file->rank = RKS_MIN(file->rank, rows[at]->rank);
    }
    if (file->rank == RKS_NONE) file->rank = 0;
    for (size_t at = 0; at < run->rows.count; at++)
        if (rows[at]->rank == RKS_NONE) rows[at]->rank = file->rank;
    rks_map_release(&rank_of_process);
    return fine ? RKS_OK : rks_fail_memory(err);
}

/* A file that is cut may have lost its base, which came after the events until 2025. */
static void borrow_bases(rks_chrome_run *run)
{
    int64_t base = 0;
    for (size_t at = 0; at < run->file_count; at++)
        base = RKS_MAX(base, run->files[at].base);
    for (rks_chrome_file *file = run->files; file < run->files + run->file_count; file++)
        if (!file->has_base && file->outcome.damage && file->first < latest_relative_time)
            file->base = base;
}

/* Afterwards sums and differences of a few times cannot overflow. */
static rks_status check_extent(const rks_chrome_run *run, rks_error *err)
{
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (const rks_chrome_file *file = run->files; file < run->files + run->file_count; file++) {
        if (!file->rows.count) continue;
        first = RKS_MIN(first, file->first + file->base);
        last = RKS_MAX(last, file->last + file->base);
    }
    if (last >> 62 <= 0 && (uint64_t)last - (uint64_t)first < (uint64_t)latest_relative_time)
        return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s: the events lie years apart, so their clocks do not count from the same "
                    "moment; name the files of one run only",
                    run->name);
}

rks_status rks_chrome_number_ranks(rks_chrome_run *run, rks_error *err)
{
    run->is_present = calloc(RKS_CHROME_MOST_RANKS + run->file_count, sizeof *run->is_present);
    if (!run->is_present) return rks_fail_memory(err);
    number_files(run);
    borrow_bases(run);
    for (rks_chrome_file *file = run->files; file < run->files + run->file_count; file++) {
        if (file->rank != RANKS_ARE_PROCESSES) run->is_present[file->rank] = false;
        for (rks_chrome_row *row = file->rows.items;
             row && row < file->rows.items + file->rows.count; row++) {
            row->rank = file->rank;
            recognise_device(file, row);
            if (!rks_array_push(&run->rows, row)) return rks_fail_memory(err);
        }
    }
    if (!run->rows.count)
        return rks_fail(err, RKS_ERR_FORMAT, "%s: %s", run->name,
                        run->files->outcome.damage
                            ? "is damaged or cut short, and no event with a time is intact"
                            : "holds no event with a time; was the profiler active?");
    RKS_TRY(check_extent(run, err));
    if (run->files->rank == RANKS_ARE_PROCESSES) RKS_TRY(number_processes(run, run->files, err));
    for (size_t at = 0; at < run->rows.count; at++) {
        uint32_t rank = run->rows.items[at]->rank;
        run->present_ranks += !run->is_present[rank];
        run->is_present[rank] = true;
        run->rank_count = RKS_MAX(run->rank_count, rank + 1);
    }
    return RKS_OK;
}
