/* Answers to HTTP requests. Each returns the status code that it sent. */
#ifndef RKS_SERVE_REPLY_H
#define RKS_SERVE_REPLY_H

#include <civetweb.h>
#include <rankscope/view.h>

/* Whether pages of other origins may show this server's pages in a frame. */
bool rks_server_may_be_framed(const rks_server *server);

/* `name`'s ending gives the content type. */
int rks_reply_bytes(struct mg_connection *link, const char *name, const char *bytes, size_t size);
/* The whole file, or the one byte range that was asked for. */
int rks_reply_file(struct mg_connection *link, const char *name, int fd);
int rks_reply_error(struct mg_connection *link, int code, const char *message);
int rks_reply_redirect(struct mg_connection *link, const char *location);

#endif
