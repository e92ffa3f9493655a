/* Converts a trace and reads the file back as plain numbers. Any failure fails the test. */
#ifndef RKS_TESTS_WRITTEN_H
#define RKS_TESTS_WRITTEN_H

#include "formats/pv3d/file.h"
#include "support/paper.h"
#include "support/support.h"

/* Converts with --plain and these options, releases `p` and checks the file. It stays open until
 * the next call. */
const rks_pv3d_file *written(paper *p, const char *options);

/* A column of the first level. Rows are those of the blocks in order, then of the long table.
 * "MpiSend.msgTag" is a column of points, and "block" and "rank" say where a row lies. */
typedef struct column {
    uint64_t *values; /* valid until the next call */
    size_t count;
} column;

column written_column(const rks_pv3d_file *file, const char *name);
/* The same as decimals with spaces between. */
const char *written_values(const rks_pv3d_file *file, const char *name);
/* A part of the header as compact JSON; "null" if it is absent. */
const char *written_json(const rks_pv3d_file *file, const char *pointer);

#define assert_column(file, name, expected)                                                        \
    assert_string_equal(written_values(file, name), expected)
#define assert_header(file, pointer, expected)                                                     \
    assert_string_equal(written_json(file, pointer), expected)

#endif
