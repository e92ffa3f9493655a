/* A record as the named values that Darshan's tools print, in their order. */
#ifndef RKS_FORMATS_DARSHAN_FIELDS_H
#define RKS_FORMATS_DARSHAN_FIELDS_H

#include "base/digits.h"
#include "formats/darshan/log.h"

typedef enum rks_darshan_type {
    RKS_FIELD_SIGNED,
    RKS_FIELD_UNSIGNED,
    RKS_FIELD_ID,
    RKS_FIELD_FLOAT,
    RKS_FIELD_TEXT,
} rks_darshan_type;

typedef struct rks_darshan_field {
    const char *name; /* plain ASCII, under 64 bytes, and valid only during the call */
    size_t name_length;
    rks_darshan_type type;
    union {
        uint64_t bits;
        double number;
        const char *text; /* at most 128 bytes */
    };
} rks_darshan_field;

typedef void rks_darshan_field_fn(void *user, const rks_darshan_field *field);

/* What a module's earlier records said about its later ones. Starts as {module}. */
typedef struct rks_darshan_lister {
    rks_darshan_module module;
    bool has_sync_times;
} rks_darshan_lister;

void rks_darshan_list_fields(rks_darshan_lister *lister, const rks_darshan_record *record,
                             rks_darshan_field_fn *emit, void *user);

/* Unlike rks_darshan_mount_of(), Darshan's tools take any prefix: /scratchpad is on /scratch. */
const rks_darshan_mount *rks_darshan_printed_mount(const rks_darshan *log, const char *name);

/* The last three columns of a data line. They may point into the struct itself. */
typedef struct rks_darshan_place {
    const char *name, *mount, *type;
    char object[48], container[80];
} rks_darshan_place;

void rks_darshan_find_place(const rks_darshan *log, rks_darshan_module module,
                            const rks_darshan_record *record, rks_darshan_place *place);

/* Copies text with '?' for each control character, which could break a line or steer a terminal. */
char *rks_darshan_write_text(char *at, const char *text);

/* A value as in a data line. It needs RKS_FIXED_ROOM. */
static inline char *rks_darshan_write_value(char *at, const rks_darshan_field *field)
{
    if (field->type == RKS_FIELD_SIGNED) return rks_write_i64(at, (int64_t)field->bits);
    if (field->type == RKS_FIELD_TEXT) return rks_darshan_write_text(at, field->text);
    if (field->type != RKS_FIELD_FLOAT) return rks_write_u64(at, field->bits);
    return field->bits ? rks_write_fixed(at, field->number, 6) : rks_write_literal(at, "0.000000");
}

#endif
