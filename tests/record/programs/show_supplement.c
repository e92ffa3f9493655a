/* Prints a log's supplement for the shell tests, a line of KEY=VALUE words for each row. */
#include "formats/darshan/supplement.h"

#include <inttypes.h>

static void print_wall(rks_supplement_wall wall)
{
    printf(" least=%.6f likely=%.6f most=%.6f", wall.least_s, wall.likely_s, wall.most_s);
}

static void print_files(const rks_darshan *log, const rks_supplement *all)
{
    static const char *const calls[RKS_SUPPLEMENT_CALLS] = {
        "failed_opens", "failed_stats", "mkdirs",  "rmdirs",  "lists",
        "unlinks",      "links",        "lookups", "changes", "msyncs"};
    static const char *const flags[] = {"append", "sync",   "dsync", "direct",
                                        "folder", "mapped", "async", "not_storage"};
    for (size_t i = 0; i < all->files.count; i++) {
        const rks_supplement_file *file = &all->files.items[i];
        printf("file:%s truncations=%" PRIu64, rks_darshan_name_of(log, file->id),
               file->truncations);
        for (size_t flag = 0; flag < RKS_COUNT(flags); flag++)
            printf(" %s=%d", flags[flag], (int)(file->flags >> flag & 1));
        for (int kind = 0; kind < RKS_SUPPLEMENT_CALLS; kind++)
            printf(" %s=%" PRIu64, calls[kind], file->calls[kind].count);
        printf("\n");
    }
}

static void print(const rks_darshan *log, const rks_supplement *all)
{
    const rks_supplement_job *job = &all->job;
    printf("job run=%.6f gaps=%" PRIu64 " checked=%" PRIu64 " causes=%" PRIu64
           " unseen_read=%" PRIu64 " unseen_written=%" PRIu64 " mapped=%" PRIu64,
           log->job.run_time, job->gaps, job->checked, job->unseen_causes, job->unseen_bytes[0],
           job->unseen_bytes[1], job->mapped_bytes);
    print_wall(job->wall);
    printf("\n");
    for (size_t i = 0; i < all->ranks.count; i++) {
        const rks_supplement_rank *rank = &all->ranks.items[i];
        printf("rank:%" PRId64 " read=%" PRIu64 " written=%" PRIu64 " seconds=%.6f", rank->rank,
               rank->bytes[0], rank->bytes[1], rank->layers.system_s);
        print_wall(rank->wall);
        printf("\n");
    }
    for (size_t i = 0; i < all->processes.count; i++) {
        const rks_supplement_process *process = &all->processes.items[i];
        printf("process:%s rank=%" PRId64 " threads=%" PRIu64 " written=%" PRIu64 " causes=%" PRIu64
               " stored=%" PRIu64,
               process->program, process->rank, process->threads, process->bytes[1],
               process->unseen_causes, process->storage_bytes[1]);
        print_wall(process->wall);
        printf("\n");
    }
    for (size_t i = 0; i < all->excluded.count; i++) {
        const rks_supplement_excluded *folder = &all->excluded.items[i];
        printf("excluded:%s read=%" PRIu64 " written=%" PRIu64 " seconds=%.6f\n", folder->folder,
               folder->bytes[0], folder->bytes[1], folder->seconds);
    }
    print_files(log, all);
}

int main(int argc, char **argv)
{
    rks_error err;
    rks_context *ctx = NULL;
    rks_darshan *log = NULL;
    rks_supplement all = {0};
    bool fine = argc == 2 && rks_context_open(&ctx, &err) == RKS_OK &&
                rks_darshan_open(ctx, argv[1], &log, &err) == RKS_OK &&
                rks_supplement_read(log, &all, &err) == RKS_OK && all.present;
    if (fine) print(log, &all);
    rks_supplement_release(&all);
    rks_darshan_close(log);
    rks_context_close(ctx);
    return !fine;
}
