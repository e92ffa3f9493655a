#include "analysis/io/tell.h"

#include <inttypes.h>
#include <string.h>

const char *const rks_io_verbs[2] = {"read", "write"};

const char *rks_io_files_text(const rks_io_subject *s)
{
    return s->finding->uses.count == 1 ? s->file->name : COUNTED(s->finding->uses.count, "file");
}

/* One word for a shell. */
static const char *quoted(const rks_io_subject *s, const char *text, const char *end)
{
    char *word = rks_io_room(s->page, 4 * (size_t)(end - text) + 3, 1);
    if (!word) return "";
    char *at = stpcpy(word, "'");
    for (; text < end; text++)
        at = *text == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, *text == '\n' ? "?" : text, 1);
    *at = '\'';
    return word;
}

const char *rks_io_shell_word(const rks_io_subject *s, bool folder)
{
    const char *name = s->file->name;
    const char *slash = strrchr(name, '/');
    if (!folder) return *name == '/' ? quoted(s, name, name + strlen(name)) : "FILE";
    /* Anonymised names keep only their mount. */
    if (*name != '/' || slash <= name + strlen(s->file->mount)) return "FOLDER";
    return quoted(s, name, slash);
}

const char *rks_io_hint_example(const rks_io_subject *s, const char *name, const char *value)
{
    return SAY("MPI_Info_set(info, \"%s\", \"%s\");  /* %s */", name, value,
               s->interface == RKS_IO_CALLS_HDF5 ? "for H5Pset_fapl_mpio"
                                                 : "before the file is opened");
}

const char *rks_io_collective_example(const rks_io_subject *s, int side)
{
    if (s->interface == RKS_IO_CALLS_HDF5)
        return s->is_python
                   ? SAY("with dataset.collective:\n    %s",
                         side == RKS_IO_READ ? "data = dataset[part]" : "dataset[part] = data")
                   : "H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE);";
    if (s->interface == RKS_IO_CALLS_PNETCDF)
        return SAY("ncmpi_%s_vara_all(ncid, varid, start, count, data, length, type);",
                   side == RKS_IO_READ ? "get" : "put");
    if (s->is_python)
        return SAY("file.%s_at_all(my_offset, data)", side == RKS_IO_READ ? "Read" : "Write");
    return SAY("MPI_File_%s_at_all(file, my_offset, data, count, type, &status);",
               rks_io_verbs[side]);
}

const char *rks_io_shape_text(const rks_io_subject *s, const int64_t *shape, const char *separator)
{
    const char *text = "";
    for (int i = 0; i < RKS_IO_DIMENSIONS && shape[i]; i++)
        text = SAY("%s%s%" PRId64, text, i ? separator : "", shape[i]);
    return text;
}

const char *rks_io_dataset_text(const rks_io_subject *s)
{
    const rks_io_dataset *dataset = s->file->dataset;
    if (!dataset) return NULL;
    const char *mode = "";
    if (rks_io_use_of(s->job, s->use->file, RKS_IO_MPIIO))
        mode = dataset->collective ? ", and its transfer mode is collective"
                                   : ", and its transfer mode is independent";
    return SAY("The slowest dataset%s%s %s%s.%s", *dataset->name ? ", " : "",
               *dataset->name ? SAY("%s,", dataset->name) : "",
               dataset->chunk[0]
                   ? SAY("has chunks of %s elements", rks_io_shape_text(s, dataset->chunk, " x "))
                   : "is contiguous (not chunked)",
               mode,
               dataset->selection[0] ? SAY(" Most calls select %s elements.",
                                           rks_io_shape_text(s, dataset->selection, " x "))
                                     : "");
}

void rks_io_add_evidence(rks_io_story *story, const char *text)
{
    size_t count = 0;
    while (count < RKS_COUNT(story->evidence) && story->evidence[count])
        count++;
    if (count < RKS_COUNT(story->evidence)) story->evidence[count] = text;
}

static rks_io_interface interface_of(const rks_io_subject *s)
{
    uint32_t file = s->use->file;
    if (rks_io_is_hdf5(s->job, file)) return RKS_IO_CALLS_HDF5;
    if (rks_io_use_of(s->job, file, RKS_IO_PNETCDF)) return RKS_IO_CALLS_PNETCDF;
    if (rks_io_use_of(s->job, file, RKS_IO_MPIIO)) return RKS_IO_CALLS_MPIIO;
    if (s->use->layer == RKS_IO_DFS || s->use->layer == RKS_IO_DAOS) return RKS_IO_CALLS_DAOS;
    return s->is_python ? RKS_IO_CALLS_PYTHON : RKS_IO_CALLS_SYSTEM;
}

static bool runs_python(const rks_io_job *job)
{
    const rks_supplement *supplement = &job->logs->supplement;
    for (size_t i = 0; i < supplement->processes.count; i++)
        if (strstr(supplement->processes.items[i].program, "python")) return true;
    return strncmp(job->program, "python", strlen("python")) == 0;
}

/* What the finding's own words left out of the way in which its worst file is used. */
static void add_habits(const rks_io_subject *s, rks_io_story *story)
{
    if ((rks_io_flags(s->file) & RKS_FILE_DIRECT) && !strstr(story->summary, "O_DIRECT"))
        rks_io_add_evidence(
            story, "The file is opened with O_DIRECT, so no cache serves or joins the calls.");
    if (s->posix && rks_io_is_random(s->thresholds, s->posix, s->side) &&
        !strstr(story->summary, "random"))
        rks_io_add_evidence(
            story, SAY("The order is random: %s of the %ss jump backwards.",
                       PERCENT(s->posix->sums.backward[s->side], s->posix->sums.calls[s->side]),
                       rks_io_verbs[s->side]));
    rks_io_add_evidence(story, rks_io_dataset_text(s));
}

#define TELLER_ENTRY(CAUSE, id) [RKS_IO_##CAUSE] = rks_io_tell_##id,

rks_io_story rks_io_tell(rks_io_page *page, rks_io_cause cause)
{
    static rks_io_story (*const tellers[RKS_IO_CAUSES])(const rks_io_subject *) = {
        RKS_IO_RULED_CAUSES(TELLER_ENTRY) RKS_IO_JOB_CAUSES(TELLER_ENTRY)};
    const rks_io_job *job = page->job;
    rks_io_subject s = {page, job, &page->choices->thresholds, &page->diagnosis->findings[cause]};
    const double *seconds =
        rks_io_both(s.finding->kinds) > 0 ? s.finding->kinds : s.finding->outer.seconds;
    s.side = seconds[RKS_IO_WRITE] > seconds[RKS_IO_READ];
    s.is_python = runs_python(job);
    s.use = &job->uses.items[s.finding->uses.worst[0].which];
    s.posix = rks_io_use_of(job, s.use->file, RKS_IO_POSIX);
    s.file = &job->files.items[s.use->file];
    s.interface = interface_of(&s);
    rks_io_story story = tellers[cause](&s);
    bool is_about_data = s.finding->kinds[RKS_IO_META] <= rks_io_both(s.finding->kinds);
    if (is_about_data && !rks_io_causes[cause].place) add_habits(&s, &story);
    return story;
}
