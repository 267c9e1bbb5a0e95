/* A read-only HTTP server, on one ordinary thread that also runs all of a site's functions. */
#pragma once

#include "common/settings/monitor_settings.h"

#include <netinet/in.h>

enum { SERVER_TICKS_A_SECOND = 25 };

extern const struct page_file {
    const char *path, *type;
    const unsigned char *text;
} page_files[]; /* those of page/ */

struct resource {
    const char *path, *type;
    void (*write)(FILE *body, void *context);
};

/* Each list ends with an entry that has no path. */
struct site {
    const struct page_file *files;
    const struct resource *resources;
    bool (*tick)(void *context); /* while it returns false, requests wait */
    void *context;
};

struct server;

/* Listens, and says where on standard error. */
int server_start(struct server **started, const struct monitor_settings *settings, const struct site *site);
void server_stop(struct server *server);

/* A socket that is bound there, or -errno. Fills in a port that was 0. */
int server_bind(struct sockaddr_in *address);
