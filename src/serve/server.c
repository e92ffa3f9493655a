/* Who may ask, and what they may ask for. */
#include "base/array.h"
#include "report/assets.h"
#include "serve/reply.h"
#include "serve/scene.h"
#include <ctype.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <rankscope/view.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { TOKEN_BYTES = 16, TOKEN_LENGTH = 2 * TOKEN_BYTES };

struct rks_server {
    rks_context *ctx;
    _Atomic(rks_scene *) scene; /* NULL while converting */
    struct mg_context *http;
    atomic_bool stopping;
    unsigned port;
    char token[TOKEN_LENGTH + 1];
    char url[96];
};

/* Any port will do, because SSH may forward from any. */
static bool names_host(const char *header, const char *name)
{
    const char *end = name + strlen(name);
    const char *colon = strrchr(name, ':');
    if (colon && !strchr(colon, ']')) end = colon;
    size_t length = (size_t)(end - name);
    if (length == 0 || strncasecmp(header, name, length) != 0) return false;
    const char *port = header + length;
    return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
}

static bool host_is_allowed(const rks_server *server, const char *header)
{
    if (!header) return false;
    if (names_host(header, "localhost") || names_host(header, "127.0.0.1") ||
        names_host(header, "[::1]"))
        return true;
    const char *name;
    for (size_t i = 0; (name = rks_setting_at(server->ctx, "allow-host", i)); i++)
        if (names_host(header, name)) return true;
    return false;
}

/* What follows the token, which a proxy's prefix may precede; or NULL. */
static const char *after_token(const rks_server *server, const char *path)
{
    while (path && (path = strchr(path, '/'))) {
        if (strcspn(++path, "/") != TOKEN_LENGTH) continue;
        /* The time taken must not tell how much of a guess was right. */
        volatile unsigned difference = 0;
        for (size_t i = 0; i < TOKEN_LENGTH; i++)
            difference |= (unsigned char)(path[i] ^ server->token[i]);
        if (difference == 0) return path + TOKEN_LENGTH;
    }
    return NULL;
}

typedef struct order {
    rks_scene *scene;
    size_t input;
    rks_scene_part part;
    const rks_selection *selection; /* or NULL for the whole */
    int fd;
    char *json;
    rks_status status;
    rks_error err;
} order;

static void *fulfil(void *argument)
{
    order *job = argument;
    job->status =
        job->selection
            ? rks_scene_select(job->scene, job->input, job->selection, &job->json, &job->err)
            : rks_scene_file(job->scene, job->input, job->part, &job->fd, &job->err);
    return NULL;
}

/* The library's threads have stacks of 100 KB, which is too little for an analysis. */
static int reply_part(struct mg_connection *link, const char *name, order *job)
{
    pthread_t thread;
    if (job->part == RKS_SCENE_TIMELINE)
        fulfil(job);
    else if (pthread_create(&thread, NULL, fulfil, job) == 0)
        pthread_join(thread, NULL);
    else
        return rks_reply_error(link, 503, "No thread can be started; see 'ulimit -u'.");

    if (job->status == RKS_ERR_USAGE) return rks_reply_error(link, 400, job->err.message);
    if (job->status == RKS_ERR_CANCELLED) return rks_reply_error(link, 409, job->err.message);
    if (job->status != RKS_OK) return rks_reply_error(link, 500, job->err.message);
    if (!job->selection) return rks_reply_file(link, name, job->fd);
    int code = rks_reply_bytes(link, name, job->json, strlen(job->json));
    free(job->json);
    return code;
}

static bool read_selection(const char *query, rks_selection *selection)
{
    size_t length = strlen(query);
    return mg_get_var(query, length, "begin", selection->begin, sizeof selection->begin) >= -1 &&
           mg_get_var(query, length, "end", selection->end, sizeof selection->end) >= -1 &&
           mg_get_var(query, length, "ranks", selection->ranks, sizeof selection->ranks) >= -1;
}

/* "data/0.pv3dbin", "report/0.json" or "overlay/0.pv3dbin". */
static bool read_part(const char *name, size_t *input, rks_scene_part *part)
{
    static const char *const shapes[RKS_SCENE_PARTS][2] = {
        {"data/", ".pv3dbin"}, {"report/", ".json"}, {"overlay/", ".pv3dbin"}};
    for (*part = 0; *part < RKS_SCENE_PARTS; ++*part) {
        size_t length = strlen(shapes[*part][0]);
        if (strncmp(name, shapes[*part][0], length) != 0 || !isdigit((unsigned char)name[length]))
            continue;
        char *ending;
        *input = strtoul(name + length, &ending, 10);
        return strcmp(ending, shapes[*part][1]) == 0;
    }
    return false;
}

static int route(struct mg_connection *link, rks_scene *scene, const char *name)
{
    const rks_asset *asset = rks_asset_named(*name ? name : "index.html");
    if (asset) return rks_reply_bytes(link, asset->name, asset->bytes, asset->size);
    const char *manifest = rks_scene_manifest(scene);
    if (strcmp(name, "manifest.json") == 0)
        return rks_reply_bytes(link, name, manifest, strlen(manifest));

    order job = {scene};
    if (!read_part(name, &job.input, &job.part) || !rks_scene_has(scene, job.input, job.part))
        return rks_reply_error(link, 404, "There is nothing of that name.");
    const char *query = mg_get_request_info(link)->query_string;
    rks_selection selection;
    if (job.part == RKS_SCENE_REPORT && query && *query) {
        if (!read_selection(query, &selection))
            return rks_reply_error(link, 400, "The selection is too long.");
        job.selection = &selection;
    }
    return reply_part(link, name, &job);
}

static int answer(struct mg_connection *link)
{
    const struct mg_request_info *request = mg_get_request_info(link);
    const rks_server *server = request->user_data;
    if (!host_is_allowed(server, mg_get_header(link, "Host")))
        return rks_reply_error(link, 403,
                               "This host name is not allowed. Behind a proxy, give its name to "
                               "rankscope view --allow-host.");
    const char *rest = after_token(server, request->local_uri);
    rks_scene *scene = server->scene;
    if (!rest || !scene)
        return rks_reply_error(link, 403, "Open the whole URL that rankscope view printed.");
    if (strcmp(request->request_method, "GET") != 0 && strcmp(request->request_method, "HEAD") != 0)
        return rks_reply_error(link, 405, "Only GET and HEAD are answered.");
    if (*rest) return route(link, scene, rest + 1);
    char with_slash[TOKEN_LENGTH + 2];
    snprintf(with_slash, sizeof with_slash, "%s/", server->token);
    return rks_reply_redirect(link, with_slash);
}

static rks_status draw_token(char *token, rks_error *err)
{
    uint8_t random[TOKEN_BYTES];
    int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    bool drawn = fd >= 0 && read(fd, random, sizeof random) == sizeof random;
    rks_status status = drawn ? RKS_OK : rks_fail_errno(err, "/dev/urandom: cannot read");
    if (fd >= 0) close(fd);
    for (size_t i = 0; drawn && i < sizeof random; i++)
        snprintf(token + 2 * i, 3, "%02x", random[i]);
    return status;
}

static rks_status listen_on_loopback(rks_server *server, rks_error *err)
{
    int64_t port = 0;
    RKS_TRY(rks_setting_integer(server->ctx, "port", 0, 65535, &port, err));
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%d", (int)port);
    /* There is no document root, so the library itself can serve no file. A kept connection holds
     * a thread, and a browser keeps six. */
    const char *options[][2] = {{"listening_ports", address},
                                {"num_threads", "16"},
                                {"enable_keep_alive", "yes"},
                                {"keep_alive_timeout_ms", "2000"},
                                {"tcp_nodelay", "1"},
                                {"enable_auth_domain_check", "no"},
                                {NULL}};
    server->http = mg_start(&(struct mg_callbacks){.begin_request = answer}, server, *options);
    struct mg_server_port bound;
    if (!server->http || mg_get_server_ports(server->http, 1, &bound) != 1)
        return rks_fail(err, RKS_ERR_IO,
                        "cannot listen on %s; if the port is taken, leave --port out", address);
    server->port = (unsigned)bound.port;
    snprintf(server->url, sizeof server->url, "http://127.0.0.1:%u/%s/", server->port,
             server->token);
    return RKS_OK;
}

rks_status rks_server_start(rks_context *ctx, const char *const *inputs, size_t count,
                            rks_server **out, rks_error *err)
{
    rks_server *server = *out = calloc(1, sizeof *server);
    if (!server) return rks_fail_memory(err);
    server->ctx = ctx;
    rks_scene *scene = NULL;
    /* The port comes first, so that a taken one is not found out after a long conversion. */
    rks_status status = draw_token(server->token, err);
    if (status == RKS_OK) status = listen_on_loopback(server, err);
    if (status == RKS_OK) status = rks_scene_open(ctx, inputs, count, &scene, err);
    server->scene = scene;
    if (status != RKS_OK) {
        rks_server_close(server);
        *out = NULL;
    }
    return status;
}

const char *rks_server_url(const rks_server *server)
{
    return server->url;
}

unsigned rks_server_port(const rks_server *server)
{
    return server->port;
}

static void *knock(void *argument)
{
    rks_server *server = argument;
    const struct sockaddr_in address = {
        AF_INET, htons((uint16_t)server->port), {htonl(INADDR_LOOPBACK)}};
    while (server->stopping) {
        int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0) break;
        (void)connect(fd, (const struct sockaddr *)&address, sizeof address);
        close(fd);
        usleep(10000);
    }
    return NULL;
}

/* The library looks for the order to stop only every two seconds, or when someone connects. */
static void stop_listening(rks_server *server)
{
    pthread_t knocker;
    server->stopping = true;
    bool knocks = pthread_create(&knocker, NULL, knock, server) == 0;
    mg_stop(server->http);
    server->stopping = false;
    if (knocks) pthread_join(knocker, NULL);
}

void rks_server_close(rks_server *server)
{
    if (!server) return;
    if (server->http) stop_listening(server);
    rks_scene_close(server->scene);
    free(server);
}
