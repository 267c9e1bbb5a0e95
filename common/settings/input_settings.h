/* The [input] section of the settings: what the boards send, and how raw hits become events. */
#pragma once

#include "common/base/value.h"
#include "common/event/burst.h"

#define INPUT_NAMES "boards|tel62|trb3"
enum input { INPUT_BOARDS, INPUT_TEL62, INPUT_TRB3, INPUT_PLUGIN /* has no name: --plugin chooses it */ };

struct input_settings {
    enum input input;
    bool continuous, skips_empty, slices_overlap, build_on_cpu;
    uint64_t event_hits_min;
    double width_min_ns, width_max_ns, width_usual_ns, slew_a_width;
    uint64_t tel62_slots;
    double tel62_first_slot;
    double trb3_window_ns, trb3_window_start_ns;
    bool trb3_triggered;
    uint64_t trb3_ignored_errors;
    struct burst_choice only_burst; /* of stored events; it has a flag and no key */
};

extern const struct value_spec input_settings_table[];
