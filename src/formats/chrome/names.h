/* The names and other texts of all files. Threads number them as they meet them; they get their
 * lasting order when they are defined. */
#ifndef RKS_FORMATS_CHROME_NAMES_H
#define RKS_FORMATS_CHROME_NAMES_H

#include "base/budget.h"
#include "base/map.h"
#include "formats/chrome/tokens.h"
#include <pthread.h>

/* What a name is the name of. For a span, its category tells. */
typedef enum rks_chrome_class {
    RKS_CLASS_PLAIN = 'a',
    RKS_CLASS_ANNOTATION,
    RKS_CLASS_OPERATOR,
    RKS_CLASS_RUNTIME,
    RKS_CLASS_IO,
    RKS_CLASS_PYTHON,
    RKS_CLASS_OVERHEAD,
    RKS_CLASS_KERNEL,
    RKS_CLASS_COPY,
    RKS_CLASS_GPU_ANNOTATION,
    RKS_CLASS_GPU_SYNC,
    RKS_CLASS_WINDOW, /* the recording itself */
    RKS_CLASS_COUNTER,
    RKS_CLASS_MEMORY,        /* allocated and reserved bytes */
    RKS_CLASS_MEMORY_CHANGE, /* allocations alone, to be added up */
    RKS_CLASS_SEND,
    RKS_CLASS_RECEIVE,
    RKS_CLASS_TEXT, /* the value of an attribute */
} rks_chrome_class;

rks_chrome_class rks_chrome_class_of(rks_json_value category);

typedef struct rks_chrome_names {
    pthread_mutex_t lock;
    rks_names all; /* each with its class before it */
    uint64_t bytes;
    rks_reservation reservation;
    const rks_context *ctx;
    const char *input;
} rks_chrome_names;

void rks_chrome_names_start(rks_chrome_names *names, const rks_context *ctx, const char *input);
void rks_chrome_names_release(rks_chrome_names *names);

/* Safe from any thread. */
rks_status rks_chrome_names_add(rks_chrome_names *names, rks_chrome_class class, const char *text,
                                uint32_t *name, rks_error *err);

/* Only while none are added. */
static inline const char *rks_chrome_text(const rks_chrome_names *names, uint32_t name)
{
    return names->all.texts.items[name] + 1;
}

static inline rks_chrome_class rks_chrome_name_class(const rks_chrome_names *names, uint32_t name)
{
    return (rks_chrome_class)names->all.texts.items[name][0];
}

/* A value as text that the caller frees, cut to a few thousand bytes. NULL if memory is short. */
char *rks_chrome_decode(rks_json_value value);
/* The same in an arena, without spaces at its end. */
const char *rks_chrome_keep_text(rks_arena *arena, rks_json_value value);

static inline bool rks_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

#endif
