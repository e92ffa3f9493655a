#include "serve/routes.h"

#include "report/assets.h"
#include "serve/reply.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_abandoned(void *client)
{
    return !rks_client_keep(client);
}

static bool read_selection(const char *query, rks_selection *selection)
{
    size_t length = strlen(query);
    return mg_get_var(query, length, "begin", selection->begin, sizeof selection->begin) >= -1 &&
           mg_get_var(query, length, "end", selection->end, sizeof selection->end) >= -1 &&
           mg_get_var(query, length, "ranks", selection->ranks, sizeof selection->ranks) >= -1;
}

static bool read_part(const char *name, size_t *run, rks_part *part)
{
    static const char *const shapes[RKS_PARTS][2] = {[RKS_PART_TIMELINE] = {"data/", ".pv3dbin"},
                                                     [RKS_PART_REPORT] = {"report/", ".json"},
                                                     [RKS_PART_OVERLAY] = {"overlay/", ".pv3dbin"},
                                                     [RKS_PART_PREVIEW] = {"preview/", ".pv3dbin"}};
    for (*part = 0; *part < RKS_PARTS; ++*part) {
        size_t length = strlen(shapes[*part][0]);
        if (strncmp(name, shapes[*part][0], length) != 0 || !isdigit((unsigned char)name[length]))
            continue;
        char *ending;
        *run = strtoul(name + length, &ending, 10);
        return strcmp(ending, shapes[*part][1]) == 0;
    }
    return false;
}

static bool read_subject(const char *name, const char *query, rks_question *question)
{
    if (strcmp(name, "manifest.json") == 0)
        question->subject = strcmp(query, "early") == 0 ? RKS_ASK_EARLY_MANIFEST : RKS_ASK_MANIFEST;
    else if (strcmp(name, "report/diff.json") == 0)
        question->subject = RKS_ASK_DIFF;
    else if (read_part(name, &question->run, &question->part))
        question->subject = RKS_ASK_PART;
    else
        return false;
    return true;
}

static int code_of(rks_status status, const rks_answer *answer)
{
    if (answer->input_changed) return 410;
    if (status == RKS_ERR_USAGE) return 400;
    return status == RKS_ERR_CANCELLED ? 503 : 500;
}

int rks_route(struct mg_connection *link, rks_client *client, rks_scene *scene, const char *name)
{
    const rks_asset *asset = rks_asset_named(*name ? name : "index.html");
    if (asset) return rks_reply_bytes(link, asset->name, asset->bytes, asset->size);

    const char *query = mg_get_request_info(link)->query_string;
    if (!query) query = "";
    rks_question question = {.is_abandoned = is_abandoned, .asker = client};
    if (!read_subject(name, query, &question) || !rks_scene_has(scene, &question))
        return rks_reply_error(link, 404, "There is nothing of that name.");
    if (question.subject == RKS_ASK_PART && question.part == RKS_PART_REPORT) {
        const rks_selection *chosen = &question.selection;
        if (*query && !read_selection(query, &question.selection))
            return rks_reply_error(link, 400, "The selection is too long.");
        if (*chosen->begin || *chosen->end || *chosen->ranks) question.subject = RKS_ASK_SELECTION;
    }

    rks_answer answer;
    rks_error err;
    rks_status status = rks_scene_ask(scene, &question, &answer, &err);
    if (status != RKS_OK) return rks_reply_error(link, code_of(status, &answer), err.message);
    if (!answer.json) return rks_reply_file(link, name, answer.fd);
    int code = rks_reply_bytes(link, name, answer.json, strlen(answer.json));
    free(answer.json);
    return code;
}
