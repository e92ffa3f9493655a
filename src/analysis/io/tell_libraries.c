/* In words: the causes that lie in MPI-IO, HDF5 or PnetCDF. */
#include "analysis/io/tell.h"

#include <inttypes.h>
#include <math.h>

static rks_io_story wait_for_late_rank(const rks_io_subject *s)
{
    return (rks_io_story){
        SAY("The ranks wait for rank %" PRId64 " inside the collective %ss on %s: it spends %s in "
            "MPI-IO and the slowest rank %s, while the file system needs only %s.",
            s->use->fastest_rank, rks_io_verbs[s->side], rks_io_files_text(s),
            TIME(s->use->fastest_seconds), TIME(s->use->slowest_seconds),
            TIME(s->posix->slowest_seconds)),
        "That rank probably arrives late, so the cause lies in its work before the calls. Record a "
        "trace to see what it does.",
        "rankscope record --trace -- COMMAND"};
}

/* Large independent calls leave the library little work of its own. */
static const char *advise_on_independent(const rks_io_subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    bool is_plain = rks_io_both(s->finding->posix.calls) <= 2 * rks_io_both(sums->calls) &&
                    rks_io_both(sums->small_calls) < rks_io_both(sums->calls) / 2;
    if (!is_plain || s->use->movers < 2)
        return "The library's own work counts here. Make fewer, larger calls, with simple "
               "datatypes.";
    return "The calls are large already, so the ranks probably wait for file locks, which MPI-IO "
           "takes on NFS and in atomic mode. Use a parallel file system, or collective calls.";
}

rks_io_story rks_io_tell_inside_mpiio(const rks_io_subject *s)
{
    if (rks_io_waits_for_late_rank(s->use, s->posix)) return wait_for_late_rank(s);
    const rks_io_job *job = s->job;
    const rks_io_sums *sums = &s->finding->outer;
    int side = s->side;
    bool collective = sums->collective[side] > 0;
    rks_io_story story = {
        SAY("%s%s are in MPI-IO and %s in POSIX, the calls to the file system. The rest is spent "
            "inside the %s%ss%s.",
            TIME(job->layer_seconds[RKS_IO_MPIIO]),
            isnan(job->run_time) ? "" : SAY(" of %s", TIME(job->run_time)),
            TIME(job->layer_seconds[RKS_IO_POSIX]), collective ? "collective " : "MPI-IO ",
            rks_io_verbs[side],
            collective ? ", where ranks wait for each other and exchange data" : "")};
    if (!collective) {
        story.advice = advise_on_independent(s);
        return story;
    }
    story.advice = "Move more data in each collective call, give the aggregators a larger buffer, "
                   "and have the ranks arrive together: a late rank's delay is counted here too.";
    story.example = rks_io_hint_example(s, "cb_buffer_size", "67108864");
    story.evidence[0] = SAY(
        "%s of %s do the file system's work (the aggregators)%s; the mean call carries %s.",
        rks_count(s->posix->movers).text, COUNTED(s->use->ranks, "rank"),
        job->hosts.texts.count ? SAY(", in a job on %s", COUNTED(job->hosts.texts.count, "node"))
                               : "",
        SIZE(rks_io_ratio(sums->bytes[side], sums->calls[side])));
    if (s->posix->movers < (double)job->hosts.texts.count)
        story.example = SAY("%s\n%s", story.example,
                            rks_io_hint_example(s, "cb_nodes", SAY("%zu", job->hosts.texts.count)));
    return story;
}

rks_io_story rks_io_tell_extra_traffic(const rks_io_subject *s)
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
        rks_io_hint_example(s, writes ? "romio_ds_write" : "romio_ds_read", "disable")};
    story.evidence[0] = "Where a request has gaps, MPI-IO reads the whole range, and for a write "
                        "changes it and writes it back (data sieving).";
    return story;
}

rks_io_story rks_io_tell_independent_calls(const rks_io_subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    return (rks_io_story){SAY("%s share %s, but make %s of their %s each on its own.",
                              COUNTED(s->use->movers, "rank"), rks_io_files_text(s),
                              PERCENT(rks_io_both(sums->calls) - rks_io_both(sums->collective),
                                      rks_io_both(sums->calls)),
                              COUNTED(rks_io_both(sums->calls), "MPI-IO call")),
                          "Use collective calls, so that MPI-IO can join the ranks' pieces.",
                          rks_io_collective_example(s, s->side)};
}

rks_io_story rks_io_tell_inside_library(const rks_io_subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    const char *library = rks_io_layer_names[s->use->layer];
    double seconds = s->job->layer_seconds[s->use->layer];
    rks_io_story story = {SAY("%s takes %s, of which the layers under it explain only %s.", library,
                              TIME(seconds), TIME(seconds - s->job->outer_seconds[s->use->layer]))};
    if (sums->seconds[RKS_IO_META] > rks_io_both(sums->seconds)) {
        story.advice = SAY("Most of it goes into %s. Keep files and datasets open, and use fewer, "
                           "larger datasets.",
                           COUNTED(sums->opens, "open"));
    } else if (sums->small_calls[s->side] > s->thresholds->many_calls &&
               sums->small_seconds[s->side] > sums->seconds[s->side] / 2 &&
               sums->small_bytes[s->side] < sums->small_calls[s->side] * 4096) {
        story.advice =
            SAY("It is given %s of about %s, and each has a fixed price. Use fewer calls "
                "with larger selections.",
                COUNTED(sums->small_calls[s->side], rks_io_verbs[s->side]),
                SIZE(sums->small_bytes[s->side] / sums->small_calls[s->side]));
    } else {
        story.advice =
            "The library itself is at work: compression, type conversion, or chunks that "
            "do not fit its cache. Store data in the type and shape in which you access it.";
        if (s->file->dataset && s->file->dataset->chunk[0])
            story.example = s->is_python ? "h5py.File(path, mode, rdcc_nbytes=256 << 20)"
                                         : "H5Pset_chunk_cache(dapl, 12421, 256 << 20, 1.0);";
    }
    return story;
}

/* Chunks in the shape of the usual selection, or NULL if that is unknown. */
static const char *chunk_example(const rks_io_subject *s)
{
    const rks_io_dataset *dataset = s->file->dataset;
    if (!dataset || !dataset->selection[0]) return NULL;
    const char *shape = rks_io_shape_text(s, dataset->selection, ", ");
    int dimensions = 1;
    while (dimensions < RKS_IO_DIMENSIONS && dataset->selection[dimensions])
        dimensions++;
    if (s->is_python)
        return SAY("f.create_dataset(name, shape, chunks=(%s%s))", shape,
                   dimensions > 1 ? "" : ",");
    return SAY("hsize_t chunk[] = {%s};\nH5Pset_chunk(dcpl, %d, chunk);", shape, dimensions);
}

rks_io_story rks_io_tell_dataset_layout(const rks_io_subject *s)
{
    const rks_io_use *hdf5 = rks_io_use_of(s->job, s->use->file, RKS_IO_HDF5);
    const rks_io_dataset *dataset = s->file->dataset;
    const rks_io_sums *done = &s->use->sums;
    bool is_known = dataset && hdf5 && rks_io_both(hdf5->sums.calls) > 0;
    bool writes =
        is_known ? hdf5->sums.seconds[RKS_IO_WRITE] > hdf5->sums.seconds[RKS_IO_READ] : true;
    rks_io_story story = {
        is_known
            ? SAY("Dataset %s%sof %s is laid out against the way it is %s: for %s with %s in all, "
                  "HDF5 "
                  "makes %s and moves %s.",
                  dataset->name, *dataset->name ? " " : "", s->file->name,
                  writes ? "written" : "read", COUNTED(rks_io_both(hdf5->sums.calls), "call"),
                  SIZE(rks_io_both(hdf5->sums.bytes)),
                  COUNTED(rks_io_both(done->calls), "POSIX call"), SIZE(rks_io_both(done->bytes)))
            : SAY("HDF5 reads and writes back %s of %s, %s in all, as it does when a selection "
                  "such as a column cuts across a dataset's layout.",
                  COUNTED(done->calls[RKS_IO_WRITE], "small piece"), s->file->name,
                  SIZE(rks_io_both(done->bytes)))};
    if (!dataset || !dataset->chunk[0])
        story.advice =
            SAY("Chunk the dataset in the shape of the pieces that you %s, or %s it by rows.%s",
                rks_io_verbs[writes], rks_io_verbs[writes],
                writes ? "" : " h5repack -l CHUNK=AxB changes an existing file.");
    else
        story.advice =
            SAY("Choose chunks in the shape of the pieces that you %s, and of 100 KiB or "
                "more. Or make the chunk cache hold all the chunks that one piece touches.",
                rks_io_verbs[writes]);
    story.example = chunk_example(s);
    return story;
}
