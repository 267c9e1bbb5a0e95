/* A live trigger with its monitor on, and asking it things. Its deadline is so long that nothing depends on
 * the host's timing. */
#pragma once

#include "bench/http_client.h"
#include "tests/support/support.h"

#define PATIENT "--backend cpu --priority 0 --set deadline_us=1000000 --speed 0.01"

struct watched {
    struct process process;
    uint16_t port;
};

struct answer {
    int status;
    const char *body;
};

/* Starts `warptrig COMMAND` with the monitor on any free port, and waits for that. */
struct watched watch_command(const char *command);

/* The same for `run` on a private memif port, to which send_spill() sends, with flags of `sim boards`. */
struct watched watch_run(const char *flags);
json_t *send_spill(const char *flags);

/* Writes the geometry of 32 by 32 square pixels, on two boards. */
void write_square_geometry(const char *path);

struct answer ask(struct request request);
const char *fetch(const struct watched *watched, const char *path);

/* Each waits, and returns the answer in which it was so. */
const char *await_text(const struct watched *watched, const char *path, const char *needle);
json_t *await_state(const struct watched *watched, const char *number, double least);

/* Naps; false once a wait has taken so long that it can only have failed. */
bool keep_waiting(int64_t begun_ns);
