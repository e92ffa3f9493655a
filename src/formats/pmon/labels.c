#include "formats/pmon/labels.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TEXT_BYTES = 64 << 20 };

struct rks_pmon_spelling {
    rks_pmon_label *label;
    size_t length;
    /* Events repeat themselves, so what followed a start or a stop last time saves a look-up. */
    uint32_t followed_by[2];
};

void rks_pmon_drop_address(char *callback)
{
    char *open = strchr(callback, '[');
    const char *close = open ? strstr(open, "]+") : NULL;
    if (!close || open == callback || close == open + 1) return;
    size_t length = strlen(close + 1);
    memmove(open + 1, close + 1, length);
    open[0] = '{';
    open[length + 1] = '}';
    open[length + 2] = '\0';
}

static void classify(rks_pmon_label *label)
{
    static const char *const steps[] = {"ini", "evt", "fin"};
    label->phase = RKS_PMON_INITIALISE;
    while (label->phase < RKS_PMON_OUTSIDE && strcmp(label->step, steps[label->phase]) != 0)
        label->phase++;
    bool is_component = label->phase != RKS_PMON_OUTSIDE;
    label->kind = is_component ? RKS_PMON_COMPONENT : label->step;
    label->is_slice = is_component && strcmp(label->name, RKS_PMON_SLICE) == 0;
    label->is_monitor =
        strcmp(label->name, "PerfMonSvc") == 0 || strcmp(label->name, "AuditorSvc") == 0;
    label->open_row = RKS_NONE;
}

/* NULL if memory is short. */
static rks_pmon_label *add_label(rks_pmon_labels *labels, const char *spelling, size_t length)
{
    char *text = rks_arena_text(&labels->arena, spelling, length);
    if (!text || !rks_array_reserve(&labels->all, 1)) return NULL;
    char *name = strchr(text + 1, '/') + 1;
    if (strncmp(text, "/cbk/", 5) == 0) rks_pmon_drop_address(name);
    uint32_t index = rks_names_add(&labels->texts, text, strlen(text));
    if (index == RKS_NONE) return NULL;
    if (index < labels->all.count) return labels->all.items[index];

    rks_pmon_label *label = rks_arena_alloc(&labels->arena, 1, sizeof *label);
    if (!label) return NULL;
    name[-1] = '\0';
    *label = (rks_pmon_label){.index = index, .step = text + 1, .name = name};
    classify(label);
    labels->all.items[labels->all.count++] = label;
    return label;
}

/* `*index` stays RKS_NONE if the text is no label. */
static rks_status add_spelling(rks_pmon_labels *labels, const char *text, size_t length,
                               uint32_t *index, rks_error *err)
{
    const char *slash = length > 1 ? memchr(text + 1, '/', length - 1) : NULL;
    if (!slash || slash == text + 1 || memchr(text, 0, length)) return RKS_OK;
    labels->text_bytes += length;
    if (labels->by_spelling.count >= RKS_PMON_MOST_NAMES || labels->text_bytes > MOST_TEXT_BYTES)
        return rks_fail(err, RKS_ERR_LIMIT, "more than 200,000 different names, or 64 MiB of them");
    rks_pmon_label *label = add_label(labels, text, length);
    if (!label ||
        !rks_array_push(&labels->by_spelling, (struct rks_pmon_spelling){label, length, {0, 0}}))
        return rks_fail_memory(err);
    *index = rks_names_add(&labels->spellings, text, length);
    return *index == RKS_NONE ? rks_fail_memory(err) : RKS_OK;
}

rks_status rks_pmon_label_of(rks_pmon_labels *labels, const char *text, size_t length, bool is_stop,
                             rks_pmon_label **out, rks_error *err)
{
    *out = NULL;
    uint32_t last = labels->last_record;
    uint32_t index = RKS_NONE;
    if (labels->by_spelling.count) {
        index = labels->by_spelling.items[last / 2].followed_by[last % 2];
        if (labels->by_spelling.items[index].length != length ||
            memcmp(labels->spellings.texts.items[index], text, length) != 0)
            index = memchr(text, 0, length) ? RKS_NONE
                                            : rks_names_find(&labels->spellings, text, length);
    }
    if (index == RKS_NONE) RKS_TRY(add_spelling(labels, text, length, &index, err));
    if (index == RKS_NONE) return RKS_OK;
    labels->by_spelling.items[last / 2].followed_by[last % 2] = index;
    labels->last_record = index * 2 + is_stop;
    *out = labels->by_spelling.items[index].label;
    return RKS_OK;
}

void rks_pmon_labels_release(rks_pmon_labels *labels)
{
    free((void *)labels->all.items);
    free(labels->by_spelling.items);
    rks_names_release(&labels->texts);
    rks_names_release(&labels->spellings);
    rks_arena_release(&labels->arena);
}
