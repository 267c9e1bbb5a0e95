/* From the FIFOs to host memory. The intake does the work; this file decides when, and what it costs. */
#include "formats/wire/lan.h"
#include "fpga-sim/card/nic_state.h"

#include <string.h>

enum { STEP_PACKETS_MAX = 8 };

static const struct nic_packet *peek(struct nic *nic, unsigned link)
{
    struct nic_fifo *fifo = &nic->fifo[link];
    size_t bytes;
    /* Another core wrote the packet, so fetch it while it waits its turn. The loop runs past its end to fetch
     * the start of the next packet too. */
    if (!fifo->next && (fifo->next = queue_peek(&nic->wire[link].packets, &bytes)))
        for (size_t offset = CACHE_LINE_BYTES; offset < bytes + 2 * CACHE_LINE_BYTES;
             offset += CACHE_LINE_BYTES)
            __builtin_prefetch((const char *)fifo->next + offset, false, 2);
    return fifo->next;
}

static void pop(struct nic *nic, unsigned link)
{
    queue_pop(&nic->wire[link].packets);
    nic->fifo[link].next = NULL;
}

/* The link whose next packet landed first, if any has by now; else -1. */
static int first_landed(struct nic *nic, double now_ns)
{
    int first = -1;
    for (unsigned link = 0; link < nic->config.settings->links; link++) {
        const struct nic_packet *packet = peek(nic, link);
        if (packet && packet->landed_ns <= now_ns &&
            (first < 0 || packet->landed_ns < nic->fifo[first].next->landed_ns))
            first = link;
    }
    return first;
}

void nic_drop_held(struct nic *nic)
{
    for (unsigned link = 0; link < nic->config.settings->links; link++)
        for (; peek(nic, link); pop(nic, link))
            counter_add(&nic->registers->counters.link[link].dropped_stopped, 1);
}

/* Whether the FIFO had room when the packet landed. If so, it holds it until `until_ns`. */
static bool admit(struct nic *nic, unsigned link, const struct nic_packet *packet, double until_ns)
{
    struct nic_fifo *fifo = &nic->fifo[link];
    struct card_link_counters *counters = &nic->registers->counters.link[link];
    for (struct nic_stay *stay;
         (stay = queue_peek(&fifo->stays, NULL)) && stay->until_ns <= packet->landed_ns;
         queue_pop(&fifo->stays))
        fifo->bytes -= stay->bytes;

    size_t bytes = MAX(packet->length, ETHERNET_FRAME_BYTES_MIN);
    if (fifo->bytes + bytes > nic->config.settings->fifo_kb * 1024) {
        counter_add(&counters->dropped_full, 1);
        return false;
    }
    *(struct nic_stay *)queue_reserve(&fifo->stays) = (struct nic_stay){until_ns, bytes};
    queue_push(&fifo->stays, sizeof(struct nic_stay));
    fifo->bytes += bytes;
    if (fifo->bytes > counter_read(&counters->fifo_high_bytes))
        counter_add(&counters->fifo_high_bytes, fifo->bytes - counter_read(&counters->fifo_high_bytes));
    return true;
}

/* Books the stage for `duration_ns`, from `ready_ns` or as soon as it is free. Returns the start. */
static double occupy(struct nic_stage *stage, double ready_ns, double duration_ns)
{
    double start_ns = MAX(ready_ns, stage->free_ns);
    stage->free_ns = start_ns + duration_ns;
    stage->busy_ns += duration_ns;
    return start_ns;
}

/* What it costs the card to write some frames to host memory. */
struct charge {
    uint64_t cycles, dma_bytes, dma_packets;
};

static void charge_writes(const struct nic *nic, struct charge *charge, uint64_t writes, size_t bytes)
{
    charge->dma_bytes += writes * bytes;
    charge->dma_packets += writes * howmany(bytes, nic->timing.pcie_payload_bytes);
    charge->cycles += writes * howmany(bytes, nic->config.settings->word_bytes);
}

static struct charge charge_for(struct nic *nic, uint64_t frames, uint64_t cells)
{
    struct charge charge = {0};
    uint64_t *by_lines = nic->intake.events_by_lines;
    for (size_t lines = 0; lines <= nic->intake.lines_most; lines++) {
        if (!by_lines[lines])
            continue;
        charge_writes(nic, &charge, by_lines[lines], lines * CACHE_LINE_BYTES);
        charge.cycles += by_lines[lines] * EVENT_CYCLES;
        by_lines[lines] = 0;
    }
    charge_writes(nic, &charge, 1, cells * sizeof(struct event_note));
    charge_writes(nic, &charge, frames, sizeof(struct frame_record));
    charge_writes(nic, &charge, 2 * frames, sizeof(uint64_t)); /* cells_written and frames_written */
    return charge;
}

/* Each stage holds one frame besides the one that it works on, so a slow stage holds up those before it.
 * Returns the time at which the frames are in host memory. */
static double merge_and_write(struct nic *nic, const struct charge *charge, double ready_ns)
{
    const struct card_settings *settings = nic->config.settings;
    const struct nic_timing *timing = &nic->timing;
    double merge_start_ns =
        occupy(&nic->merge, MAX(ready_ns, nic->dma_started_ns), charge->cycles * timing->cycle_ns);
    nic->unpack.free_ns = MAX(nic->unpack.free_ns, merge_start_ns);

    double depth_ns = MERGE_DEPTH_CYCLES * timing->cycle_ns;
    uint64_t link_bytes = charge->dma_bytes + charge->dma_packets * settings->pcie_overhead_bytes;
    nic->dma_started_ns = occupy(&nic->dma, merge_start_ns + depth_ns, link_bytes * timing->pcie_byte_ns);
    nic->dma.free_ns = MAX(nic->dma.free_ns, nic->merge.free_ns + depth_ns);
    return nic->dma.free_ns + settings->pcie_flight_ns;
}

/* `passed_ns` holds when the packet was offered, had landed, left its FIFO and was unpacked. */
static void note_latency(struct nic *nic, double passed_ns[LATENCY_TOTAL + 1], double written_ns)
{
    passed_ns[LATENCY_DMA] = nic->merge.free_ns;
    passed_ns[LATENCY_TOTAL] = written_ns;
    for (int stage = 0; stage < LATENCY_TOTAL; stage++)
        histogram_add(&nic->latency[stage], passed_ns[stage + 1] - passed_ns[stage]);
    histogram_add(&nic->latency[LATENCY_TOTAL], written_ns - passed_ns[0]);
    if (nic->config.clock_ns)
        histogram_add(&nic->latency[LATENCY_BEHIND], nic->config.clock_ns() - nic_host_ns(nic, written_ns));
}

void nic_publish_counts(struct nic *nic)
{
    counter *from = (counter *)&nic->intake.counts, *to = (counter *)&nic->registers->counters.intake;
    for (size_t i = 0; i < sizeof(struct intake_counts) / sizeof(counter); i++)
        atomic_store_explicit(&to[i], counter_read(&from[i]), memory_order_relaxed);
}

static void inject_faults(struct nic *nic)
{
    const struct card_settings *settings = nic->config.settings;
    if (nic_fault_strikes(&nic->random, settings->card_stall_chance)) {
        nic->dma.free_ns += settings->card_stall_us * 1000;
        counter_add(&nic->registers->counters.dma_stalls, 1);
    }
    if (nic_fault_strikes(&nic->random, settings->card_reset_chance)) {
        counter_add(&nic->registers->counters.resets, 1);
        nic_stop(nic, CARD_HALTED, CARD_WAS_RESET);
    }
}

/* `passed_ns` is NULL if no packet has just come. */
static void pay(struct nic *nic, const struct charge *charge, double now_ns, double *passed_ns)
{
    counter_add(&nic->registers->counters.dma_bytes, charge->dma_bytes);
    counter_add(&nic->registers->counters.dma_packets, charge->dma_packets);
    double written_ns = merge_and_write(nic, charge, now_ns);
    if (passed_ns)
        note_latency(nic, passed_ns, written_ns);
    inject_faults(nic);
}

static void pay_for_datagram(struct nic *nic, size_t length, double *passed_ns)
{
    struct charge charge = {0};
    charge_writes(nic, &charge, 1, roundup(length, CACHE_LINE_BYTES));
    charge_writes(nic, &charge, 1, sizeof(struct card_datagram));
    charge_writes(nic, &charge, 1, sizeof(uint64_t)); /* `written` */
    pay(nic, &charge, nic->unpack.free_ns, passed_ns);
}

/* Writes the frames that are ready. */
static bool write_frames(struct nic *nic, double now_ns, double *passed_ns)
{
    struct intake *intake = &nic->intake;
    uint64_t frames_before = intake->frames, cells_before = intake->cells;
    if (!intake_poll(intake, nic_host_ns(nic, now_ns)))
        return false;
    nic_publish_counts(nic);

    struct charge charge = charge_for(nic, intake->frames - frames_before, intake->cells - cells_before);
    counter_add(&nic->registers->counters.frames, intake->frames - frames_before);
    pay(nic, &charge, now_ns, passed_ns);
    return true;
}

void nic_flush(struct nic *nic, int64_t now_ns)
{
    assembler_flush(nic->intake.assembler);
    write_frames(nic, MAX(nic_model_ns(nic, now_ns), nic->unpack.free_ns), NULL);
}

static void answer_arp(struct nic *nic, const struct nic_packet *packet)
{
    uint8_t *reply = queue_reserve(&nic->arp_replies);
    size_t length = MIN(packet->length, NIC_ARP_BYTES);
    struct udp_endpoint self = nic_self(nic);
    if (reply && arp_answer(memcpy(reply, packet->bytes, length), length, &self))
        queue_push(&nic->arp_replies, length);
}

/* The length of its datagram; or -1 if it is not used. */
static ssize_t parse(struct nic *nic, const struct nic_packet *packet)
{
    const uint8_t *bytes = packet->length <= UDP_FRAME_BYTES_MAX ? packet->bytes : NULL;
    struct udp_datagram datagram;
    if (nic->datagrams ? !nic_pass_datagram(nic, bytes, packet->length, &datagram)
                       : !intake_packet(&nic->intake, bytes, packet->length,
                                        nic_host_ns(nic, nic->unpack.free_ns), &datagram)) {
        if (bytes)
            answer_arp(nic, packet);
        return -1;
    }
    if (!atomic_load_explicit(&nic->knows_sender, memory_order_relaxed)) {
        nic->sender = datagram.from;
        nic->knows_sender = true;
    }
    return datagram.length;
}

/* Takes the link's next packet through the pipeline. False if, in real time, it is too early for that. */
static bool take_packet(struct nic *nic, unsigned link, double now_ns)
{
    const struct nic_packet *packet = nic->fifo[link].next;
    double start_ns = MAX(packet->landed_ns, nic->unpack.free_ns);
    double unpack_ns =
        (howmany(packet->length, nic->config.settings->word_bytes) + PACKET_CYCLES) * nic->timing.cycle_ns;
    /* The intake writes host memory at once, so in real time it must also wait for the DMA engine. */
    if (nic->config.clock_ns && now_ns < MAX(start_ns + unpack_ns, nic->dma.free_ns))
        return false;

    double passed_ns[LATENCY_TOTAL + 1] = {packet->offered_ns, packet->landed_ns, start_ns,
                                           start_ns + unpack_ns};
    __builtin_prefetch(&nic->wire[link].packets.written); /* for the next peek() */
    bool admitted = admit(nic, link, packet, start_ns + unpack_ns);
    if (admitted)
        occupy(&nic->unpack, start_ns, unpack_ns);
    ssize_t length = admitted ? parse(nic, packet) : -1;
    pop(nic, link);
    if (nic->datagrams && length >= 0)
        pay_for_datagram(nic, length, passed_ns);
    else if (!nic->datagrams && admitted)
        write_frames(nic, nic->unpack.free_ns, passed_ns);
    return true;
}

bool nic_step(struct nic *nic, int64_t host_now_ns)
{
    counter_add(&nic->registers->heartbeat, 1);
    nic_follow_control(nic, host_now_ns);
    if (!nic_is_running(nic)) {
        nic_drop_held(nic);
        return false;
    }

    double now_ns = nic_model_ns(nic, host_now_ns);
    int link = first_landed(nic, now_ns), taken = 0;
    while (link >= 0 && take_packet(nic, link, now_ns) && ++taken < STEP_PACKETS_MAX && nic_is_running(nic))
        link = first_landed(nic, now_ns);
    if (taken || link >= 0 || nic->datagrams)
        return taken;
    if (counter_read(&nic->intake.counts.packets_in) !=
        counter_read(&nic->registers->counters.intake.packets_in))
        nic_publish_counts(nic);
    return now_ns >= nic->unpack.free_ns && write_frames(nic, now_ns, NULL);
}
