/* Each cause in words. Advice leaves out what the job already does. */
#include "analysis/io/show.h"

#include "analysis/io/rules.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct subject {
    rks_io_page *page;
    const rks_io_job *job;
    const rks_io_finding *finding;
    /* Of the worst file. */
    const rks_io_use *use, *posix;
    const rks_io_file *file;
    bool hdf5;
} subject;

#define SAY(...) rks_io_text(s->page, __VA_ARGS__)
#define COUNTED(count, noun) rks_io_counted(s->page, (double)(count), noun)
#define TIME(seconds) rks_seconds(seconds).text
#define SIZE(bytes) rks_bytes(bytes).text
#define PERCENT(part, whole) rks_percent(rks_io_ratio(part, whole)).text

static const char *const call_nouns[] = {"read", "write"};

static const char *files(const subject *s)
{
    return s->finding->uses.count == 1 ? s->file->name : COUNTED(s->finding->uses.count, "file");
}

/* One word for a shell. */
static const char *quoted(const subject *s, const char *text, const char *end)
{
    char *word = rks_io_room(s->page, 4 * (size_t)(end - text) + 3, 1);
    if (!word) return "";
    char *at = stpcpy(word, "'");
    for (; text < end; text++)
        at = *text == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, *text == '\n' ? "?" : text, 1);
    *at = '\'';
    return word;
}

static const char *folder(const subject *s)
{
    const char *name = s->file->name;
    const char *slash = strrchr(name, '/');
    /* Anonymised names keep only their mount. */
    if (*name != '/' || slash <= name + strlen(s->file->mount)) return "FOLDER";
    return quoted(s, name, slash);
}

static const char *copy_to_node(const subject *s)
{
    const char *name = s->file->name;
    if (s->finding->uses.count > 1) return SAY("cp -r %s \"$TMPDIR\"", folder(s));
    return SAY("cp %s \"$TMPDIR\"", *name == '/' ? quoted(s, name, name + strlen(name)) : "FILE");
}

static const char *hint(const subject *s, const char *name, const char *value)
{
    return SAY("MPI_Info_set(info, \"%s\", \"%s\");  /* %s */", name, value,
               s->hdf5 ? "for H5Pset_fapl_mpio" : "before the file is opened");
}

static const char *places(const subject *s, const rks_io_blame *culprits, bool hosts)
{
    const char *list = "";
    for (size_t i = 0; i < culprits->listed; i++) {
        int64_t which = culprits->worst[i].which;
        list = SAY("%s%s%s", list, i ? ", " : "",
                   hosts ? s->job->hosts.texts.items[which] : SAY("%" PRId64, which));
    }
    if (culprits->count == culprits->listed) return list;
    return SAY("%s and %zu more", list, culprits->count - culprits->listed);
}

static rks_io_story slow_ost(const subject *s)
{
    const rks_io_outliers *osts = &s->page->diagnosis->osts;
    const char *list = places(s, &osts->culprits, false);
    bool one = osts->culprits.count == 1;
    return (rks_io_story){
        SAY("OST %s, %s of the file system's storage targets, %s slow. The %s on %s take %s to %s "
            "each; the other %s, of equal size, at most %s.",
            list, one ? "one" : "some", one ? "is" : "are", COUNTED(s->finding->uses.count, "file"),
            one ? "it" : "them", TIME(s->finding->least_seconds), TIME(s->finding->most_seconds),
            rks_count((double)osts->others).text, TIME(osts->others_seconds)),
        SAY("This is the system, not your code. Tell the administrators: OST %s of %s, during job "
            "%" PRId64 ". Until it is mended, create files on other OSTs.",
            list, s->file->mount, s->job->id),
        SAY("lfs getstripe %s    # shows each file's OSTs\n"
            "lfs setstripe -o LIST FILE    # creates FILE on the OSTs that you list",
            folder(s))};
}

static rks_io_story slow_host(const subject *s)
{
    const rks_io_outliers *hosts = &s->page->diagnosis->hosts;
    const char *list = places(s, &hosts->culprits, true);
    return (rks_io_story){
        SAY("I/O is slow on %s. The %s there take up to %s; the other %s, with as much data, at "
            "most %s.",
            list, COUNTED(s->finding->ranks.count, "rank"), TIME(hosts->culprits.worst[0].seconds),
            rks_count((double)hosts->others).text, TIME(hosts->others_seconds)),
        "This is the system, not your code. Tell the administrators, and keep the next job off "
        "that node.",
        "sbatch --exclude=NODE job.sh"};
}

static bool has_one_mover(const rks_io_use *posix)
{
    return posix && posix->busiest_bytes > 0.9 * rks_io_both(posix->sums.bytes);
}

static const char *lone_mover(const subject *s, const char *about_file)
{
    double bytes = rks_io_both(s->posix->sums.bytes);
    return SAY("Rank %" PRId64 " %s %s %s of %s%s in %s, for %s.", s->posix->busiest_rank,
               s->posix->sums.bytes[RKS_IO_READ] == 0 ? "writes" : "moves",
               s->posix->busiest_bytes == bytes ? "all" : "practically all", SIZE(bytes),
               s->file->name, about_file, TIME(s->posix->slowest_seconds),
               COUNTED(s->use->ranks, "rank"));
}

static rks_io_story few_stripes(const subject *s)
{
    double width = rks_io_useful_width(&s->page->choices->thresholds, s->use);
    uint32_t count = s->file->stripe_count;
    rks_io_story story = {
        has_one_mover(s->posix) ? lone_mover(s, SAY(", which has stripe count %" PRIu32 ",", count))
                                : SAY("%s move %s through %s, which has stripe count %" PRIu32 ".",
                                      COUNTED(s->use->ranks, "rank"),
                                      SIZE(rks_io_both(s->use->sums.bytes)), s->file->name, count),
        SAY("Spread the file over %.0f storage targets: set the stripe count on its folder, then "
            "create the file anew. An existing file keeps its layout.",
            width),
        SAY("lfs setstripe -c %.0f %s", width, folder(s))};
    story.evidence[0] = SAY("The stripe count is the number of storage targets (OSTs) that hold a "
                            "file.%s",
                            s->use->layer == RKS_IO_MPIIO
                                ? " MPI-IO picks as many ranks to do the work, and the others wait."
                                : "");
    return story;
}

static rks_io_story one_writer(const subject *s)
{
    double width = rks_io_useful_width(&s->page->choices->thresholds, s->use);
    if (rks_io_both(s->use->sums.collective) > 0)
        return (rks_io_story){lone_mover(s, ""),
                              SAY("The collective calls go through one aggregator. Ask for %.0f, "
                                  "and at most a few on each node.",
                                  width),
                              hint(s, "cb_nodes", SAY("%.0f", width))};
    return (rks_io_story){lone_mover(s, ""),
                          "Let each rank move its own part, in one collective call.",
                          "MPI_File_write_at_all(file, my_offset, data, count, type, &status);"};
}

static const char *repetition(const subject *s, int side)
{
    double bytes = s->finding->outer.bytes[side];
    double length = s->finding->extent[side];
    double times = rks_io_ratio(bytes, length);
    return SAY("%s of %s %s %s times: %s in all.", length == 1 ? "One byte" : SIZE(length),
               files(s), side == RKS_IO_READ ? "is read" : "is written",
               times < 10 ? SAY("%.1f", times) : rks_count(times).text, SIZE(bytes));
}

static rks_io_story repeated_reads(const subject *s)
{
    double times = rks_io_ratio(s->finding->outer.bytes[0], s->finding->extent[0]);
    if (s->use->movers > 1 && times < 1.5 * s->use->movers && s->job->log_count == 1)
        return (rks_io_story){repetition(s, RKS_IO_READ),
                              "Many ranks read the same data. Read it on one and send it round.",
                              "if (rank == 0) read(fd, data, size);\n"
                              "MPI_Bcast(data, size, MPI_BYTE, 0, comm);"};
    return (rks_io_story){repetition(s, RKS_IO_READ),
                          "Read it once and keep it in memory. If it does not fit, copy it to the "
                          "node's own disk when the job starts.",
                          copy_to_node(s)};
}

static rks_io_story repeated_writes(const subject *s)
{
    if (s->hdf5)
        return (rks_io_story){repetition(s, RKS_IO_WRITE),
                              "HDF5 may fill each new dataset before your data overwrites it. "
                              "Turn that off, and write each part once.",
                              "H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER);"};
    return (rks_io_story){repetition(s, RKS_IO_WRITE),
                          "Keep data that is still changing in memory, and write it once. A "
                          "checkpoint that replaces the last one can be written less often.",
                          s->job->modules[RKS_DARSHAN_PNETCDF_FILE].records
                              ? "ncmpi_set_fill(ncid, NC_NOFILL, NULL);"
                              : NULL};
}

static rks_io_story frequent_syncs(const subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    return (rks_io_story){SAY("The job waits for the disks after every %s: %s on %s.",
                              SIZE(rks_io_ratio(sums->bytes[RKS_IO_WRITE], sums->syncs)),
                              COUNTED(sums->syncs, "sync"), files(s)),
                          "Sync once, when a file or a checkpoint is complete.",
                          SAY("for (...) write_record(...);\n%s;  /* after the loop */",
                              s->use->layer == RKS_IO_MPIIO ? "MPI_File_sync(file)" : "fsync(fd)")};
}

static void advise_on_small(const subject *s, int side, rks_io_story *story)
{
    const rks_io_sums *sums = &s->finding->outer;
    bool independent = sums->small_calls[side] > 2 * sums->collective[side];
    if (sums->small_calls[side] < 4 * (double)s->finding->uses.count && s->use->ranks == 1) {
        story->advice = "The files themselves are tiny. Pack them into a few large ones, such as "
                        "tar archives or HDF5 files.";
    } else if (s->hdf5 && s->use->layer == RKS_IO_MPIIO && independent) {
        story->advice = "Calls this small are mostly HDF5's own metadata, which each rank handles "
                        "alone. Have it done collectively.";
        story->example = SAY(
            "H5Pset_all_coll_metadata_ops(fapl, true);\nH5Pset_coll_metadata_write(fapl, true);%s",
            sums->collective[side] > 0
                ? ""
                : "\nH5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE);  /* the data too */");
    } else if (s->use->layer == RKS_IO_MPIIO && !independent) {
        story->advice = "The calls are collective already, so each makes all ranks meet. Make "
                        "fewer of them: join small pieces, and flush less often.";
        if (s->hdf5)
            story->example = "H5Pset_meta_block_size(fapl, 4 << 20);  /* metadata in one piece */";
    } else if (s->use->movers > 1) {
        story->advice = "Many ranks share the file. Collective MPI-IO calls join their pieces into "
                        "large requests.";
        story->example =
            SAY("MPI_File_%s_at_all(file, offset, data, count, type, &status);", call_nouns[side]);
    } else {
        story->advice = "Collect the pieces in a buffer, and move 1 MiB or more per call.";
        story->example = "FILE *f = fdopen(fd, mode);\nsetvbuf(f, buffer, _IOFBF, 4 << 20);";
    }
}

static const char *small_calls(const subject *s, const rks_io_sums *sums, int side)
{
    return SAY("%s carry about %s, %s of the bytes %s", COUNTED(sums->small_calls[side], "call"),
               SIZE(sums->small_bytes[side]), PERCENT(sums->small_bytes[side], sums->bytes[side]),
               side == RKS_IO_READ ? "read" : "written");
}

static rks_io_story small_requests(const subject *s)
{
    const rks_io_sums *posix = &s->finding->posix;
    /* The figures that are told as those of the worst file's layer. */
    const rks_io_sums *outer = s->use->layer == RKS_IO_POSIX ? posix : &s->finding->outer;
    /* What reaches the file system says more than what a library was asked for. */
    bool in_posix = rks_io_both(posix->small_seconds) > 0.5 * rks_io_both(posix->seconds);
    const rks_io_sums *sums = in_posix ? posix : outer;
    int side = sums->small_seconds[RKS_IO_WRITE] > sums->small_seconds[RKS_IO_READ];
    const char *layer = rks_io_layer_names[in_posix ? RKS_IO_POSIX : s->use->layer];
    double ranks = s->finding->uses.count == 1 ? s->use->movers : (double)s->finding->ranks.count;
    ranks = fmax(fmax(ranks, s->use->movers), 1);
    const char *where =
        rks_io_both(s->finding->outer.seconds) > 0.99 * rks_io_both(s->job->outer_sums.seconds)
            ? ""
            : SAY(" on %s", files(s));
    rks_io_story story = {SAY("%s%s issue%s tiny %s%ss: %s, and take %s of the %s %s time%s.",
                              ranks > 1 && ranks == (double)s->job->processes ? "All " : "",
                              COUNTED(ranks, "rank"), ranks > 1 ? "" : "s",
                              sums->collective[side] == sums->calls[side] ? "collective " : "",
                              call_nouns[side], small_calls(s, sums, side),
                              PERCENT(sums->small_seconds[side],
                                      in_posix ? rks_io_both(sums->seconds) : sums->seconds[side]),
                              layer, in_posix ? "read and write" : call_nouns[side], where)};
    size_t told = 0;
    for (int other = 0; other < 2; other++) {
        bool in_summary = other == side && (!in_posix || s->use->layer == RKS_IO_POSIX);
        if (in_summary || outer->small_seconds[other] < 0.05 * rks_io_both(outer->seconds))
            continue;
        story.evidence[told++] =
            SAY("Tiny %s %ss: %s, and take %s of that layer's read and write time.",
                rks_io_layer_names[s->use->layer], call_nouns[other], small_calls(s, outer, other),
                PERCENT(outer->small_seconds[other], rks_io_both(outer->seconds)));
    }
    advise_on_small(s, side, &story);
    return story;
}

static rks_io_story inside_mpiio(const subject *s)
{
    const rks_io_job *job = s->job;
    const rks_io_sums *sums = &s->finding->outer;
    int side = sums->seconds[RKS_IO_WRITE] > sums->seconds[RKS_IO_READ];
    bool collective = sums->collective[side] > 0;
    rks_io_story story = {SAY(
        "%s%s are in MPI-IO and %s in POSIX, the calls to the file system. The rest is spent "
        "inside "
        "the %s%ss%s.",
        TIME(job->layer_seconds[RKS_IO_MPIIO]),
        isnan(job->run_time) ? "" : SAY(" of %s", TIME(job->run_time)),
        TIME(job->layer_seconds[RKS_IO_POSIX]), collective ? "collective " : "MPI-IO ",
        call_nouns[side], collective ? ", where ranks wait for each other and exchange data" : "")};
    if (!collective) {
        story.advice = "The library's own work counts here. Make fewer, larger calls, with simple "
                       "datatypes.";
        return story;
    }
    story.advice = "Move more data in each collective call, give the aggregators a larger buffer, "
                   "and have the ranks arrive together: a late rank's delay is counted here too.";
    story.example = hint(s, "cb_buffer_size", "67108864");
    story.evidence[0] = SAY(
        "%s of %s do the file system's work (the aggregators)%s; the mean call carries %s.",
        rks_count(s->posix->movers).text, COUNTED(s->use->ranks, "rank"),
        job->hosts.texts.count ? SAY(", in a job on %s", COUNTED(job->hosts.texts.count, "node"))
                               : "",
        SIZE(rks_io_ratio(sums->bytes[side], sums->calls[side])));
    if (s->posix->movers < (double)job->hosts.texts.count)
        story.example =
            SAY("%s\n%s", story.example, hint(s, "cb_nodes", SAY("%zu", job->hosts.texts.count)));
    return story;
}

static rks_io_story extra_traffic(const subject *s)
{
    const rks_io_sums *asked = &s->finding->outer;
    const rks_io_sums *done = &s->finding->posix;
    bool writes = asked->calls[RKS_IO_WRITE] > 0;
    rks_io_story story = {
        asked->calls[RKS_IO_READ] == 0 && done->calls[RKS_IO_READ] > 0
            ? SAY("POSIX %s although MPI-IO reads nothing, and writes %s for the %s asked for.",
                  done->bytes[0] > 0 ? SAY("reads %s", SIZE(done->bytes[0]))
                                     : SAY("makes %s", COUNTED(done->calls[0], "read")),
                  SIZE(done->bytes[1]), SIZE(asked->bytes[1]))
            : SAY("POSIX moves %s although MPI-IO was asked for %s.",
                  SIZE(rks_io_both(done->bytes)), SIZE(rks_io_both(asked->bytes))),
        "Lay the data out so that the pieces of one call leave no gaps in the file. Otherwise try "
        "a run without data sieving.",
        hint(s, writes ? "romio_ds_write" : "romio_ds_read", "disable")};
    story.evidence[0] = "Where a request has gaps, MPI-IO reads the whole range, and for a write "
                        "changes it and writes it back (data sieving).";
    return story;
}

static rks_io_story independent_calls(const subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    return (rks_io_story){SAY("%s share %s, but make %s of their %s each on its own.",
                              COUNTED(s->use->movers, "rank"), files(s),
                              PERCENT(rks_io_both(sums->calls) - rks_io_both(sums->collective),
                                      rks_io_both(sums->calls)),
                              COUNTED(rks_io_both(sums->calls), "MPI-IO call")),
                          "Use collective calls, so that MPI-IO can join the ranks' pieces.",
                          s->hdf5
                              ? "H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE);"
                              : "MPI_File_write_at_all(file, offset, data, count, type, &status);"};
}

static rks_io_story random_access(const subject *s)
{
    const rks_io_sums *sums = &s->finding->posix;
    return (rks_io_story){
        SAY("%s of %s on %s jump backwards in the file, which defeats read-ahead and write-back.",
            PERCENT(rks_io_both(sums->backward), rks_io_both(sums->calls)),
            COUNTED(rks_io_both(sums->calls), "call"), files(s)),
        "Sort the requests by offset, or move large pieces in order and shuffle them in memory.",
        "qsort(requests, count, sizeof *requests, by_offset);"};
}

static rks_io_story misaligned(const subject *s)
{
    const rks_io_sums *sums = &s->finding->posix;
    double block = s->file->stripe_size > 0 ? s->file->stripe_size : s->posix->alignment;
    return (rks_io_story){
        SAY("%s of the calls on %s start inside a block of %s, so writers that meet there take its "
            "lock from each other.",
            PERCENT(fmin(sums->misaligned, rks_io_both(sums->calls)), rks_io_both(sums->calls)),
            files(s), SIZE(s->posix->alignment)),
        SAY("Start each rank's part at a multiple of %s.", SIZE(block)),
        s->hdf5 ? SAY("H5Pset_alignment(fapl, %.0f, %.0f);", block / 2, block)
                : SAY("offset = (offset + %.0f) / %.0f * %.0f;", block - 1, block, block)};
}

static rks_io_story metadata(const subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    double count = (double)s->finding->uses.count;
    rks_io_story story = {SAY("Time goes into finding, opening and closing %s, not into data: %s, "
                              "%s and %s.",
                              files(s), COUNTED(sums->opens, "open"), COUNTED(sums->stats, "stat"),
                              COUNTED(sums->seeks, "seek"))};
    if (sums->seeks > 20 * (sums->opens + sums->stats) && sums->seeks > 1000) {
        story.advice = "Seek less: name the offset in the call itself, and read larger pieces.";
        story.example = "pread(fd, data, size, offset);";
    } else if (sums->opens + sums->stats > 4 * count * s->use->ranks) {
        story.advice = "Keep files open between uses, and remember what stat() said.";
    } else if (count >= 100) {
        story.advice = "Each file costs a visit to the metadata server. Use fewer files: one that "
                       "the ranks share, or an archive or container image for many small ones.";
    } else if (s->use->ranks > 1 && s->use->layer != RKS_IO_MPIIO) {
        story.advice = "Many ranks open the same file at once. Let one do it and share the data.";
        story.example = "if (rank == 0) read_input(path, &input);\n"
                        "MPI_Bcast(&input, sizeof input, MPI_BYTE, 0, comm);";
    } else {
        story.advice = "The calls are few but slow. A close may be waiting for buffered data; if "
                       "it is slow in every run, tell the administrators.";
    }
    return story;
}

static rks_io_story slow_streams(const subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    double bytes = rks_io_both(sums->bytes);
    bool flushes = sums->syncs >= 10 && sums->syncs > 0.01 * sums->calls[RKS_IO_WRITE];
    return (rks_io_story){
        SAY("C streams (fprintf, fread and the like) move %s of %s at only %s/s%s.", SIZE(bytes),
            files(s), SIZE(rks_io_ratio(bytes, rks_io_both(sums->seconds))),
            flushes ? SAY(", with %s flushes", rks_count(sums->syncs).text) : ""),
        flushes ? "Each flush waits for the file system. Flush less often, or write logs to the "
                  "node's own disk."
                : "Give the stream a large buffer. For bulk data, use binary writes, MPI-IO or "
                  "HDF5 instead of formatted text.",
        flushes ? NULL : "setvbuf(stream, buffer, _IOFBF, 4 << 20);  /* right after fopen */"};
}

static int64_t worst_rank(const subject *s)
{
    return s->finding->ranks.listed ? s->finding->ranks.worst[0].which : s->use->slowest_rank;
}

static rks_io_story imbalance(const subject *s)
{
    return (rks_io_story){
        SAY("Rank %" PRId64 " has more data than the mean rank, and so takes %s longer.",
            worst_rank(s), TIME(s->finding->seconds)),
        rks_io_both(s->use->sums.collective) > 0
            ? "Divide the data more evenly among the ranks."
            : "Divide the data evenly among the ranks; collective MPI-IO calls do that for you.",
        NULL};
}

static rks_io_story stragglers(const subject *s)
{
    return (rks_io_story){
        SAY("Rank %" PRId64 " takes %s longer than the mean rank, with no more data.",
            worst_rank(s), TIME(s->finding->seconds)),
        "Ranks compete for storage, with each other and with other jobs. Run again: if the same "
        "ranks are slow, tell the administrators.",
        "rankscope diff FIRST.darshan SECOND.darshan"};
}

static rks_io_story inside_library(const subject *s)
{
    return (rks_io_story){
        SAY("%s takes %s, of which the layers under it explain only %s.",
            rks_io_layer_names[s->use->layer], TIME(s->job->layer_seconds[s->use->layer]),
            TIME(s->job->layer_seconds[s->use->layer] - s->job->outer_seconds[s->use->layer])),
        "The library itself is at work: compression, type conversion, or chunks that do not fit "
        "its cache. Store data in the type and shape in which you access it.",
        s->use->layer == RKS_IO_HDF5 ? "H5Pset_chunk_cache(dapl, 12421, 256 << 20, 1.0);" : NULL};
}

static bool is_hdf5(const rks_io_job *job, uint32_t file)
{
    const char *dot = strrchr(job->files.items[file].name, '.');
    return rks_io_use_of(job, file, RKS_IO_HDF5) ||
           (dot && (strcasecmp(dot, ".h5") == 0 || strcasecmp(dot, ".hdf5") == 0));
}

rks_io_story rks_io_tell(rks_io_page *page, rks_io_cause cause)
{
    static rks_io_story (*const tellers[RKS_IO_CAUSES])(const subject *) = {
        [RKS_IO_INSIDE_LIBRARY] = inside_library, RKS_IO_RULED_CAUSES(RKS_IO_CAUSE_FUNCTION)};
    const rks_io_job *job = page->job;
    subject s = {page, job, &page->diagnosis->findings[cause]};
    s.use = &job->uses.items[s.finding->uses.worst[0].which];
    s.posix = rks_io_use_of(job, s.use->file, RKS_IO_POSIX);
    s.file = &job->files.items[s.use->file];
    s.hdf5 = is_hdf5(job, s.use->file);
    return tellers[cause](&s);
}
