/* MTPs from captures and a live port, merged by burst and by when they came in it. */
#pragma once

#include "common/input/paths.h"
#include "common/settings/settings.h"
#include "fpga-sim/l0tp/l0tp.h"

struct mtp_feeds_config {
    const struct settings *settings;
    const struct paths *captures; /* at most VALUE_LIST_MAX */
    const char *port;             /* NULL for none */
    double speed;                 /* of the port's traffic; a recording knows its own */
    unsigned bursts;              /* the port ends with the silence after so many; 0 for Ctrl-C only */
};

struct mtp_feeds;

/* mtp_feeds_close() must follow, whatever this returns. */
int mtp_feeds_open(struct mtp_feeds **opened, const struct mtp_feeds_config *config);
void mtp_feeds_close(struct mtp_feeds *feeds);

/* The next packet, valid until the next call, and its burst, from 1. A port blocks.
 * 1: got one. 0: the port, or else every capture, has ended. -errno. */
int mtp_feeds_next(struct mtp_feeds *feeds, const struct l0tp_packet **packet, unsigned *burst);

/* Datagrams to l0tp_port that are no MTP, or come from none of the seven sources. */
uint64_t mtp_feeds_refused(const struct mtp_feeds *feeds);
