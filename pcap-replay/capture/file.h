/* The packets of one pcap, pcapng or .hld file, as they are stored. */
#pragma once

#include "common/base/base.h"

#include <stdio.h>

enum { HLD_TRIGGER_NS = 1000000 }; /* an .hld file has no times, so its packets are given these */

struct capture_link {
    uint16_t type;   /* a LINKTYPE_ value */
    bool big_endian; /* the file's byte order, which a loopback header shares */
};

struct capture_record {
    const uint8_t *bytes; /* valid until the next record */
    uint32_t captured_bytes, wire_bytes;
    int64_t time_ns; /* since 1970; 0 if there is none, or it is out of range */
    bool is_timed;
    uint8_t fcs_bytes;
    struct capture_link link;
};

struct capture_interface {
    struct capture_link link;
    uint8_t fcs_bytes;
    uint32_t snap_bytes; /* 0 for no limit */
    uint64_t ticks_per_s;
    int64_t offset_s;
};

struct capture_file {
    const char *path;
    FILE *stream;
    uint64_t packets;
    bool is_pcapng, big_endian;
    size_t record_header_bytes; /* of pcap */
    size_t interface_count;     /* in this section */
    struct capture_interface *interface;
    struct hld_state {
        uint8_t *frame; /* NULL for any other file */
        size_t event_bytes_left;
        int64_t triggers;
    } hld;
    uint8_t *buffer;
    size_t at, filled, room;
};

/* Reads as far as the first interface, if there is one. `path` must outlive the file, which is to be closed
 * even after a failure. -ENOEXEC: it is neither pcap nor pcapng. */
int capture_file_open(struct capture_file *file, const char *path);

/* Leaves it zeroed; one that is zeroed is left alone. */
void capture_file_close(struct capture_file *file);

/* 1: got one. 0: the file's true end. -errno: the message names the file, the packet and the cause. */
int capture_file_next(struct capture_file *file, struct capture_record *record);
