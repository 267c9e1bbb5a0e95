#include "fpga-sim/l0tp/mtp_feed.h"

#include "common/base/error.h"
#include "common/base/interrupt.h"
#include "dpdk-rx/port.h"
#include "formats/wire/board.h"
#include "pcap-replay/capture/capture.h"
#include "trigger/l0/recording.h"

#include <stdlib.h>
#include <string.h>

/* An MTP has no spill number: a burst begins with frame 0, or with a step back that is no reordering. */
enum { REORDER_FRAMES_MAX = 64, NAP_NS = 20000 };

struct feed {
    struct capture_reader *reader; /* or else: */
    struct port *port;
    struct port_packet received;
    double speed;

    bool holds, ended;
    struct l0tp_packet packet;
    unsigned burst;
    uint32_t next_frame[L0TP_INPUTS];
    int64_t start_ns, heard_ns; /* on the feed's own clock, as the next */
    int64_t boards_start_ns;    /* INT64_MAX if unknown */
};

struct mtp_feeds {
    struct mtp_feeds_config config;
    uint64_t refused;
    size_t count;
    struct feed feed[VALUE_LIST_MAX + 1];
};

int mtp_feeds_open(struct mtp_feeds **opened, const struct mtp_feeds_config *config)
{
    struct mtp_feeds *feeds = *opened = allocate(1, sizeof(*feeds));
    feeds->config = *config;
    int status = 0;
    for (size_t i = 0; i < config->captures->count && !status; i++) {
        struct feed *feed = &feeds->feed[feeds->count++];
        *feed =
            (struct feed){.speed = recording_speed(config->captures->item[i]), .boards_start_ns = INT64_MAX};
        status = capture_open(&feed->reader, config->captures->item[i]);
    }
    if (status || !config->port)
        return status;
    struct feed *feed = &feeds->feed[feeds->count];
    *feed = (struct feed){.speed = config->speed, .boards_start_ns = INT64_MAX};
    status = ports_open(&feed->port, &(struct value_list){1, {config->port}}, &config->settings->network,
                        PORT_SENDER);
    feeds->count += !status;
    return status;
}

void mtp_feeds_close(struct mtp_feeds *feeds)
{
    for (size_t i = 0; feeds && i < feeds->count; i++) {
        struct feed *feed = &feeds->feed[i];
        capture_close(feed->reader);
        if (feed->port) {
            port_free(&feed->received, !!feed->received.buffer);
            ports_close(&feed->port, 1);
        }
    }
    free(feeds);
}

uint64_t mtp_feeds_refused(const struct mtp_feeds *feeds)
{
    return feeds->refused;
}

/* Returns as capture_next_packet(). A corrupted MTP is refused, as a port would. */
static int read_datagram(struct mtp_feeds *feeds, struct feed *feed, struct udp_datagram *datagram,
                         int64_t *time_ns)
{
    const struct network_settings *network = &feeds->config.settings->network;
    struct capture_packet packet;
    int status;
    while ((status = capture_next_packet(feed->reader, &packet)) > 0) {
        *time_ns = packet.time_ns;
        if (!capture_unwrap(feed->reader, &packet, datagram))
            continue;
        if (network->fix_checksums || capture_checksums_hold(&packet, datagram))
            break;
        feeds->refused += datagram->to.port == network->l0tp_port;
    }
    return status;
}

/* The same from a port. */
static int receive(const struct mtp_feeds *feeds, struct feed *feed, struct udp_datagram *datagram,
                   int64_t *time_ns)
{
    struct port_packet *packet = &feed->received;
    bool is_last_burst = feeds->config.bursts && feed->burst >= feeds->config.bursts;
    while (!interrupt_came()) {
        port_free(packet, !!packet->buffer);
        *packet = (struct port_packet){0};
        bool came = port_receive(feed->port, 0, packet, 1);
        *time_ns = clock_ns();
        if (came && packet->bytes &&
            udp_parse_ethernet(packet->bytes, packet->length, true, datagram) == UDP_OK)
            return 1;
        if (is_last_burst && *time_ns - feed->heard_ns > NS_PER_S + 1e6 / feed->speed)
            break;
        if (!came)
            clock_sleep_ns(NAP_NS);
    }
    return 0;
}

/* Ours is known by the source ID in the settings, and only by that. */
static bool find_input(const struct network_settings *network, struct l0tp_packet *packet)
{
    bool is_ours = packet->header.source == network->mtp_source_id;
    packet->input = is_ours ? L0TP_RICH : l0tp_input_of(packet->header.source);
    return is_ours || (packet->input != L0TP_RICH && packet->input != L0TP_INPUTS);
}

/* Gives the packet its burst, and its time in it. feed->start_ns is when the boards' first frame came, moved
 * earlier if a primitive would otherwise arrive before its own time. */
static void place_in_burst(struct feed *feed, int64_t time_ns)
{
    struct l0tp_packet *packet = &feed->packet;
    uint32_t frame = packet->header.frame, expected = feed->next_frame[packet->input];
    if (!feed->burst || (frame < expected && (!frame || expected - frame > REORDER_FRAMES_MAX))) {
        feed->burst++;
        feed->start_ns = MIN(time_ns, feed->boards_start_ns);
        memset(feed->next_frame, 0, sizeof(feed->next_frame));
    }
    feed->boards_start_ns = INT64_MAX;
    feed->next_frame[packet->input] = frame + 1;
    if (packet->header.count) {
        double latest_ns = primitive_time_fine(packet->primitives[packet->header.count - 1]) * FINE_NS;
        feed->start_ns = MIN(feed->start_ns, time_ns - llround(latest_ns / feed->speed));
    }
    packet->arrival_ns = (time_ns - feed->start_ns) * feed->speed;
    feed->heard_ns = time_ns;
}

static void take_datagram(struct mtp_feeds *feeds, struct feed *feed, const struct udp_datagram *datagram,
                          int64_t time_ns)
{
    const struct network_settings *network = &feeds->config.settings->network;
    struct board_packet board;
    if (datagram->to.port == network->l0tp_port) {
        feed->holds =
            mtp_decode(datagram->payload, datagram->length, &feed->packet.header, feed->packet.primitives) &&
            find_input(network, &feed->packet);
        feeds->refused += !feed->holds;
        if (feed->holds)
            place_in_burst(feed, time_ns);
    } else if (board_decode(datagram->payload, datagram->length, &board) == BOARD_OK && !board.header.frame) {
        feed->boards_start_ns = time_ns - llround(FRAME_NS / feed->speed);
    }
}

static int fill(struct mtp_feeds *feeds, struct feed *feed)
{
    while (!feed->holds && !feed->ended) {
        struct udp_datagram datagram;
        int64_t time_ns;
        int status = feed->port ? receive(feeds, feed, &datagram, &time_ns)
                                : read_datagram(feeds, feed, &datagram, &time_ns);
        if (status < 0)
            return status;
        if (status)
            take_datagram(feeds, feed, &datagram, time_ns);
        feed->ended = !status;
    }
    return 0;
}

static bool is_earlier(const struct feed *a, const struct feed *b)
{
    return a->burst != b->burst ? a->burst < b->burst : a->packet.arrival_ns < b->packet.arrival_ns;
}

int mtp_feeds_next(struct mtp_feeds *feeds, const struct l0tp_packet **packet, unsigned *burst)
{
    struct feed *earliest = NULL, *last = &feeds->feed[feeds->count - 1];
    for (struct feed *feed = feeds->feed; feed <= last; feed++) {
        int status = fill(feeds, feed);
        if (status)
            return status;
        if (feed->holds && (!earliest || is_earlier(feed, earliest)))
            earliest = feed;
    }
    if (!earliest || (last->port && last->ended && earliest->burst > last->burst))
        return 0;
    earliest->holds = false;
    *packet = &earliest->packet;
    *burst = earliest->burst;
    return 1;
}
