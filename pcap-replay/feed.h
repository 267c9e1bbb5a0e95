/* Puts a capture on a tape: all of it if it is small, and otherwise as the sender goes. One thread. */
#pragma once

#include "common/input/paths.h"
#include "common/settings/settings.h"
#include "pcap-replay/capture/reception.h"
#include "pcap-replay/rewrite.h"
#include "pcap-replay/tape.h"

struct feed_config {
    struct paths paths; /* as for capture_open_all(); the list must outlive the feed */
    const char *filter; /* a tcpdump expression; NULL for none */
    const struct settings *settings;
    uint16_t mep_port; /* as the tape's */
    struct rewrite rewrite;
    struct reception *reception; /* if not NULL, the tape gets what an offline trigger is to receive */
    size_t buffer_bytes; /* rounded down to a power of two; a capture of more than half of it streams */
    bool loops;          /* the sender may want more than one lap */
    void (*take_answer)(void *context, const uint8_t *payload, size_t length); /* may be NULL */
    void *context;
};

/* Of one pass through the capture, as far as it has been read. */
struct feed_counts {
    struct capture_counts capture;
    uint64_t answers;        /* MTPs that follow board packets: left out */
    uint64_t unsendable;     /* no Ethernet header, and nothing to make one from: left out */
    uint64_t cut;            /* by the snap length: sent as far as they go */
    unsigned bytes_over_mtu; /* that an interface must allow, as the kernel excuses only one plain VLAN tag */
};

/* Starts zeroed. */
struct feed {
    struct tape tape;
    struct feed_config config;
    struct feed_counts counts;
    struct capture_reader *reader; /* NULL after the last lap */
    unsigned passes;
    char name[PATHS_NAME_BYTES]; /* for messages */
};

/* Reads until the capture ends or the buffer is full. Fails if there is nothing to send, or a packet is
 * longer than the MTU allows; only in a pipe is that found later. feed_close() must follow, whatever this
 * returns. */
int feed_open(struct feed *feed, const struct feed_config *config);
void feed_close(struct feed *feed);

/* Reads a little further. 1: there is more to read at once. 0: the buffer is full, or all is read. -errno. */
int feed_top_up(struct feed *feed);

/* Starts again from the first packet, while the sender rests. */
int feed_rewind(struct feed *feed);
