/* The library does not give out its sockets, so they are found among the process's descriptors by
 * their port. The kernel knows how long each has been sent nothing, counting from when it
 * connected. So connections that have idled in the queue are closed as fast as they come out of it.
 */
#include "serve/clients.h"

#include "base/file.h"
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { IDLE_MS = 1000, ROUND_MS = 10, MOST_SUSPECTS = 2 * RKS_MOST_CLIENTS };

typedef struct suspects {
    uint64_t peers[MOST_SUSPECTS];
    size_t count;
} suspects;

struct rks_clients {
    atomic_uint port;
    pthread_t warden;
    suspects before, now; /* the warden's: idle in its last round, and in this one */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    rks_client *answered;
    int threads_taken;
    bool is_closing;
};

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static uint64_t peer_key(in_addr_t address, unsigned port)
{
    return (uint64_t)address << 16 | port;
}

/* 0 unless `fd` is a connection to our port. */
static uint64_t peer_of(const rks_clients *clients, int fd)
{
    struct sockaddr_in own = {0};
    struct sockaddr_in peer = {0};
    if (getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0 ||
        own.sin_family != AF_INET || ntohs(own.sin_port) != clients->port ||
        getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) != 0)
        return 0;
    return peer_key(peer.sin_addr.s_addr, ntohs(peer.sin_port));
}

static int descriptor_of(const char *path)
{
    return (int)strtol(basename(path), NULL, 10);
}

static bool is_idle(const rks_clients *clients, int fd, uint64_t peer)
{
    for (const rks_client *client = clients->answered; client; client = client->next)
        if (client->peer == peer && now_ms() < client->spared_until_ms) return false;
    struct tcp_info state;
    bool has_unread = poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0;
    return !has_unread &&
           getsockopt(fd, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state}) == 0 &&
           state.tcpi_last_data_sent > IDLE_MS;
}

/* It takes two rounds, because a request may just have been read and not yet be known. */
static rks_status close_if_idle(void *user, const char *path, rks_error *err)
{
    (void)err;
    rks_clients *clients = user;
    uint64_t peer = peer_of(clients, descriptor_of(path));
    /* The library may close its descriptor at any time, and the number then be used again. */
    int fd = peer ? fcntl(descriptor_of(path), F_DUPFD_CLOEXEC, 3) : -1;
    if (fd < 0) return RKS_OK;
    if (peer_of(clients, fd) == peer && is_idle(clients, fd, peer)) {
        if (clients->now.count < MOST_SUSPECTS) clients->now.peers[clients->now.count++] = peer;
        for (size_t i = 0; i < clients->before.count; i++)
            if (clients->before.peers[i] == peer) shutdown(fd, SHUT_RDWR);
    }
    close(fd);
    return RKS_OK;
}

static void *watch(void *argument)
{
    rks_clients *clients = argument;
    pthread_mutex_lock(&clients->lock);
    while (!clients->is_closing) {
        clients->before = clients->now;
        clients->now.count = 0;
        if (clients->threads_taken < RKS_MOST_CLIENTS) {
            pthread_cond_wait(&clients->changed, &clients->lock);
            continue;
        }
        rks_folder_each_file("/proc/self/fd", close_if_idle, clients, NULL);
        pthread_mutex_unlock(&clients->lock);
        usleep(ROUND_MS * 1000);
        pthread_mutex_lock(&clients->lock);
    }
    pthread_mutex_unlock(&clients->lock);
    return NULL;
}

rks_status rks_clients_open(rks_clients **out, rks_error *err)
{
    rks_clients *clients = *out = calloc(1, sizeof *clients);
    if (!clients) return rks_fail_memory(err);
    pthread_mutex_init(&clients->lock, NULL);
    pthread_cond_init(&clients->changed, NULL);
    if (pthread_create(&clients->warden, NULL, watch, clients) == 0) return RKS_OK;
    free(clients);
    *out = NULL;
    return rks_fail(err, RKS_ERR_MEMORY, "no thread can be started; see 'ulimit -u'");
}

void rks_clients_set_port(rks_clients *clients, unsigned port)
{
    clients->port = port;
}

void rks_clients_close(rks_clients *clients)
{
    if (!clients) return;
    pthread_mutex_lock(&clients->lock);
    clients->is_closing = true;
    pthread_cond_signal(&clients->changed);
    pthread_mutex_unlock(&clients->lock);
    pthread_join(clients->warden, NULL);
    pthread_cond_destroy(&clients->changed);
    pthread_mutex_destroy(&clients->lock);
    free(clients);
}

void rks_clients_count(rks_clients *clients, int change)
{
    pthread_mutex_lock(&clients->lock);
    clients->threads_taken += change;
    if (clients->threads_taken == RKS_MOST_CLIENTS) pthread_cond_signal(&clients->changed);
    pthread_mutex_unlock(&clients->lock);
}

void rks_client_begin(rks_clients *clients, const struct mg_connection *link, rks_client *client)
{
    const struct mg_request_info *request = mg_get_request_info(link);
    uint64_t peer = peer_key(inet_addr(request->remote_addr), (unsigned)request->remote_port);
    pthread_mutex_lock(&clients->lock);
    *client = (rks_client){clients, clients->answered, peer, -1, now_ms() + IDLE_MS};
    clients->answered = client;
    pthread_mutex_unlock(&clients->lock);
}

void rks_client_end(rks_client *client)
{
    rks_clients *clients = client->clients;
    pthread_mutex_lock(&clients->lock);
    rks_client **place = &clients->answered;
    while (*place != client)
        place = &(*place)->next;
    *place = client->next;
    pthread_mutex_unlock(&clients->lock);
}

static rks_status find_socket(void *user, const char *path, rks_error *err)
{
    (void)err;
    rks_client *client = user;
    if (peer_of(client->clients, descriptor_of(path)) == client->peer)
        client->fd = descriptor_of(path);
    return RKS_OK;
}

bool rks_client_keep(rks_client *client)
{
    client->spared_until_ms = now_ms() + IDLE_MS;
    if (client->fd < 0) rks_folder_each_file("/proc/self/fd", find_socket, client, NULL);
    return poll(&(struct pollfd){client->fd, POLLRDHUP}, 1, 0) <= 0;
}
