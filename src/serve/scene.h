/* What one server shows. A thread of its own makes the parts; those who ask for one wait for it.
 * Safe from any thread. */
#ifndef RKS_SERVE_SCENE_H
#define RKS_SERVE_SCENE_H

#include "serve/served.h"

typedef struct rks_scene rks_scene;

/* Returns once the definitions are read, or with the timelines if the inputs are small. */
rks_status rks_scene_open(rks_context *ctx, const char *const *inputs, size_t count,
                          rks_scene **out, rks_error *err);
/* Ends the work, and with it all waiting. */
void rks_scene_stop(rks_scene *scene);
void rks_scene_close(rks_scene *scene);

/* Waits until the timelines are made, and says how that went. */
rks_status rks_scene_wait(rks_scene *scene, rks_error *err);

/* The values of --begin, --end and --ranks; "" for one that is not given. */
typedef struct rks_selection {
    char begin[64];
    char end[64];
    char ranks[8192];
} rks_selection;

typedef enum rks_subject {
    RKS_ASK_MANIFEST,
    RKS_ASK_EARLY_MANIFEST, /* with previews, unless the timelines are there */
    RKS_ASK_PART,
    RKS_ASK_SELECTION,
    RKS_ASK_DIFF,
} rks_subject;

typedef struct rks_question {
    rks_subject subject;
    size_t run;
    rks_part part;
    rks_selection selection;
    /* Called now and then during the wait, which it can end. */
    bool (*is_abandoned)(void *asker);
    void *asker;
} rks_question;

typedef struct rks_answer {
    char *json; /* which the asker frees; or NULL, and `fd` is a file that stays the scene's */
    int fd;
    bool input_changed; /* why it failed */
} rks_answer;

/* False if there will never be an answer. */
bool rks_scene_has(const rks_scene *scene, const rks_question *question);
rks_status rks_scene_ask(rks_scene *scene, const rks_question *question, rks_answer *answer,
                         rks_error *err);

#endif
