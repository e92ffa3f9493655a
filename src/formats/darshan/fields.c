#include "formats/darshan/fields.h"

#include "formats/darshan/autoperf.h"

enum { NAME_ROOM = 64 + RKS_INTEGER_ROOM };

typedef struct listing {
    rks_darshan_field_fn *emit;
    void *user;
} listing;

static void emit_integer(listing to, const char *name, rks_darshan_type type, int64_t value)
{
    to.emit(to.user, &(rks_darshan_field){name, strlen(name), type, .bits = (uint64_t)value});
}

static void emit_float(listing to, const char *name, double value)
{
    to.emit(to.user, &(rks_darshan_field){name, strlen(name), RKS_FIELD_FLOAT, .number = value});
}

static void emit_text(listing to, const char *name, const char *value)
{
    to.emit(to.user, &(rks_darshan_field){name, strlen(name), RKS_FIELD_TEXT, .text = value});
}

/* Counters `from` up to `to` of either kind. */
static void emit_counters(listing to, const rks_darshan_counter *counters, const void *cells,
                          size_t from, size_t stop, rks_darshan_type type)
{
    rks_darshan_field field = {.type = type};
    for (size_t i = from; i < stop; i++) {
        field.name = counters[i].name;
        field.name_length = counters[i].name_length;
        memcpy(&field.bits, (const uint64_t *)cells + i, sizeof field.bits);
        to.emit(to.user, &field);
    }
}

/* STEM0, STEM1 and so on. */
static void emit_series(listing to, const char *stem, const int64_t *values, size_t count)
{
    char name[NAME_ROOM];
    char *number = stpcpy(name, stem);
    rks_darshan_field field = {.name = name, .type = RKS_FIELD_SIGNED};
    for (size_t i = 0; i < count; i++) {
        field.name_length = (size_t)(rks_write_u64(number, i) - name);
        field.bits = (uint64_t)values[i];
        to.emit(to.user, &field);
    }
}

static void list_counters(listing to, rks_darshan_module module, const rks_darshan_record *record)
{
    const rks_darshan_layout *layout = &rks_darshan_layouts[module];
    size_t done = 0;
    if (module == RKS_DARSHAN_POSIX) {
        done = RKS_POSIX_RENAMED_FROM + 1;
        emit_counters(to, layout->ints, record->ints, 0, done - 1, RKS_FIELD_SIGNED);
        emit_counters(to, layout->ints, record->ints, done - 1, done, RKS_FIELD_ID);
    }
    emit_counters(to, layout->ints, record->ints, done, layout->int_count, RKS_FIELD_SIGNED);
    emit_counters(to, layout->floats, record->floats, 0, layout->float_count, RKS_FIELD_FLOAT);
    if (layout->file_id_since)
        emit_integer(to, module == RKS_DARSHAN_H5D ? "H5D_FILE_REC_ID" : "PNETCDF_VAR_FILE_REC_ID",
                     RKS_FIELD_ID, (int64_t)record->file_id);
    if (module == RKS_DARSHAN_MDHIM)
        emit_series(to, "MDHIM_SERVER_", record->list, record->list_count);
}

static const char *pattern_text(int64_t pattern)
{
    switch (pattern) {
    case 0: return "raid0";
    case 2: return "mdt";
    case 4: return "raid0,overstriped";
    case 8: return "foreign";
    default: return "N/A";
    }
}

static const char *flags_text(int64_t flags, char *text)
{
    static const char *const names[] = {"stale",    "prefrd",  "prefwr",    "offline",
                                        "init",     "nosync",  "extension", "parity",
                                        "compress", "partial", "nocompr",   "neg"};
    char *at = text;
    if (flags == -1) return "N/A";
    for (size_t bit = 0; bit < RKS_COUNT(names); bit++)
        if ((uint64_t)flags >> bit & 1) at = stpcpy(stpcpy(at, ","), names[bit]);
    return at == text ? "0" : text + 1;
}

static void list_component(listing to, const rks_darshan_component *component, size_t number,
                           const int64_t *osts)
{
    char name[NAME_ROOM];
    char text[128] = {0};
    char *ending = rks_write_u64(stpcpy(name, "LUSTRE_COMP"), number);
#define NAME(suffix) (memcpy(ending, suffix, sizeof(suffix)), name)
    emit_integer(to, NAME("_STRIPE_SIZE"), RKS_FIELD_SIGNED, component->stripe_size);
    emit_integer(to, NAME("_STRIPE_COUNT"), RKS_FIELD_SIGNED, component->stripe_count);
    emit_text(to, NAME("_STRIPE_PATTERN"), pattern_text(component->pattern));
    emit_text(to, NAME("_FLAGS"), flags_text(component->flags, text));
    emit_integer(to, NAME("_EXT_START"), RKS_FIELD_SIGNED, component->extent_start);
    emit_integer(to, NAME("_EXT_END"), RKS_FIELD_SIGNED, component->extent_end);
    emit_integer(to, NAME("_MIRROR_ID"), RKS_FIELD_SIGNED, component->mirror_id);
    *(char *)mempcpy(text, component->pool, sizeof component->pool) = 0;
    emit_text(to, NAME("_POOL_NAME"), *text ? text : "N/A");
    emit_series(to, NAME("_OST_ID_"), osts, (size_t)component->stripe_count);
#undef NAME
}

static void list_lustre(listing to, const rks_darshan_record *record)
{
    emit_integer(to, "LUSTRE_NUM_COMPONENTS", RKS_FIELD_SIGNED, (int64_t)record->component_count);
    emit_integer(to, "LUSTRE_NUM_STRIPES", RKS_FIELD_SIGNED, (int64_t)record->list_count);
    const int64_t *osts = record->list;
    for (size_t i = 0; i < record->component_count; osts += record->components[i++].stripe_count)
        list_component(to, &record->components[i], i + 1, osts);
}

static void list_apmpi(listing to, rks_darshan_lister *lister, const rks_darshan_record *record)
{
    const rks_darshan_layout *layout = &rks_darshan_layouts[RKS_DARSHAN_APMPI];
    if (record->is_header) {
        lister->has_sync_times = record->ints[RKS_APMPI_SYNC_FLAG] != 0;
        emit_float(to, "MPI_TOTAL_COMM_TIME_VARIANCE", record->floats[0]);
        if (lister->has_sync_times)
            emit_float(to, "MPI_TOTAL_COMM_SYNC_TIME_VARIANCE", record->floats[1]);
        return;
    }
    emit_text(to, "MPI_PROCESSOR_NAME", record->host);
    emit_counters(to, layout->ints, record->ints, 0, layout->int_count, RKS_FIELD_UNSIGNED);
    emit_counters(to, layout->floats, record->floats, 0,
                  lister->has_sync_times ? layout->float_count : RKS_APMPI_FIRST_SYNC_TIME,
                  RKS_FIELD_FLOAT);
    if (!lister->has_sync_times)
        emit_counters(to, layout->floats, record->floats, RKS_APMPI_TOTAL_TIME,
                      RKS_APMPI_TOTAL_TIME + 1, RKS_FIELD_FLOAT);
}

/* The low 31 bits are the mode, and the next says that the nodes disagreed. */
static const char *mode_text(const char *const *names, size_t count, int64_t mode)
{
    size_t index = (uint64_t)mode & 0x7FFFFFFF;
    return names[index < count ? index : 0];
}

static void list_apxc(listing to, const rks_darshan_record *record)
{
    static const char *const memory[] = {"MM_UNKNOWN", "MM_FLAT", "MM_EQUAL", "MM_SPLIT",
                                         "MM_CACHE"};
    static const char *const cluster[] = {"CM_UNKNOWN", "CM_ALL2ALL", "CM_QUAD",
                                          "CM_HEMI",    "CM_SNC4",    "CM_SNC2"};
    static const char *const places[] = {"APXC_GROUP", "APXC_CHASSIS", "APXC_BLADE", "APXC_NODE"};
    const rks_darshan_layout *layout = &rks_darshan_layouts[RKS_DARSHAN_APXC];
    const int64_t *ints = record->ints;
    if (!record->is_header) {
        for (size_t i = 0; i < RKS_COUNT(places); i++)
            emit_integer(to, places[i], RKS_FIELD_SIGNED, record->list[i]);
        emit_counters(to, layout->ints, ints, 0, layout->int_count, RKS_FIELD_UNSIGNED);
        return;
    }
    emit_integer(to, "APXC_GROUPS", RKS_FIELD_SIGNED, ints[3]);
    emit_integer(to, "APXC_CHASSIS", RKS_FIELD_SIGNED, ints[2]);
    emit_integer(to, "APXC_BLADES", RKS_FIELD_SIGNED, ints[1]);
    emit_text(to, "APXC_MEMORY_MODE", mode_text(memory, RKS_COUNT(memory), ints[4]));
    emit_integer(to, "APXC_MEMORY_MODE_CONSISTENT", RKS_FIELD_SIGNED, !(ints[4] & 0x80000000));
    emit_text(to, "APXC_CLUSTER_MODE", mode_text(cluster, RKS_COUNT(cluster), ints[5]));
    emit_integer(to, "APXC_CLUSTER_MODE_CONSISTENT", RKS_FIELD_SIGNED, !(ints[5] & 0x80000000));
    emit_integer(to, "APXC_APPLICATION_ID", RKS_FIELD_ID, ints[6]);
}

void rks_darshan_list_fields(rks_darshan_lister *lister, const rks_darshan_record *record,
                             rks_darshan_field_fn *emit, void *user)
{
    listing to = {emit, user};
    switch (lister->module) {
    case RKS_DARSHAN_LUSTRE: list_lustre(to, record); break;
    case RKS_DARSHAN_APMPI: list_apmpi(to, lister, record); break;
    case RKS_DARSHAN_APXC: list_apxc(to, record); break;
    case RKS_DARSHAN_HEATMAP:
        emit_float(to, "HEATMAP_F_BIN_WIDTH_SECONDS", record->bin_seconds);
        emit_series(to, "HEATMAP_READ_BIN_", record->read_bins, record->bin_count);
        emit_series(to, "HEATMAP_WRITE_BIN_", record->write_bins, record->bin_count);
        break;
    default: list_counters(to, lister->module, record);
    }
}

static char *write_uuid(char *at, const uint8_t *uuid)
{
    for (size_t i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) *at++ = '-';
        *at++ = "0123456789abcdef"[uuid[i] >> 4];
        *at++ = "0123456789abcdef"[uuid[i] & 15];
    }
    return at;
}

static void find_container(rks_darshan_module module, const rks_darshan_record *record,
                           rks_darshan_place *place)
{
    static const uint8_t none[sizeof record->pool];
    bool known = memcmp(record->pool, none, sizeof none) != 0 &&
                 memcmp(record->container, none, sizeof none) != 0;
    *write_uuid(stpcpy(write_uuid(place->container, record->pool), ":"), record->container) = 0;
    place->mount = known || module == RKS_DARSHAN_DAOS ? place->container : "UNKNOWN";
    place->type = "N/A";
    if (module != RKS_DARSHAN_DAOS) return;
    char *low = stpcpy(rks_write_u64(place->object, record->object_high), ".");
    *rks_write_u64(low, record->object_low) = 0;
    place->name = place->object;
}

const rks_darshan_mount *rks_darshan_printed_mount(const rks_darshan *log, const char *name)
{
    for (size_t i = 0; name && i < log->job.mount_count; i++) {
        const rks_darshan_mount *mount = &log->job.mounts[i];
        if (strncmp(name, mount->path, strlen(mount->path)) == 0) return mount;
    }
    return NULL;
}

void rks_darshan_find_place(const rks_darshan *log, rks_darshan_module module,
                            const rks_darshan_record *record, rks_darshan_place *place)
{
    const char *name = rks_darshan_name_of(log, record->id);
    const rks_darshan_mount *mount = rks_darshan_printed_mount(log, name);
    place->name = name ? name : "(null)";
    place->mount = mount ? mount->path : "UNKNOWN";
    place->type = mount ? mount->type : "UNKNOWN";
    if (!name && module == RKS_DARSHAN_BGQ) place->name = "darshan-bgq-record";
    if (rks_darshan_layouts[module].identity_bytes) find_container(module, record, place);
    if (rks_darshan_layouts[module].shape == RKS_SHAPE_AUTOPERF)
        place->name = place->mount = place->type = "";
}

char *rks_darshan_write_text(char *at, const char *text)
{
    for (; *text; text++)
        *at++ = (char)((unsigned char)*text < ' ' || *text == 0x7F ? '?' : *text);
    return at;
}
