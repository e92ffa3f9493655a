/* The files, file systems and storage targets that took the time. */
#include "analysis/io/show.h"

#include "analysis/io/groups.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { LISTED_FILES = 100, LISTED_OSTS = 4, MOST_OSTS = 4096, TERMINAL_ROWS = 5 };

static rks_io_group *group(rks_io_page *page, rks_io_grouping grouping, size_t *count)
{
    rks_io_group *groups = rks_io_group_files(page->job, grouping, &page->texts, count);
    page->out_of_memory |= !groups;
    return groups;
}

static const char *layout(rks_io_page *page, const rks_io_file *file)
{
    if (!file->stripe_count) return "";
    const char *text = rks_io_text(page, "%" PRIu32 " x %s on OST", file->stripe_count,
                                   rks_bytes(file->stripe_size).text);
    for (uint32_t i = 0; i < file->stripe_count && i < LISTED_OSTS; i++)
        text = rks_io_text(page, "%s%s %" PRId64, text, i ? "," : "", file->osts[i]);
    return file->stripe_count > LISTED_OSTS ? rks_io_text(page, "%s, ...", text) : text;
}

static rks_node *put_group(rks_node *list, rks_node *table, const rks_io_group *group, double count)
{
    rks_cell_text(table, group->name);
    rks_cell(table, count);
    rks_cell(table, group->seconds);
    rks_cell(table, group->bytes[RKS_IO_READ]);
    rks_cell(table, group->bytes[RKS_IO_WRITE]);
    rks_cell(table, group->calls);
    rks_node *node = rks_put_object(list, NULL);
    rks_put_text(node, "name", group->name);
    rks_put_number(node, "seconds", group->seconds);
    rks_put_number(node, "bytes_read", group->bytes[RKS_IO_READ]);
    rks_put_number(node, "bytes_written", group->bytes[RKS_IO_WRITE]);
    rks_put_number(node, "calls", group->calls);
    return node;
}

#define GROUP_COLUMNS(what, counted)                                                               \
    {what, RKS_UNIT_TEXT}, {counted, RKS_UNIT_COUNT}, {"Time", RKS_UNIT_SECONDS},                  \
        {"Read", RKS_UNIT_BYTES}, {"Written", RKS_UNIT_BYTES},                                     \
    {                                                                                              \
        "Calls", RKS_UNIT_COUNT                                                                    \
    }

static void note_cut(rks_node *section, size_t count, const char *what)
{
    rks_section_cut(section,
                    &(rks_cut){RKS_CUT_OMITTED, RKS_MIN((double)count, LISTED_FILES), (double)count,
                               what, "'rankscope darshan parse' gives every record"});
}

static void show_patterns(rks_io_page *page, rks_node *section)
{
    static const rks_column columns[] = {GROUP_COLUMNS("Name", "Files"), {0}};
    size_t count;
    const rks_io_group *groups = group(page, RKS_IO_BY_PATTERN, &count);
    rks_node *list = rks_put_list(rks_report_data(page->report), "patterns");
    rks_node *table = NULL;
    if (count < page->job->files.count)
        table =
            rks_section_table(section, "By name; # stands for any number", columns, TERMINAL_ROWS);
    for (size_t i = 0; i < count && i < LISTED_FILES; i++)
        rks_put_integer(put_group(list, table, &groups[i], groups[i].files), "files",
                        (int64_t)groups[i].files);
    if (table) note_cut(section, count, "patterns");
}

static void show_single_files(rks_io_page *page, rks_node *section)
{
    bool striped = page->job->modules[RKS_DARSHAN_LUSTRE].region.readable;
    const rks_column columns[] = {
        GROUP_COLUMNS("File", "Ranks"), {striped ? "Lustre stripes" : NULL, RKS_UNIT_TEXT}, {0}};
    size_t count;
    const rks_io_group *groups = group(page, RKS_IO_BY_FILE, &count);
    rks_node *list = rks_put_list(rks_report_data(page->report), "files");
    rks_node *table = rks_section_table(section, "Each file", columns, TERMINAL_ROWS);
    for (size_t i = 0; i < count && i < LISTED_FILES; i++) {
        const rks_io_file *file = &page->job->files.items[groups[i].first_file];
        rks_node *node = put_group(list, table, &groups[i], groups[i].ranks);
        rks_put_integer(node, "ranks", (int64_t)groups[i].ranks);
        if (striped) rks_cell_text(table, layout(page, file));
        if (!file->stripe_count) continue;
        rks_put_integer(node, "stripe_count", file->stripe_count);
        rks_put_number(node, "stripe_size", file->stripe_size);
    }
    note_cut(section, count, "files");
}

static void show_file_systems(rks_io_page *page, rks_node *section)
{
    static const rks_column columns[] = {GROUP_COLUMNS("Mounted at", "Files"),
                                         {"Files read", RKS_UNIT_COUNT},
                                         {"Files written", RKS_UNIT_COUNT},
                                         {"Type", RKS_UNIT_TEXT},
                                         {0}};
    size_t count;
    rks_io_group *groups = group(page, RKS_IO_BY_MOUNT, &count);
    rks_node *list = rks_put_list(rks_report_data(page->report), "file_systems");
    rks_node *table = rks_section_table(section, "By file system", columns, 0);
    for (size_t i = 0; i < count && i < LISTED_FILES; i++) {
        const char *type = page->job->files.items[groups[i].first_file].mount_type;
        if (!*groups[i].name) groups[i].name = "(console and others)";
        rks_put_text(put_group(list, table, &groups[i], groups[i].files), "type", type);
        rks_cell(table, groups[i].files_moved[RKS_IO_READ]);
        rks_cell(table, groups[i].files_moved[RKS_IO_WRITE]);
        rks_cell_text(table, type);
    }
    note_cut(section, count, "file systems");
}

/* An OST's number says nothing without its file system, so this shows the busiest one's. */
static const char *busiest_lustre(const rks_io_job *job)
{
    const char *mount = NULL;
    double most = 0;
    for (size_t i = 0; i < job->uses.count; i++) {
        const rks_io_use *use = &job->uses.items[i];
        const rks_io_file *file = &job->files.items[use->file];
        if (!file->stripe_count || !use->outermost || rks_io_both(use->sums.bytes) <= most)
            continue;
        most = rks_io_both(use->sums.bytes);
        mount = file->mount;
    }
    return mount;
}

static void show_osts(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const char *mount = busiest_lustre(job);
    double *ids = mount ? rks_io_room(page, 3 * MOST_OSTS, sizeof *ids) : NULL;
    if (!ids) return;
    double *bytes = ids + MOST_OSTS;
    double *seconds = bytes + MOST_OSTS;
    for (size_t i = 0; i < job->uses.count; i++) {
        const rks_io_use *use = &job->uses.items[i];
        const rks_io_file *file = &job->files.items[use->file];
        for (uint32_t s = 0; s < file->stripe_count && use->outermost && file->mount == mount;
             s++) {
            int64_t ost = file->osts[s];
            if (ost < 0 || ost >= MOST_OSTS) continue;
            bytes[ost] += rks_io_both(use->sums.bytes) / file->stripe_count;
            seconds[ost] = fmax(seconds[ost], use->slowest_seconds);
        }
    }
    size_t count = 0;
    for (size_t ost = 0; ost < MOST_OSTS; ost++) {
        if (bytes[ost] == 0) continue;
        ids[count] = (double)ost;
        bytes[count] = bytes[ost];
        seconds[count++] = seconds[ost];
    }
    if (count < 2) return;
    rks_node *section = rks_report_section(
        page->report, "osts", rks_io_text(page, "The storage targets (OSTs) of %s", mount));
    const rks_column ost = {"OST", RKS_UNIT_ID};
    rks_chart_series(rks_section_chart(section, "The slowest file on each", RKS_CHART_POINTS, ost,
                                       (rks_column){"Time", RKS_UNIT_SECONDS}),
                     "Time", ids, seconds, count);
    rks_chart_series(rks_section_chart(section, "Data on each, if spread evenly over the stripes",
                                       RKS_CHART_POINTS, ost, (rks_column){"Data", RKS_UNIT_BYTES}),
                     "Data", ids, bytes, count);
}

void rks_io_show_files(rks_io_page *page)
{
    rks_node *section = rks_report_section(page->report, "files", "The files that took the time");
    show_patterns(page, section);
    show_single_files(page, section);
    show_file_systems(page, section);
    show_osts(page);
}
