/* Where the server listens, and who may ask. */
#include "serve/reply.h"
#include "serve/routes.h"
#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <rankscope/view.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TOKEN_BYTES = 16, TOKEN_LENGTH = 2 * TOKEN_BYTES };

struct rks_server {
    rks_context *ctx;
    _Atomic(rks_scene *) scene; /* NULL while it is opened */
    rks_clients *clients;
    struct mg_context *http;
    atomic_bool stopping;
    struct sockaddr_in address;
    char host[256]; /* in the URL */
    unsigned port;
    char token[TOKEN_LENGTH + 1];
    char url[320];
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
        names_host(header, "[::1]") || names_host(header, server->host))
        return true;
    const char *name;
    for (size_t i = 0; (name = rks_setting_at(server->ctx, "allow-host", i)); i++)
        if (names_host(header, name)) return true;
    return false;
}

bool rks_server_may_be_framed(const rks_server *server)
{
    return rks_setting(server->ctx, "embed") != NULL;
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
    if (*rest) {
        rks_client client;
        rks_client_begin(server->clients, link, &client);
        int code = rks_route(link, &client, scene, rest + 1);
        rks_client_end(&client);
        return code;
    }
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

static int count_arrival(const struct mg_connection *link, void **clients)
{
    *clients = ((const rks_server *)mg_get_user_data(mg_get_context(link)))->clients;
    rks_clients_count(*clients, 1);
    return 0;
}

static void count_departure(const struct mg_connection *link)
{
    rks_clients *clients = mg_get_user_connection_data(link);
    if (clients) rks_clients_count(clients, -1);
}

static rks_status find_address(rks_server *server, rks_error *err)
{
    const char *name = rks_setting(server->ctx, "bind");
    if (!name) name = "127.0.0.1";
    struct addrinfo *found;
    int failure = getaddrinfo(name, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found);
    if (failure)
        return rks_fail(err, RKS_ERR_USAGE,
                        "--bind %s: %s; give an IPv4 address or a name of this machine", name,
                        gai_strerror(failure));
    memcpy(&server->address, found->ai_addr, sizeof server->address);
    freeaddrinfo(found);
    if (server->address.sin_addr.s_addr != htonl(INADDR_ANY) ||
        gethostname(server->host, sizeof server->host - 1) != 0)
        snprintf(server->host, sizeof server->host, "%s", name);
    return RKS_OK;
}

static rks_status start_listening(rks_server *server, rks_error *err)
{
    int64_t port = 0;
    RKS_TRY(rks_setting_integer(server->ctx, "port", 0, 65535, &port, err));
    RKS_TRY(find_address(server, err));
    RKS_TRY(rks_clients_open(&server->clients, err));
    char numbers[INET_ADDRSTRLEN];
    char address[32];
    char threads[16];
    inet_ntop(AF_INET, &server->address.sin_addr, numbers, sizeof numbers);
    snprintf(address, sizeof address, "%s:%d", numbers, (int)port);
    snprintf(threads, sizeof threads, "%d", RKS_MOST_CLIENTS);
    /* There is no document root, so the library itself can serve no file. A hub's cookies come with
     * every request. */
    const char *options[][2] = {{"listening_ports", address},
                                {"num_threads", threads},
                                {"listen_backlog", "4096"},
                                {"max_request_size", "131072"},
                                {"enable_keep_alive", "yes"},
                                {"keep_alive_timeout_ms", "2000"},
                                {"tcp_nodelay", "1"},
                                {"enable_auth_domain_check", "no"},
                                {NULL}};
    const struct mg_callbacks callbacks = {.begin_request = answer,
                                           .init_connection = count_arrival,
                                           .connection_close = count_departure};
    server->http = mg_start(&callbacks, server, *options);
    struct mg_server_port bound;
    if (!server->http || mg_get_server_ports(server->http, 1, &bound) != 1)
        return rks_fail(err, RKS_ERR_IO,
                        "cannot listen on %s; if the port is taken, leave --port out", address);
    server->port = (unsigned)bound.port;
    rks_clients_set_port(server->clients, server->port);
    server->address.sin_port = htons((uint16_t)bound.port);
    snprintf(server->url, sizeof server->url, "http://%s:%u/%s/", server->host, server->port,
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
    if (status == RKS_OK) status = start_listening(server, err);
    if (status == RKS_OK) status = rks_scene_open(ctx, inputs, count, &scene, err);
    server->scene = scene;
    if (status != RKS_OK) {
        rks_server_close(server);
        *out = NULL;
    }
    return status;
}

rks_status rks_server_wait(rks_server *server, rks_error *err)
{
    return rks_scene_wait(server->scene, err);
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
    while (server->stopping) {
        int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0) break;
        (void)connect(fd, (const struct sockaddr *)&server->address, sizeof server->address);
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
    if (server->scene) rks_scene_stop(server->scene);
    if (server->http) stop_listening(server);
    rks_clients_close(server->clients);
    rks_scene_close(server->scene);
    free(server);
}
