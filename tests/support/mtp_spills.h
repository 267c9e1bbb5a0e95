/* Captures of MTPs that a test writes, primitive by primitive. */
#pragma once

#include "common/settings/l0tp_settings.h"
#include "tests/support/support.h"

struct stamp {
    int64_t time_fine;
    uint16_t id;
};

struct stream {
    enum l0tp_input input;
    const struct stamp *stamps; /* in the order of their frames */
    size_t count;
    uint32_t frames;
    uint32_t dropped_frame;   /* 0 for none */
    uint32_t slow_from_frame; /* packets from this one on come a millisecond late; 0 for none */
};

void write_stream(const char *path, struct stream stream);

/* Runs a command of warptrig with --json, which must succeed. */
#define json_of(command, ...) parse_json(run_ok("warptrig " command " --json", ##__VA_ARGS__).out)

#define assert_count(object, path, wanted) assert_int_equal(json_at(object, path), wanted)
