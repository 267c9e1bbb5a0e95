#include "fpga-sim/boards/links.h"

#include "common/base/error.h"
#include "fpga-sim/boards/link_timing.h"

#include <stdlib.h>
#include <string.h>

enum { NO_FLIP = -1 };

struct held_packet {
    struct held_packet *next;
    size_t length;
    int flipped_bit;
    uint8_t payload[];
};

struct links {
    struct links_config config;
    struct random random;
    uint64_t frame;
    bool frame_damaged;
    struct link {
        double waiting_bytes;
        uint64_t loss_run_left;
    } link[BOARDS_MAX];
    struct held_packet **held; /* by the frame in which they leave, modulo held_frames; newest first */
    size_t held_frames;
};

/* 0 for no limit. */
static double line_bytes_a_frame(const struct model_settings *settings)
{
    return settings->boards.board_link_gbps * FRAME_NS / 8;
}

struct links *links_open(const struct links_config *config)
{
    const struct model_settings *settings = config->settings;
    struct links *links = allocate(1, sizeof(*links));
    links->config = *config;
    links->random.state = ~(settings->faults.fault_seed << 16 | config->spill);
    double line_bytes = line_bytes_a_frame(settings);
    double wait_frames =
        line_bytes ? MIN(settings->boards.board_buffer_bytes / line_bytes, config->frames) : 0;
    links->held_frames = wait_frames + settings->faults.reorder_frames + 1;
    links->held = allocate(links->held_frames, sizeof(struct held_packet *));
    return links;
}

static int emit(const struct links *links, const uint8_t *payload, size_t length, int flipped_bit)
{
    const struct links_config *config = &links->config;
    if (flipped_bit == NO_FLIP)
        return config->sink(config->context, payload, length);
    return config->garbled ? config->garbled(config->context, payload, length, flipped_bit) : 0;
}

/* Empties the list for that frame, oldest first. It sends only while `status` is 0. */
static int release(struct links *links, uint64_t frame, int status)
{
    struct held_packet **list = &links->held[frame % links->held_frames], *oldest = NULL, *packet;
    while ((packet = *list)) {
        *list = packet->next;
        packet->next = oldest;
        oldest = packet;
    }
    while ((packet = oldest)) {
        status = status ? status : emit(links, packet->payload, packet->length, packet->flipped_bit);
        oldest = packet->next;
        free(packet);
    }
    return status;
}

void links_close(struct links *links)
{
    for (size_t frame = 0; frame < links->held_frames; frame++)
        release(links, frame, -ECANCELED);
    free(links->held);
    free(links);
}

static int send_at(struct links *links, uint64_t frame, const uint8_t *payload, size_t length,
                   int flipped_bit)
{
    if (frame == links->frame && !links->held[frame % links->held_frames])
        return emit(links, payload, length, flipped_bit);
    struct held_packet *packet = allocate(1, sizeof(*packet) + length),
                       **list = &links->held[frame % links->held_frames];
    *packet = (struct held_packet){*list, length, flipped_bit};
    memcpy(packet->payload, payload, length);
    *list = packet;
    return 0;
}

/* Finds the frame in which the packet gets on the line; false if the buffer has no room for it. */
static bool enqueue(const struct links *links, struct link *link, size_t length, uint64_t *frame)
{
    const struct model_settings *settings = links->config.settings;
    double line_bytes = line_bytes_a_frame(settings);
    double bytes = MAX(UDP_FRAME_HEADER_BYTES + length, ETHERNET_FRAME_BYTES_MIN) + ETHERNET_EXTRA_BYTES;
    *frame = links->frame;
    if (!line_bytes)
        return true;
    if (link->waiting_bytes + bytes > settings->boards.board_buffer_bytes)
        return false;
    *frame += (uint64_t)MIN(link->waiting_bytes / line_bytes, links->config.frames);
    link->waiting_bytes += bytes;
    return true;
}

static bool strikes(struct links *links, double share)
{
    return share && random_unit(&links->random) < share;
}

/* The counter of the fault that destroys this packet, or NULL. */
static uint64_t *draw_loss(struct links *links, unsigned board)
{
    const struct fault_settings *faults = &links->config.settings->faults;
    struct link_tally *tally = links->config.tally;
    struct link *link = &links->link[board];
    if (board == faults->down_board && links->frame - faults->down_from_frame < faults->down_frames)
        return &tally->packets_link_down;
    if (!link->loss_run_left && strikes(links, faults->loss_run_share))
        link->loss_run_left = faults->loss_run_packets;
    if (link->loss_run_left) {
        link->loss_run_left--;
        return &tally->packets_lost_in_burst;
    }
    return strikes(links, faults->loss_share) ? &tally->packets_lost : NULL;
}

static void damage(struct links *links, uint64_t *cause)
{
    ++*cause;
    links->config.tally->frames_damaged += !links->frame_damaged;
    links->frame_damaged = true;
}

int links_send(void *context, const uint8_t *payload, size_t length)
{
    return links_send_from(context, payload[offsetof(struct board_header, board)], payload, length);
}

int links_send_from(struct links *links, unsigned board, const uint8_t *payload, size_t length)
{
    const struct fault_settings *faults = &links->config.settings->faults;
    struct link_tally *tally = links->config.tally;
    tally->packets_made++;

    uint64_t frame;
    uint64_t *loss = enqueue(links, &links->link[board], length, &frame) ? draw_loss(links, board)
                                                                         : &tally->packets_overflowed;
    if (loss) {
        damage(links, loss);
        return 0;
    }
    if (strikes(links, faults->flip_share)) {
        damage(links, &tally->packets_flipped);
        return send_at(links, frame, payload, length, random_below(&links->random, 8 * length));
    }
    if (strikes(links, faults->duplicate_share)) {
        tally->packets_duplicated++;
        int status = send_at(links, frame, payload, length, NO_FLIP);
        if (status)
            return status;
    } else if (frame + faults->reorder_frames < links->config.frames &&
               strikes(links, faults->reorder_share)) {
        tally->packets_reordered++;
        frame += faults->reorder_frames;
    }
    return send_at(links, frame, payload, length, NO_FLIP);
}

int links_end_frame(struct links *links)
{
    uint64_t end = links->frame + (links->frame + 1 == links->config.frames ? links->held_frames : 1);
    int status = 0;
    for (; links->frame < end; links->frame++)
        status = release(links, links->frame, status);
    links->frame_damaged = false;
    double line_bytes = line_bytes_a_frame(links->config.settings);
    for (struct link *link = links->link; line_bytes && link < links->link + BOARDS_MAX; link++)
        link->waiting_bytes = fmax(link->waiting_bytes - line_bytes, 0);
    return status;
}
