/* In words: the causes that lie in finding and opening files, and in C streams. */
#include "analysis/io/tell.h"

/* The calls on names and folders, which only `rankscope record` counts. Tells the costliest kind
 * and returns true if they have most of the time. */
static bool tell_other_calls(const rks_io_subject *s, rks_io_story *story)
{
    static const char SEARCH[] =
        "Most of these look for names that do not exist. Shorten the search path (PYTHONPATH, "
        "LD_LIBRARY_PATH or the program's own), and remember what was not found.";
    static const char SCRATCH[] = "Create and remove fewer files and folders, or keep short-lived "
                                  "ones on the node's own disk ($TMPDIR).";
    static const struct {
        const char *noun, *advice;
    } kinds[RKS_SUPPLEMENT_CALLS] = {
        [RKS_CALL_FAILED_OPEN] = {"failed open", SEARCH},
        [RKS_CALL_FAILED_STAT] = {"failed look-up", SEARCH},
        [RKS_CALL_MKDIR] = {"mkdir call", SCRATCH},
        [RKS_CALL_RMDIR] = {"rmdir call", SCRATCH},
        [RKS_CALL_LIST] = {"folder listing", "List each folder once, and keep the result."},
        [RKS_CALL_UNLINK] = {"unlink call", SCRATCH},
        [RKS_CALL_LINK] = {"new link", SCRATCH},
        [RKS_CALL_LOOKUP] = {"look-up", "Look each name up once, and keep the result."},
        [RKS_CALL_CHANGE] = {"attribute change", "Set a file's size, mode and times once."}};
    const struct rks_supplement_tally *calls = s->finding->other_calls;
    const char *list = "";
    double seconds = 0;
    int costliest = 0;
    for (int call = 0; call < RKS_SUPPLEMENT_CALLS; call++) {
        if (!kinds[call].noun || calls[call].count == 0) continue;
        list = SAY("%s%s%s", list, *list ? ", " : "", COUNTED(calls[call].count, kinds[call].noun));
        seconds += calls[call].seconds;
        if (calls[call].seconds > calls[costliest].seconds) costliest = call;
    }
    if (seconds <= s->finding->outer.seconds[RKS_IO_META] / 2) {
        if (*list) rks_io_add_evidence(story, SAY("Also %s.", list));
        return false;
    }
    story->summary =
        SAY("Time goes into names and folders, not into data: %s in %s.", list,
            s->finding->uses.count == 1 ? s->file->name : COUNTED(s->finding->uses.count, "place"));
    story->advice = kinds[costliest].advice;
    return true;
}

rks_io_story rks_io_tell_metadata(const rks_io_subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    double count = (double)s->finding->uses.count;
    rks_io_story story = {SAY("Time goes into finding, opening and closing %s, not into data: %s, "
                              "%s and %s.",
                              rks_io_files_text(s), COUNTED(sums->opens, "open"),
                              COUNTED(sums->stats, "stat"), COUNTED(sums->seeks, "seek"))};
    if (tell_other_calls(s, &story)) return story;
    if (rks_io_both(s->finding->kinds) > 0.05 * rks_io_all(s->finding->kinds) &&
        s->use->layer == RKS_IO_POSIX)
        rks_io_add_evidence(
            &story, SAY("Each opening moves only %s, in small calls whose time counts here too.",
                        SIZE(rks_io_ratio(rks_io_both(sums->bytes), sums->opens))));
    if (sums->renames > 0)
        rks_io_add_evidence(&story, SAY("Also %s.", COUNTED(sums->renames, "rename")));
    if (sums->renames >= sums->opens / 2 && sums->renames > 4 * count) {
        story.advice = "The file is written anew and renamed each time, and a file system may "
                       "write it to the disks at each rename. Save it less often.";
    } else if (sums->seeks > 20 * (sums->opens + sums->stats) && sums->seeks > 1000) {
        story.advice = SAY("Seek less: %s larger pieces, and in order.", rks_io_verbs[s->side]);
        if (s->interface == RKS_IO_CALLS_SYSTEM && s->use->layer == RKS_IO_POSIX)
            story.example =
                SAY("p%s(fd, data, size, offset);  /* needs no seek */", rks_io_verbs[s->side]);
    } else if (sums->stats > 4 * sums->opens && s->use->ranks > 1 &&
               sums->stats >= count * s->use->ranks / 2) {
        story.advice = "Every rank looks up the same files. Let one rank call stat() and send the "
                       "result round, and remember it.";
    } else if (count < 100 ? sums->opens + sums->stats > 10 * count * s->use->ranks
                           : sums->stats > 4 * sums->opens) {
        story.advice = sums->stats > 4 * sums->opens
                           ? "Remember what stat() said, or ask less often."
                           : "Keep files open between uses.";
    } else if (count >= 100) {
        story.advice = "Each file costs a visit to the metadata server. Use fewer files: one that "
                       "the ranks share, or an archive or container image for many small ones.";
    } else if (s->use->ranks > 1 && s->use->layer != RKS_IO_MPIIO && s->side == RKS_IO_WRITE) {
        story.advice = "Many ranks open the same file at once. Let one write it, or open it "
                       "collectively with MPI-IO.";
    } else if (s->use->ranks > 1 && s->use->layer != RKS_IO_MPIIO) {
        story.advice = "Many ranks open the same file at once. Let one do it and share the data.";
        story.example = "if (rank == 0) read_input(path, &input);\n"
                        "MPI_Bcast(&input, sizeof input, MPI_BYTE, 0, comm);";
    } else {
        story.advice = "The calls are few but slow. An open may be emptying a large old file, or a "
                       "close may be waiting for buffered data. If "
                       "they are slow in every run, tell the administrators.";
    }
    return story;
}

rks_io_story rks_io_tell_slow_streams(const rks_io_subject *s)
{
    const rks_io_sums *sums = &s->finding->outer;
    double bytes = rks_io_both(sums->bytes);
    bool flushes = sums->syncs >= 10 && sums->syncs > 0.01 * sums->calls[RKS_IO_WRITE];
    return (rks_io_story){
        SAY("C streams (fprintf, fread and the like) move %s of %s at only %s/s%s.", SIZE(bytes),
            rks_io_files_text(s), SIZE(rks_io_ratio(bytes, rks_io_both(sums->seconds))),
            flushes ? SAY(", with %s flushes", rks_count(sums->syncs).text) : ""),
        flushes ? "Each flush waits for the file system. Flush less often, or write logs to the "
                  "node's own disk."
                : "Give the stream a large buffer. For bulk data, use binary calls, MPI-IO or "
                  "HDF5 instead of formatted text.",
        flushes ? NULL : "setvbuf(stream, buffer, _IOFBF, 4 << 20);  /* right after fopen */"};
}
