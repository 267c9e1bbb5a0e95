/* The card's states. */
#include "formats/wire/card_slot.h"
#include "fpga-sim/card/nic_state.h"

#include "common/geometry/board_t0.h"
#include <string.h>

/* The host's memory at a bus address; NULL if it is misaligned, or not all of `bytes` lie in that memory. */
static void *resolve(const struct nic *nic, uint64_t address, size_t bytes)
{
    const struct shared_memory *memory = nic->memory;
    uint64_t offset = address - SLOT_MEMORY_ADDRESS;
    bool sound = memory && offset % (2 * CACHE_LINE_BYTES) == 0 && offset <= memory->bytes &&
                 bytes <= memory->bytes - offset;
    return sound ? (char *)memory->base + offset : NULL;
}

static bool is_in_range(double value, const char *key)
{
    const struct value_spec *spec = settings_own_spec(key);
    return value >= spec->min && value <= spec->max;
}

static bool is_sound(const struct card_setup *setup)
{
    double window_ns = round(setup->merge_window_fine * FINE_NS);
    if (setup->datagrams_address)
        return is_in_range(setup->udp_port, "udp_port");
    return setup->board_mask && setup->gather_timeout_ns && setup->gather_timeout_ns <= INT64_MAX &&
           is_in_range(setup->lag_frames, "lag_frames") && is_in_range(setup->udp_port, "udp_port") &&
           is_in_range(window_ns, "merge_window_ns") && window_ns <= BOARD_MERGE_WINDOW_MAX_NS;
}

/* The frame ring and the counters outlive a reset, so the new intake starts from their present values. */
static void open_intake(struct nic *nic, const struct card_setup *setup, struct frame_ring *frame_ring)
{
    struct assembler_config assembling = {
        .board_mask = setup->board_mask,
        .source = setup->source,
        .udp_port = setup->udp_port,
        .queues = 1,
        .lag_frames = setup->lag_frames,
        .timeout_ns = setup->gather_timeout_ns,
        .map = setup->map_address ? &nic->map : NULL,
    };
    struct intake *intake = &nic->intake;
    intake_open(intake, frame_ring, &assembling, setup->ip, setup->merge_window_fine * FINE_NS);
    intake->clock_ns = nic->config.clock_ns;
    intake->cells = FRAME_RING_LOAD(frame_ring->cells_written);
    intake->frames = FRAME_RING_LOAD(frame_ring->frames_written);
    intake->cells_released = FRAME_RING_LOAD(frame_ring->cells_released);
    intake->frames_released = FRAME_RING_LOAD(frame_ring->frames_released);
    memcpy(&intake->counts, &nic->registers->counters.intake, sizeof(intake->counts));
}

/* The packets of frames that were still open go with it. */
static void close_intake(struct nic *nic)
{
    struct intake_counts *counts = &nic->intake.counts;
    uint64_t in_doubt = counter_read(&counts->packets_in);
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        in_doubt -= counter_read(&counts->packets[fate]);
    counter_add(&counts->packets[PACKET_WILD], in_doubt);
    nic_publish_counts(nic);
    intake_close(&nic->intake);
    nic->intake.assembler = NULL;
}

void nic_stop(struct nic *nic, enum card_state state, enum card_error error)
{
    if (nic->datagrams)
        nic_close_datagrams(nic);
    else if (nic->intake.assembler)
        close_intake(nic);
    nic_drop_held(nic);
    if (state != CARD_DRAINED)
        nic->transmit = NULL;
    nic->registers->error = error;
    nic->registers->state = state;
}

static void start(struct nic *nic)
{
    const struct card_setup setup = nic->registers->setup;
    struct frame_ring *frame_ring = resolve(nic, setup.ring_address, sizeof(*frame_ring));
    struct card_transmit_ring *transmit = resolve(nic, setup.transmit_address, sizeof(*transmit));
    const struct board_map *map =
        setup.map_address ? resolve(nic, setup.map_address, sizeof(*map)) : &(struct board_map){0};
    struct card_datagrams *datagrams = resolve(nic, setup.datagrams_address, sizeof(*datagrams));
    bool has_memory = frame_ring && transmit && map && (datagrams || !setup.datagrams_address);
    if (!has_memory || !is_sound(&setup)) {
        nic_stop(nic, CARD_HALTED, has_memory ? CARD_BAD_SETUP : CARD_BAD_ADDRESS);
        return;
    }
    nic->map = *map;
    if ((nic->datagrams = datagrams))
        fragments_reserve(&nic->reassembly.fragments);
    else
        open_intake(nic, &setup, frame_ring);
    nic_drop_held(nic); /* packets that came while it was idle */
    nic->transmit = transmit;
    nic->registers->state = CARD_RUNNING;
}

void nic_follow_control(struct nic *nic, int64_t now_ns)
{
    uint32_t control = nic->registers->control, state = nic->registers->state;
    if (control == CARD_RESET && state != CARD_IDLE) {
        nic_stop(nic, CARD_IDLE, CARD_NO_ERROR);
    } else if (control == CARD_RUN && state == CARD_IDLE) {
        start(nic);
    } else if (control == CARD_DRAIN && state == CARD_RUNNING) {
        if (!nic->datagrams)
            nic_flush(nic, now_ns);
        if (nic->registers->state == CARD_RUNNING) /* a reset may have struck */
            nic_stop(nic, CARD_DRAINED, CARD_NO_ERROR);
    }
}

void nic_plug(struct nic *nic, const struct shared_memory *memory)
{
    nic->registers->control = CARD_RESET;
    nic->registers->transmit_tail = 0;
    nic_stop(nic, CARD_IDLE, CARD_NO_ERROR);
    nic->knows_sender = false;
    nic->memory = memory;
}
