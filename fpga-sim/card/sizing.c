#include "fpga-sim/card/sizing.h"

#include "common/base/error.h"
#include "formats/wire/card_slot.h"
#include "formats/wire/route.h"
#include "fpga-sim/card/nic.h"
#include "fpga-sim/settings/models.h"

#include <string.h>

static const double rate_hz_min = 1e5, rate_hz_max = 1e8;

struct bench {
    struct nic *nic;
    struct card_registers *registers;
    struct card_memory *memory;
    struct route route;
    uint64_t frames;
};

/* Plays a host that takes no time: it frees every frame, and restarts a card that has reset itself. */
static void run_until(struct bench *bench, int64_t now_ns)
{
    struct card_registers *registers = bench->registers;
    do {
        bench->memory->frame_ring.frames_released = bench->memory->frame_ring.frames_written;
        bench->memory->frame_ring.cells_released = bench->memory->frame_ring.cells_written;
        if (registers->setup.datagrams_address)
            bench->memory->datagrams->taken = bench->memory->datagrams->written;
        registers->control = registers->state == CARD_HALTED ? CARD_RESET : CARD_RUN;
    } while (nic_step(bench->nic, now_ns) || registers->state != CARD_RUNNING);
}

static int64_t frame_end_ns(const struct bench *bench)
{
    return llround(bench->frames * FRAME_NS);
}

static void begin_frame(void *context, const struct spill_tally *so_far)
{
    (void)so_far;
    struct bench *bench = context;
    bench->frames++;
    run_until(bench, frame_end_ns(bench));
}

static int send_packet(void *context, const uint8_t *payload, size_t length)
{
    struct bench *bench = context;
    uint8_t bytes[UDP_FRAME_HEADER_BYTES + UDP_FRAME_BYTES_MAX];
    memcpy(bytes + UDP_FRAME_HEADER_BYTES, payload, length);
    nic_receive(bench->nic, bytes, route_wrap(&bench->route, 0, bytes, length), frame_end_ns(bench));
    return 0;
}

int nic_try_rate(const struct nic_trial *trial, double rate_hz, struct nic_report *report)
{
    struct bench bench = {.route = route_of(&trial->settings->network)};
    struct shared_memory memory;
    int status = shared_memory_open(&memory, "warptrig-dma", card_memory_bytes(trial->settings));
    if (!status &&
        !(status = nic_open(&bench.nic, &(struct nic_config){&models_of(trial->settings)->card, .speed = 1,
                                                             .input = settings_input(trial->settings)}))) {
        nic_plug(bench.nic, &memory);
        bench.memory = memory.base;
        board_map_make(&bench.memory->map, trial->settings, trial->geometry);
        bench.registers = nic_registers(bench.nic)->base;
        bench.registers->setup = card_setup_of(trial->settings, trial->geometry, 1, SLOT_MEMORY_ADDRESS);
        status = trial->generate(trial->context, rate_hz,
                                 &(struct spill_sinks){send_packet, NULL, begin_frame, &bench});
    }
    if (!status) {
        run_until(&bench, frame_end_ns(&bench) + 1000 * NS_PER_S); /* long enough for any backlog */
        nic_report(bench.nic, bench.frames * FRAME_NS, report);
        report->rate_hz = rate_hz;
    }
    nic_close(bench.nic);
    shared_memory_close(&memory);
    return status;
}

int nic_find_limit(const struct nic_trial *trial, struct nic_report *report)
{
    double carried_hz = rate_hz_min, saturating_hz = rate_hz_max;
    while (saturating_hz > 1.001 * carried_hz) {
        struct nic_report tried;
        int status = nic_try_rate(trial, sqrt(carried_hz * saturating_hz), &tried);
        if (status)
            return status;
        if (nic_is_saturated(&tried)) {
            saturating_hz = tried.rate_hz;
        } else {
            carried_hz = tried.rate_hz;
            *report = tried;
        }
    }
    if (carried_hz == rate_hz_min)
        return FAIL(ERANGE, "this card drops packets even at 0.1 MHz");
    if (saturating_hz == rate_hz_max)
        return FAIL(ERANGE, "this card carries more than 100 MHz, or the spill is too short to fill it");
    return 0;
}
