/* A front end is what knows one format of raw hits. On the host it reads only headers, and tells which slices
 * a datagram holds. One thread each; no allocation after front_end_open(). */
#pragma once

#include "common/settings/settings.h"
#include "formats/raw/edge.h"
#include "formats/wire/fate.h"

enum { DATAGRAM_SLICES_MAX = 1024, RAW_DATAGRAM_BYTES_MAX = 65535 };

/* What one source sent for a stretch of time. */
struct slice {
    uint64_t start_ticks, span_ticks; /* of the front end's clock */
    uint32_t offset, bytes;           /* of its words, in the payload */
    uint16_t source, sequence;
    uint8_t part;
    bool has_more; /* parts */
    bool ends_burst;
    bool is_swapped; /* its words are big-endian */
    bool is_flagged; /* a header reports an error */
};

struct slices {
    const uint8_t *payload; /* the datagram's, or the front end's own; valid until the next */
    size_t bytes;
    uint32_t hits_untimed, hits_outside; /* a plugin's, which are not in the payload */
    unsigned count;
    struct slice slice[DATAGRAM_SLICES_MAX];
};

struct front_clock {
    long double tick_fine;
    int bits;            /* after which its ticks wrap */
    int64_t zero_fine;   /* the time of tick 0 */
    int64_t scaled_tick; /* tick_fine times 2 to the power of the next, as floating point is slow */
    int scale_bits;
};

struct front_end {
    enum input input;
    const struct settings *settings;
    struct front_clock clock;
    struct plugin_host *plugin;
};

/* For any input but the board stream. `settings` must outlive it. */
void front_end_open(struct front_end *front_end, const struct settings *settings);
void front_end_close(struct front_end *front_end);

/* Takes any bytes. PACKET_USED if it has filled `slices`. */
enum packet_fate front_end_slice(struct front_end *front_end, const struct udp_datagram *datagram,
                                 struct slices *slices);

/* Once the input has ended: what a plugin still holds, one sender at a time. False when there is no more. */
bool front_end_flush(struct front_end *front_end, struct slices *slices);

/* The ticks that lie nearest to `near_ticks` and read the same. */
static inline int64_t clock_unwrap(const struct front_clock *clock, uint64_t ticks, int64_t near_ticks)
{
    return near_ticks + ((int64_t)((ticks - near_ticks) << (64 - clock->bits)) >> (64 - clock->bits));
}

static inline int64_t clock_time_fine(const struct front_clock *clock, int64_t ticks)
{
    __int128 nudge = (__int128)1 << (clock->scale_bits - 10); /* a whole number stays one */
    return (int64_t)(((__int128)ticks * clock->scaled_tick + nudge) >> clock->scale_bits) + clock->zero_fine;
}

/* The geometry's sources, by rising ID. One that names none gets those that are usual for the input. Returns
 * their number. */
unsigned front_end_sources(enum input input, const struct geometry *geometry,
                           struct tdc_source sources[SOURCES_MAX]);

/* A number that tells apart the boards, each with its own cable, that such datagrams come from. Takes any
 * bytes. */
unsigned payload_board(enum input input, const uint8_t *payload, size_t length);

/* The formats' own. */
enum packet_fate tel62_slice(const struct settings *settings, const struct udp_datagram *datagram,
                             struct slices *slices);
enum packet_fate trb3_slice(const struct settings *settings, const struct udp_datagram *datagram,
                            struct slices *slices);
