/* The link types of a capture, each with libpcap's number for it and its own compiled filter. */
#pragma once

#include "pcap-replay/capture/file.h"

#include <pcap/pcap.h>

struct link {
    struct capture_link stored;
    int type;                  /* libpcap's DLT_ value */
    struct bpf_program filter; /* no instructions for none */
};

/* Starts zeroed. */
struct links {
    char *expression;
    size_t count;
    struct link *link;
    char names[128]; /* "Ethernet, Raw IP" */
};

/* Adds the link if it is new, which fails if the filter does not suit it. Valid until the next call. */
int links_find(struct links *links, struct capture_link stored, const struct link **found);

/* Compiles it for the links so far, or for Ethernet if there is none. */
int links_set_filter(struct links *links, const char *expression);

void links_release(struct links *links);
