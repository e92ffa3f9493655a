/* Version 3 has no checksums, so a check tests all that the format promises of its values. */
#include "formats/pv3d/file.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { KNOWN_FLAGS = 15 };

struct checker {
    const rks_pv3d_file *file;
    const rks_pv3d_level *level;
    uint64_t block_index; /* `block_count` for the long table */
    rks_pv3d_block block;
    uint64_t *offsets; /* per rank, and the end */
    uint64_t values[1 + RKS_PV3D_CORE_COLUMNS][RKS_PV3D_RUN];
    uint64_t rows[RKS_PV3D_MOST_SECTIONS];
    uint64_t continued;  /* rows that are clipped on the left, in this level */
    uint64_t continuing; /* on the right, and not yet continued */
    uint64_t first_q, last_q;
};

static rks_status reject(const struct checker *checker, const char *fault, rks_error *err)
{
    const rks_pv3d_level *level = checker->level;
    if (checker->block_index == level->block_count)
        return rks_pv3d_fail(&checker->file->body, err, "level %" PRIu64 " %s", level->number,
                             fault);
    return rks_pv3d_fail(&checker->file->body, err, "block %" PRIu64 " of level %" PRIu64 " %s",
                         checker->block_index, level->number, fault);
}

static rks_status check_padding(const struct checker *checker, uint64_t from, uint64_t to,
                                rks_error *err)
{
    uint64_t bytes = 0;
    if (from < to) RKS_TRY(rks_pv3d_read(&checker->file->body, from, &bytes, to - from, err));
    return bytes ? reject(checker, "has padding that is not zero", err) : RKS_OK;
}

/* Reads the columns whose values may be anything, and the padding between all. */
static rks_status read_rest(struct checker *checker, const rks_pv3d_part *part, uint32_t first,
                            rks_error *err)
{
    uint64_t end = part->columns_at;
    for (uint32_t c = 0; c < part->section->column_count; c++) {
        const rks_pv3d_column *column = &part->section->columns[c];
        uint64_t at = rks_pv3d_column_at(end, column);
        RKS_TRY(check_padding(checker, part->base + end, part->base + at, err));
        end = at + column->width * part->rows;
        for (; c >= first && at < end; at += sizeof checker->values)
            RKS_TRY(rks_pv3d_read(&checker->file->body, part->base + at, checker->values,
                                  RKS_MIN(end - at, sizeof checker->values), err));
    }
    if (checker->block_index == checker->level->block_count) return RKS_OK;
    return check_padding(checker, part->base + end, part->base + rks_align(end, 4), err);
}

/* `core` holds the core columns; the times count from `base`. */
static const char *fault_of_call(struct checker *checker, uint64_t (*core)[RKS_PV3D_RUN],
                                 size_t row, uint64_t base)
{
    uint64_t start = core[RKS_PV3D_STARTS][row];
    uint64_t end = core[RKS_PV3D_ENDS][row];
    uint64_t flags = core[RKS_PV3D_FLAGS][row];
    bool is_long = checker->block_index == checker->level->block_count;
    bool clipped_left = flags & RKS_PV3D_CLIPPED_LEFT;
    bool clipped_right = flags & RKS_PV3D_CLIPPED_RIGHT;
    if (end < start) return "has a call that ends before it starts";
    if (!is_long && end >= checker->level->block_length) return "has a call that ends outside it";
    if (core[RKS_PV3D_REGIONS][row] >= json_object_array_length(checker->file->regions))
        return "names a region that the header lacks";
    if (flags > KNOWN_FLAGS || (clipped_left && (is_long || start != 0)) ||
        (clipped_right && (is_long || end != checker->level->block_length - 1)))
        return "has a call with wrong flags";
    checker->continued += clipped_left;
    checker->continuing += (uint64_t)clipped_right - clipped_left;
    checker->first_q = RKS_MIN(checker->first_q, base + start);
    checker->last_q = RKS_MAX(checker->last_q, base + end);
    return NULL;
}

static rks_status read_run(struct checker *checker, const rks_pv3d_part *part, uint32_t columns,
                           uint64_t first, size_t *count, rks_error *err)
{
    *count = RKS_MIN(part->rows - first, (uint64_t)RKS_PV3D_RUN);
    for (uint32_t c = 0; c < columns; c++)
        RKS_TRY(rks_pv3d_read_column(&checker->file->body, part, c, first, *count,
                                     checker->values[c], err));
    return RKS_OK;
}

static rks_status check_section(struct checker *checker, uint32_t section, rks_error *err)
{
    const rks_pv3d_body *body = &checker->file->body;
    const rks_pv3d_part *part = &checker->block.parts[section];
    uint64_t *offsets = checker->offsets;
    RKS_TRY(rks_pv3d_read_offsets(body, part, 0, body->ranks + 1, offsets, err));
    bool ascends = offsets[0] == 0 && offsets[body->ranks] == part->rows;
    for (uint64_t r = 0; r < body->ranks; r++)
        ascends &= offsets[r] <= offsets[r + 1];
    if (!ascends) return reject(checker, "has wrong rank offsets", err);
    uint32_t columns = section == 0 ? RKS_PV3D_CORE_COLUMNS : 1;
    uint64_t base = checker->block_index * checker->level->block_length;
    uint64_t before = 0;
    for (size_t first = 0, count = 0; first < part->rows; first += count) {
        RKS_TRY(read_run(checker, part, columns, first, &count, err));
        for (size_t i = 0; i < count; i++) {
            for (; offsets[1] <= first + i; offsets++)
                before = 0;
            if (checker->values[0][i] < before) return reject(checker, "is not in time order", err);
            before = checker->values[0][i];
            const char *fault = section ? NULL : fault_of_call(checker, checker->values, i, base);
            if (fault) return reject(checker, fault, err);
        }
    }
    checker->rows[section] += part->rows;
    return read_rest(checker, part, columns, err);
}

static rks_status check_long_table(struct checker *checker, rks_error *err)
{
    rks_pv3d_part part = rks_pv3d_long_part(checker->level);
    uint64_t rank = 0;
    for (size_t first = 0, count = 0; first < part.rows; first += count) {
        RKS_TRY(read_run(checker, &part, RKS_COUNT(checker->values), first, &count, err));
        for (size_t i = 0; i < count; i++) {
            const char *fault = fault_of_call(checker, checker->values + 1, i, 0);
            if (checker->values[0][i] < rank || checker->values[0][i] >= checker->file->body.ranks)
                fault = "has a long table that is not in order of rank";
            if (fault) return reject(checker, fault, err);
            rank = checker->values[0][i];
        }
    }
    return read_rest(checker, &part, RKS_COUNT(checker->values), err);
}

static rks_status check_block(struct checker *checker, uint64_t *end, rks_error *err)
{
    const rks_pv3d_body *body = &checker->file->body;
    const rks_pv3d_level *level = checker->level;
    RKS_TRY(rks_pv3d_find_block(body, level, checker->block_index, &checker->block, err));
    rks_pv3d_entry entry = checker->block.entry;
    rks_pv3d_entry right = rks_pv3d_entry_for(level, body->ranks, entry.rows);
    if (entry.offset < *end || entry.length % 4 || entry.core_bytes != right.core_bytes ||
        entry.interval_bytes != right.interval_bytes)
        return reject(checker, "has a wrong row in the directory", err);
    *end = entry.offset + entry.length;
    uint64_t expected = checker->continued + checker->continuing;
    for (uint32_t s = 0; s < level->section_count; s++)
        if (checker->block.parts[s].rows) RKS_TRY(check_section(checker, s, err));
    if (checker->continued != expected)
        return reject(checker, "does not continue the calls of the block before", err);
    return RKS_OK;
}

static rks_status check_level(rks_context *ctx, struct checker *checker, rks_error *err)
{
    const rks_pv3d_level *level = checker->level;
    memset(checker->rows, 0, sizeof checker->rows);
    checker->continued = checker->continuing = checker->last_q = 0;
    checker->first_q = UINT64_MAX;
    uint64_t end = 0;
    for (checker->block_index = 0; checker->block_index < level->block_count;
         checker->block_index++) {
        RKS_TRY(rks_check_cancel(ctx, err));
        RKS_TRY(check_block(checker, &end, err));
        rks_progress_add(ctx, checker->block.entry.length);
    }
    RKS_TRY(check_long_table(checker, err));
    uint64_t calls = checker->rows[0] + level->long_table.rows;
    bool agrees = calls == level->source_calls - level->dropped + level->duplicated &&
                  checker->continued == level->duplicated && checker->continuing == 0 &&
                  level->first_q == (calls ? checker->first_q : 0) &&
                  level->last_q == checker->last_q;
    for (uint32_t s = 0; s < level->section_count; s++)
        agrees &= checker->rows[s] == level->sections[s].rows;
    return agrees ? RKS_OK : reject(checker, "does not hold what the header says", err);
}

rks_status rks_pv3d_check(rks_context *ctx, const rks_pv3d_file *file, rks_error *err)
{
    struct checker *checker = calloc(1, sizeof *checker);
    uint64_t *offsets = calloc(file->body.ranks + 1, sizeof *offsets);
    rks_status st = checker && offsets ? RKS_OK : rks_fail_memory(err);
    rks_progress_begin(ctx, "Checking version 3", file->body.size);
    for (size_t l = 0; st == RKS_OK && l < file->level_count; l++) {
        checker->file = file;
        checker->offsets = offsets;
        checker->level = &file->levels[l];
        st = check_level(ctx, checker, err);
    }
    free(checker);
    free(offsets);
    return st;
}
