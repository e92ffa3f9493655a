/* In words: the causes that lie in the size, order and number of a program's calls. */
#include "analysis/io/tell.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *repetition(const rks_io_subject *s, int side)
{
    double bytes = s->finding->outer.bytes[side];
    double length = s->finding->extent[side];
    double times = rks_io_ratio(bytes, length);
    return SAY("%s of %s %s %s times: %s in all.", length == 1 ? "One byte" : SIZE(length),
               rks_io_files_text(s), side == RKS_IO_READ ? "is read" : "is written",
               times < 10 ? SAY("%.1f", times) : rks_count(times).text, SIZE(bytes));
}

rks_io_story rks_io_tell_repeated_reads(const rks_io_subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    double times = rks_io_ratio(sums->bytes[RKS_IO_READ], s->finding->extent[RKS_IO_READ]);
    rks_io_story story = {repetition(s, RKS_IO_READ), "Read it once and keep it in memory."};
    if (s->use->movers > 1 && times < 1.5 * s->use->movers && s->job->log_count == 1) {
        story.advice = "Many ranks read the same data. Read it on one and send it round.";
        story.example = s->is_python ? "data = comm.bcast(load(path) if comm.rank == 0 else None)"
                                     : "if (rank == 0) read_input(path, data, size);\n"
                                       "MPI_Bcast(data, size, MPI_BYTE, 0, comm);";
    } else if (s->interface == RKS_IO_CALLS_HDF5 &&
               times > 1.5 * sums->opens / (double)s->finding->uses.count) {
        story.advice = "If the program does not ask for it that often, HDF5 reads more than each "
                       "selection needs: read by rows or whole chunks, or enlarge the chunk cache. "
                       "Otherwise keep the data in memory.";
    } else if (sums->bytes[RKS_IO_WRITE] > 0) {
        story.advice = "The job writes this data itself. Keep it in memory, or put the file on the "
                       "node's own disk.";
    } else {
        story.advice = "Read it once and keep it in memory. If it does not fit, copy it to the "
                       "node's own disk when the job starts.";
        bool several = s->finding->uses.count > 1;
        story.example =
            SAY("cp %s%s \"$TMPDIR\"", several ? "-r " : "", rks_io_shell_word(s, several));
    }
    return story;
}

rks_io_story rks_io_tell_repeated_writes(const rks_io_subject *s)
{
    rks_io_story story = {repetition(s, RKS_IO_WRITE),
                          "Keep data that is still changing in memory, and write it once. A "
                          "checkpoint that replaces the last one can be written less often."};
    double times =
        rks_io_ratio(s->finding->outer.bytes[RKS_IO_WRITE], s->finding->extent[RKS_IO_WRITE]);
    /* A fill value explains one more pass over the data, and no more. */
    bool may_fill = times < 2.5;
    if (rks_io_may_append(s->job, s->use)) {
        story.summary = SAY("Unless the job appends to it, %s", story.summary);
        rks_io_add_evidence(&story, "Darshan does not record O_APPEND. If the job appends, nothing "
                                    "is overwritten; 'rankscope record' can tell.");
    } else if (may_fill && s->interface == RKS_IO_CALLS_HDF5) {
        story.advice = "HDF5 may fill each new dataset before your data overwrites it. Turn that "
                       "off, and write each part once.";
        story.example = "H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER);";
    } else if (may_fill && s->interface == RKS_IO_CALLS_PNETCDF) {
        story.example = "ncmpi_set_fill(ncid, NC_NOFILL, NULL);";
    }
    return story;
}

/* SQLite keeps a file of one of these names beside a database that it changes. */
static bool is_sqlite(const rks_io_subject *s)
{
    for (size_t i = 0; i < RKS_MIN(s->finding->uses.count, RKS_COUNT(s->finding->uses.worst));
         i++) {
        uint32_t file = s->job->uses.items[s->finding->uses.worst[i].which].file;
        const char *ending = strrchr(s->job->files.items[file].name, '-');
        if (ending && (strcmp(ending, "-journal") == 0 || strcmp(ending, "-wal") == 0)) return true;
    }
    return false;
}

rks_io_story rks_io_tell_frequent_syncs(const rks_io_subject *s)
{
    uint64_t flags = rks_io_flags(s->file);
    const rks_io_sums *sums =
        s->use->sums.syncs == 0 && s->posix ? &s->finding->posix : &s->finding->outer;
    const char *files = rks_io_files_text(s);
    if (flags & (RKS_FILE_SYNC | RKS_FILE_DSYNC)) {
        const char *flag = flags & RKS_FILE_SYNC ? "O_SYNC" : "O_DSYNC";
        return (rks_io_story){
            SAY("With %s, every write waits for the disks: %s of %s on %s.", flag,
                COUNTED(sums->calls[RKS_IO_WRITE], "write"),
                SIZE(rks_io_ratio(sums->bytes[RKS_IO_WRITE], sums->calls[RKS_IO_WRITE])), files),
            SAY("Open the file without %s, and sync once, when it is complete.", flag)};
    }
    const char *call = s->finding->other_calls[RKS_CALL_MSYNC].count
                           ? (s->is_python ? "mapping.flush()" : "msync(start, length, MS_SYNC)")
                       : s->interface == RKS_IO_CALLS_HDF5    ? "H5Fflush(file, H5F_SCOPE_LOCAL)"
                       : s->interface == RKS_IO_CALLS_PNETCDF ? "ncmpi_sync(ncid)"
                       : s->interface == RKS_IO_CALLS_MPIIO   ? "MPI_File_sync(file)"
                       : s->is_python                         ? "os.fsync(fd)"
                                                              : "fsync(fd)";
    rks_io_story story = {
        sums->bytes[RKS_IO_WRITE] >= sums->syncs / 2 && !(flags & RKS_FILE_MAPPED)
            ? SAY("The job waits for the disks after every %s: %s on %s.",
                  SIZE(rks_io_ratio(sums->bytes[RKS_IO_WRITE], sums->syncs)),
                  COUNTED(sums->syncs, "sync"), files)
            : SAY("The job waits for the disks in %s on %s%s.", COUNTED(sums->syncs, "sync"), files,
                  flags & RKS_FILE_MAPPED ? ", which it changes through a mapping" : ""),
        "Sync once, when a file or a checkpoint is complete.",
        SAY(s->is_python ? "%s  # once, after the loop" : "%s;  /* once, after the loop */", call)};
    if (is_sqlite(s)) {
        story.advice = "This looks like an SQLite database, which syncs at each commit. Put many "
                       "statements into one transaction.";
        story.example = "BEGIN; INSERT ...; INSERT ...; COMMIT;";
    }
    return story;
}

/* A library's metadata is a small part of a file, in many small calls. */
static bool is_library_metadata(const rks_io_subject *s, const rks_io_sums *sums, int side)
{
    static const double METADATA_SHARE = 0.1;
    const rks_io_use *hdf5 = rks_io_use_of(s->job, s->use->file, RKS_IO_HDF5);
    if (s->interface != RKS_IO_CALLS_HDF5) return false;
    if (hdf5 && s->file->dataset) {
        /* What the datasets did not ask for is HDF5's own. */
        const rks_io_sums *asked = &hdf5->sums;
        return asked->small_calls[side] < s->use->sums.small_calls[side] / 2 &&
               s->use->sums.bytes[side] - asked->bytes[side] >= s->use->sums.small_bytes[side] / 2;
    }
    return sums->small_bytes[side] <
           METADATA_SHARE * fmax(sums->bytes[side], s->finding->extent[side]);
}

static void advise_on_metadata(const rks_io_subject *s, int side, rks_io_story *story)
{
    const char *why =
        s->file->dataset
            ? "No dataset asked for most of these calls, so they are HDF5's own metadata"
            : "These calls carry so few of the bytes that they are HDF5's own metadata";
    if (s->use->layer != RKS_IO_MPIIO) {
        story->advice = SAY("%s. Use fewer, larger datasets, attributes and chunks, keep the file "
                            "open, and flush it less often.",
                            why);
        if (side == RKS_IO_WRITE && !s->is_python)
            story->example = "H5Pset_meta_block_size(fapl, 4 << 20);  /* metadata in one piece */";
        return;
    }
    story->advice = SAY("%s, which each rank handles alone. Have it done collectively.", why);
    story->example = side == RKS_IO_READ ? "H5Pset_all_coll_metadata_ops(fapl, true);"
                                         : "H5Pset_coll_metadata_write(fapl, true);";
}

static void advise_on_own_calls(const rks_io_subject *s, const rks_io_sums *sums, int side,
                                rks_io_story *story)
{
    /* A C++ stream opens its file with fopen(), and then uses the descriptor. */
    const rks_io_use *stream = rks_io_use_of(s->job, s->use->file, RKS_IO_STDIO);
    bool reopens = sums->opens >= sums->calls[side] / 2 ||
                   (stream && stream->sums.opens >= s->use->sums.calls[side] / 2);
    bool has_gaps = s->use->layer == RKS_IO_POSIX && !reopens &&
                    sums->consecutive[side] < sums->calls[side] / 2 &&
                    s->finding->extent[side] > 2 * sums->bytes[side];
    if (s->interface == RKS_IO_CALLS_HDF5) {
        story->advice = SAY("These calls carry the data itself. Give HDF5 larger selections to %s, "
                            "along the dataset's rows or chunks.",
                            rks_io_verbs[side]);
    } else if (rks_io_flags(s->file) & RKS_FILE_DIRECT) {
        story->advice =
            "Move 1 MiB or more per call, or open the file without O_DIRECT so that the "
            "page cache joins the pieces.";
    } else if (has_gaps) {
        story->advice =
            "The pieces lie apart in the file, so no buffer can join them. Store side by "
            "side what is used together.";
    } else if (reopens) {
        story->advice = "The file is opened anew for each piece. Keep it open, and collect the "
                        "pieces in a buffer.";
    } else if (sums->filenos >= sums->calls[side] && s->interface == RKS_IO_CALLS_SYSTEM) {
        story->advice =
            side == RKS_IO_READ
                ? "These look like the calls of a C++ stream. Give it a large buffer before you "
                  "open it, and seek less often."
                : "These look like the calls of a C++ stream. End lines with '\\n', since "
                  "std::endl flushes, and give the stream a large buffer before you open it.";
        story->example = "stream.rdbuf()->pubsetbuf(buffer, 4 << 20);";
    } else {
        story->advice = side == RKS_IO_READ
                            ? "Read 1 MiB or more per call, and take the pieces from that buffer."
                            : "Collect the pieces in a buffer, and write 1 MiB or more per call.";
        if (s->interface == RKS_IO_CALLS_PYTHON)
            story->example = SAY("open(path, \"%cb\", buffering=4 << 20)", *rks_io_verbs[side]);
        else if (s->interface == RKS_IO_CALLS_SYSTEM)
            story->example =
                SAY("FILE *f = fdopen(fd, \"%c\");\nsetvbuf(f, buffer, _IOFBF, 4 << 20);",
                    *rks_io_verbs[side]);
    }
}

/* Whether the program's calls are large, and MPI-IO breaks them up. */
static bool is_broken_up(const rks_io_subject *s, int side)
{
    return s->use->layer == RKS_IO_MPIIO &&
           s->finding->posix.small_calls[side] > RKS_IO_MANY_TIMES * s->finding->outer.calls[side];
}

static void advise_on_small(const rks_io_subject *s, int side, rks_io_story *story)
{
    const rks_io_sums *sums = &s->finding->outer;
    bool broken_up = is_broken_up(s, side);
    bool collective =
        s->use->layer == RKS_IO_MPIIO &&
        (broken_up ? sums->calls : sums->small_calls)[side] <= 2 * sums->collective[side];
    if (sums->small_calls[side] < 4 * (double)s->finding->uses.count && s->use->ranks == 1) {
        story->advice = "The files themselves are tiny. Pack them into a few large ones, such as "
                        "tar archives or HDF5 files.";
    } else if (collective && broken_up) {
        story->advice =
            "The calls are collective already, but together they leave gaps in the file, "
            "so MPI-IO cannot join their pieces. Let each call cover one unbroken range, "
            "or allow data sieving.";
        story->example = rks_io_hint_example(s, SAY("romio_ds_%s", rks_io_verbs[side]), "enable");
    } else if (collective) {
        story->advice = "The calls are collective already, so each makes all ranks meet. Make "
                        "fewer of them: join small pieces, and flush less often.";
        if (side == RKS_IO_WRITE && is_library_metadata(s, sums, side))
            story->example = "H5Pset_meta_block_size(fapl, 4 << 20);  /* metadata in one piece */";
    } else if (!broken_up && is_library_metadata(s, sums, side)) {
        advise_on_metadata(s, side, story);
    } else if (s->use->movers > 1 && s->interface != RKS_IO_CALLS_DAOS &&
               (s->use->layer == RKS_IO_MPIIO || s->job->log_count == 1)) {
        story->advice =
            SAY("%s %s collectively, so that the ranks' pieces are joined, or in larger pieces.",
                s->interface == RKS_IO_CALLS_HDF5 ? "These calls carry the data itself."
                                                  : "Many ranks share the file.",
                side == RKS_IO_READ ? "Read" : "Write");
        story->example = rks_io_collective_example(s, side);
    } else {
        advise_on_own_calls(s, sums, side, story);
    }
}

static const char *small_calls(const rks_io_subject *s, const rks_io_sums *sums, int side)
{
    return SAY("%s carry about %s, %s of the bytes %s", COUNTED(sums->small_calls[side], "call"),
               SIZE(sums->small_bytes[side]), PERCENT(sums->small_bytes[side], sums->bytes[side]),
               side == RKS_IO_READ ? "read" : "written");
}

rks_io_story rks_io_tell_small_requests(const rks_io_subject *s)
{
    const rks_io_sums *posix = &s->finding->posix;
    /* The figures that are told as those of the worst file's layer. */
    const rks_io_sums *outer = s->use->layer == RKS_IO_POSIX ? posix : &s->finding->outer;
    /* What reaches the file system says more than what a library was asked for. */
    bool in_posix = rks_io_both(posix->small_seconds) > 0.5 * rks_io_both(posix->seconds) ||
                    rks_io_both(outer->small_seconds) == 0;
    const rks_io_sums *sums = in_posix ? posix : outer;
    int side = s->side;
    if (s->use->layer == RKS_IO_MPIIO)
        side = sums->small_seconds[RKS_IO_WRITE] > sums->small_seconds[RKS_IO_READ];
    const char *layer = rks_io_layer_names[in_posix ? RKS_IO_POSIX : s->use->layer];
    double movers = (in_posix && s->posix ? s->posix : s->use)->movers;
    double ranks =
        fmax(fmax(s->finding->uses.count == 1 ? 1 : (double)s->finding->ranks.count, movers), 1);
    const char *where =
        rks_io_both(s->finding->outer.seconds) > 0.99 * rks_io_both(s->job->outer_sums.seconds)
            ? ""
            : SAY(" on %s", rks_io_files_text(s));
    rks_io_story story = {SAY("%s%s issue%s tiny %s%ss: %s, and take %s of the %s %s time%s.",
                              ranks > 1 && ranks == (double)s->job->processes ? "All " : "",
                              s->job->processes == 1 ? "The job" : COUNTED(ranks, "rank"),
                              ranks > 1 ? "" : "s",
                              sums->collective[side] == sums->calls[side] ? "collective " : "",
                              rks_io_verbs[side], small_calls(s, sums, side),
                              PERCENT(sums->small_seconds[side],
                                      in_posix ? rks_io_both(sums->seconds) : sums->seconds[side]),
                              layer, in_posix ? "read and write" : rks_io_verbs[side], where)};
    if (in_posix && s->posix && is_broken_up(s, side) && outer->collective[side] > 0)
        rks_io_add_evidence(&story,
                            SAY("They are made by rank %" PRId64 "%s for %s of %s each, in "
                                "which all %s wait.",
                                s->posix->slowest_rank,
                                movers > 1 ? " and the other aggregators" : ", the aggregator,",
                                COUNTED(outer->calls[side], "MPI-IO call"),
                                SIZE(outer->bytes[side] / outer->calls[side]),
                                COUNTED(s->use->ranks, "rank")));
    for (int other = 0; other < 2; other++) {
        bool in_summary = other == side && (!in_posix || s->use->layer == RKS_IO_POSIX);
        if (in_summary || s->finding->kinds[other] == 0 ||
            outer->small_seconds[other] < 0.05 * rks_io_both(outer->seconds))
            continue;
        rks_io_add_evidence(&story,
                            SAY("Tiny %s %ss: %s, and take %s of that layer's read and write time.",
                                rks_io_layer_names[s->use->layer], rks_io_verbs[other],
                                small_calls(s, outer, other),
                                PERCENT(outer->small_seconds[other], rks_io_both(outer->seconds))));
    }
    advise_on_small(s, side, &story);
    return story;
}

rks_io_story rks_io_tell_random_access(const rks_io_subject *s)
{
    const rks_io_sums *sums = &s->finding->posix;
    int side = s->side;
    bool direct = rks_io_flags(s->file) & RKS_FILE_DIRECT;
    return (rks_io_story){
        SAY("%s of about %s%s go to random places in %s: %s jump backwards, which defeats %s.",
            COUNTED(sums->calls[side], rks_io_verbs[side]),
            SIZE(rks_io_ratio(sums->bytes[side], sums->calls[side])),
            direct ? " with O_DIRECT" : "", rks_io_files_text(s),
            PERCENT(sums->backward[side], sums->calls[side]),
            side == RKS_IO_READ ? "read-ahead" : "the joining of writes"),
        SAY("%s%s",
            side == RKS_IO_READ
                ? "Sort the requests by offset, or read large pieces in order and shuffle them in "
                  "memory."
                : "Collect the pieces in memory, and write them in order and in larger calls.",
            direct ? " Without O_DIRECT, the page cache would do some of that." : "")};
}

rks_io_story rks_io_tell_misaligned(const rks_io_subject *s)
{
    const rks_io_sums *sums = &s->finding->posix;
    double block = s->file->stripe_size > 0 ? s->file->stripe_size : s->posix->alignment;
    return (rks_io_story){
        SAY("%s of the calls on %s start inside a block of %s, so writers that meet there take its "
            "lock from each other.",
            PERCENT(fmin(sums->misaligned, rks_io_both(sums->calls)), rks_io_both(sums->calls)),
            rks_io_files_text(s), SIZE(s->posix->alignment)),
        SAY("Start each rank's part at a multiple of %s.", SIZE(block)),
        s->interface == RKS_IO_CALLS_HDF5
            ? SAY("H5Pset_alignment(fapl, %.0f, %.0f);", block / 2, block)
            : SAY("offset = (offset + %.0f) / %.0f * %.0f;", block - 1, block, block)};
}
