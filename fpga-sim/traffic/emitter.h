/* Turns modelled spills into Ethernet frames on the detector's clock, for captures or for the sender's tape.
 * `gen` and `sim boards` share it. */
#pragma once

#include "common/base/output.h"
#include "fpga-sim/traffic/traffic.h"

struct tape;

/* A capture in the making. Starts zeroed; with an empty path it stays so, and writes nothing. */
struct emitted_file {
    struct output output;
    struct capture_writer *writer;
};

int emitted_open(struct emitted_file *file, const char *path);
int emitted_write(struct emitted_file *file, int64_t time_ns, const uint8_t *bytes, size_t length);
int emitted_write_mtp(struct emitted_file *file, const struct network_settings *network, int64_t time_ns,
                      const uint8_t *payload, size_t length);

/* Comes before output_close(). Returns `status`, or else its own failure. */
int emitted_flush(struct emitted_file *file, int status);

/* Starts zeroed but for the first three fields, and must not move. */
struct emitter {
    const struct settings *settings;
    struct tape *tape; /* gets the board stream, and must not stream; may be NULL, as the next */
    void (*rings)(void *emitter, uint64_t event, const struct rich_truth *truth);

    struct emitted_file boards, primitives;
    struct spill_extras extras; /* its frames are of the latest spill */
    int64_t start_ns;

    /* Of all spills. */
    struct spill_tally tally;
    uint64_t frames, packets;
};

/* An empty path writes no such capture. emitter_close() must follow, whatever this returns. */
int emitter_open(struct emitter *emitter, const char *boards_path, const char *primitives_path);

/* One spill, as traffic_generate(); the next one starts `pause_s` after it. */
int emitter_spill(struct emitter *emitter, const struct traffic_options *traffic, uint64_t events,
                  double pause_s);

/* Each returns `status`, or else its own failure. The second puts the captures in place, or discards them. */
int emitter_flush(struct emitter *emitter, int status);
int emitter_close(struct emitter *emitter, int status);

/* Adds what `emitter` has made to the counts of `sum`, so many times. */
void emitter_add_counts(struct emitter *sum, const struct emitter *emitter, uint64_t times);

/* What was made. A new object. */
json_t *emitter_json(const struct emitter *emitter);
void emitter_print(FILE *file, const struct emitter *emitter);
