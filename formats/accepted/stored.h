/* The layout of a file of accepted events, which docs/levels.md describes. It is MEPs end to end: the
 * senders' own, and records of ours, each the one fragment of a MEP from L2 that ends with the checksum of
 * its other bytes. Users keep these files, so nothing here may change but by adding a kind of record, or a
 * field just before a record's checksum. */
#pragma once

#include "common/event/burst.h"
#include "common/physics/menu_settings.h"

#include <zlib.h>

#define STORED_MAGIC "warptrig"
enum { STORED_VERSION = 1, STORED_SOURCE = 0x48, STORED_CHECKSUM_BYTES = 4 };

static inline uint32_t stored_checksum(const uint8_t *bytes, size_t length)
{
    return crc32_z(0, bytes, length);
}

/* A record's kind is its MEP's sub-ID. Every higher sub-ID is ours too. */
enum stored_kind {
    STORED_HEAD = 0xf0,
    STORED_SETTINGS,
    STORED_DECISION,
    STORED_GEOMETRY,       /* a piece of the geometry's CSV; all those after one head make the whole */
    STORED_SETTINGS_PIECE, /* the start of a settings text that is too long for its record */
    STORED_STRAW_MAP,      /* as STORED_GEOMETRY; there is none for the built-in map */
    STORED_BURST,          /* before a burst's events, and after their settings */
    STORED_BURST_END,      /* the same with all its figures, unless the events were stored before */
};

/* What a file lacks, by its name in JSON and as a sentence that the count begins. The first three count
 * events. New ones go at the end. */
#define STORED_LOSSES(X)                                                                   \
    X(LOSS_UNSTORED, "events_unstored", "later events could not be written")               \
    X(LOSS_SHED, "events_shed", "events were shed under overload")                         \
    X(LOSS_ABSENT, "events_absent", "events never reached the run")                        \
    X(LOSS_BURSTS_CUT, "bursts_cut", "bursts reached it without their start or their end") \
    X(LOSS_PACKETS, "packets_lost", "packets were dropped or could not be used")           \
    X(LOSS_CONFLICTS, "fragments_conflicting", "fragments came again with other content")  \
    X(LOSS_BURSTS_MISFIT, "bursts_misfit", "bursts were judged with a geometry that did not fit them")

#define STORED_LOSS_ENUM(loss, name, what) loss,
enum stored_loss { STORED_LOSSES(STORED_LOSS_ENUM) STORED_LOSS_COUNT };

struct stored_losses {
    uint64_t count[STORED_LOSS_COUNT];
};

/* The first record. It is rewritten in place, which takes no new room on the disk. */
struct stored_head {
    char magic[8];
    uint32_t version;
    uint32_t closed; /* 0 while the run goes on: the figures are then those of the last burst's end */
    uint64_t bytes;  /* of the file */
    uint64_t events; /* in it */
    struct stored_losses lost;
};

/* Older files have a head that ends before LOSS_PACKETS. */
enum { STORED_HEAD_BYTES_LEAST = 64 };

/* For the events that follow. The settings file's text comes after it. */
struct stored_settings {
    char line_name[8][32];
};

enum { STORED_STAMPS = 32 };

struct stored_burst {
    struct burst_id id;
    uint8_t share, shares, deal_events_log2, saw_end;
    uint32_t reserved;
    int64_t first_event, last_event; /* of all that came, stored or not. They count on past the 24-bit wrap */
    uint64_t events;
    int64_t start_utc_ns, end_utc_ns; /* 0 if it was not live */

    /* The first and last event of each of the share's first turns in the deal, stored or not. Their
     * neighbours went to other hosts. Zero for one that was not judged. */
    struct stored_stamp {
        uint32_t number, timestamp;
    } stamps[STORED_STAMPS];
};

/* The MEP's header has the event's number, and the fragment's its timestamp. The event's MEPs follow. */
struct stored_decision {
    uint32_t burst, bytes;
    uint16_t fragment_count;
    uint8_t fate, lines;
    uint32_t checksum; /* of those MEPs */
};

static_assert(sizeof(struct stored_head) == 88 && sizeof(struct stored_burst) == 312 &&
                  sizeof(struct stored_decision) == 16 && MENU_LINES == 8 && MENU_NAME_BYTES == 32,
              "stored in files");
