/* What a client with the token may ask for. */
#ifndef RKS_SERVE_ROUTES_H
#define RKS_SERVE_ROUTES_H

#include "serve/clients.h"
#include "serve/scene.h"

/* Answers the request for `name`, such as "report/0.json", and returns the status code. */
int rks_route(struct mg_connection *link, rks_client *client, rks_scene *scene, const char *name);

#endif
