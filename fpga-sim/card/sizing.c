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
    struct frame_ring *frame_ring;
    struct route route;
    uint64_t frames;
};

/* The host frees every frame, and restarts a card that has reset itself, in no time. */
static void run_until(struct bench *bench, int64_t now_ns)
{
    struct card_registers *registers = bench->registers;
    do {
        bench->frame_ring->frames_released = bench->frame_ring->frames_written;
        bench->frame_ring->cells_released = bench->frame_ring->cells_written;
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

static json_t *finish(struct bench *bench, double rate_hz)
{
    run_until(bench, frame_end_ns(bench) + 1000 * NS_PER_S);
    const char *busiest;
    double duration_ns = bench->frames * FRAME_NS, load = nic_peak_load(bench->nic, duration_ns, &busiest);
    json_t *report = json_pack("{sf ss sb}", "rate_hz", rate_hz, "busiest", busiest, "saturated",
                               load >= 1 || card_drops(&bench->registers->counters));
    json_object_update_new(report, nic_json(bench->nic, duration_ns));
    return report;
}

int nic_try_rate(const struct nic_trial *trial, double rate_hz, json_t **report)
{
    struct bench bench = {.route = route_of(&trial->settings->network)};
    struct shared_memory memory;
    int status = shared_memory_open(&memory, "warptrig-dma", sizeof(struct card_memory));
    if (!status && !(status = nic_open(
                         &bench.nic, &(struct nic_config){&models_of(trial->settings)->card, .speed = 1}))) {
        nic_plug(bench.nic, &memory);
        bench.frame_ring = &((struct card_memory *)memory.base)->frame_ring;
        bench.registers = nic_registers(bench.nic)->base;
        bench.registers->setup = card_setup_of(trial->settings, trial->geometry, 1, SLOT_MEMORY_ADDRESS);
        status = trial->generate(trial->context, rate_hz,
                                 &(struct spill_sinks){send_packet, NULL, begin_frame, &bench});
    }
    if (!status)
        *report = finish(&bench, rate_hz);
    nic_close(bench.nic);
    shared_memory_close(&memory);
    return status;
}

int nic_find_limit(const struct nic_trial *trial, json_t **report)
{
    json_t *best = NULL;
    double carried_hz = rate_hz_min, saturating_hz = rate_hz_max;
    int status = 0;
    while (saturating_hz > 1.001 * carried_hz) {
        double rate_hz = sqrt(carried_hz * saturating_hz);
        json_t *tried;
        if ((status = nic_try_rate(trial, rate_hz, &tried)))
            break;
        bool saturated = json_is_true(json_object_get(tried, "saturated"));
        *(saturated ? &saturating_hz : &carried_hz) = rate_hz;
        json_decref(saturated ? tried : best);
        best = saturated ? best : tried;
    }
    if (!status && (!best || saturating_hz == rate_hz_max))
        status =
            FAIL(ERANGE, best ? "this card carries more than 100 MHz, or the spill is too short to fill it"
                              : "this card drops packets even at 0.1 MHz");
    if (status)
        json_decref(best);
    else
        *report = best;
    return status;
}
