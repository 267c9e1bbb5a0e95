/* Just enough of an HTTP client for the monitor's benchmark and its tests. */
#pragma once

#include <stdint.h>

struct request {
    uint16_t port; /* on 127.0.0.1 */
    const char *path;
    const char *method, *host, *body; /* NULL for GET, localhost and none */
};

/* Blocks for the whole answer. Returns its status, with its body in *body, for free(); or -errno. */
int client_ask(const struct request *request, char **body);
