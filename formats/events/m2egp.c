#include "formats/events/m2egp.h"

#include "common/base/error.h"
#include "common/geometry/geometry.h"

#include <string.h>

enum { MARKER = 0xffff, HIT_RUN = 64 };

struct __attribute__((packed)) header {
    uint8_t fine_time;
    uint32_t timestamp;
    uint8_t hits;
    uint16_t marker;
    uint8_t board_hits[M2EGP_BOARDS];
    uint32_t labels;
};

static_assert(sizeof(struct header) == 16, "NA62's layout");

static size_t event_bytes(unsigned hit_count)
{
    return sizeof(struct header) + roundup(hit_count * sizeof(uint16_t), 16);
}

static inline void widen(struct hit *restrict hits, const uint8_t *restrict channels, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t channel;
        memcpy(&channel, channels + i * sizeof(channel), sizeof(channel));
        memcpy(&hits[i], &(uint32_t){channel}, sizeof(*hits)); /* as one word, so that it vectorises */
    }
}

int m2egp_decode(const uint8_t *bytes, size_t length, int64_t *time_fine, struct hit hits[SMALL_HITS_MAX],
                 unsigned *hit_count)
{
    struct header header;
    if (length < sizeof(header))
        return 0;
    memcpy(&header, bytes, sizeof(header));
    if (header.marker != MARKER)
        return FAIL(EINVAL, "not an M2EGP event: its header lacks the 0xFFFF mark");
    unsigned board_hits = 0;
    for (int board = 0; board < M2EGP_BOARDS; board++)
        board_hits += header.board_hits[board];
    if (board_hits != header.hits)
        return FAIL(EINVAL, "the header says %u hits, but its boards add up to %u", header.hits, board_hits);
    if (length < event_bytes(header.hits))
        return 0;

    /* A loop of header.hits steps would be mispredicted every time, so the usual small event is copied as a
     * fixed HIT_RUN hits. */
    const uint8_t *channels = bytes + sizeof(header);
    if (header.hits <= HIT_RUN && length >= event_bytes(HIT_RUN))
        widen(hits, channels, HIT_RUN);
    else
        widen(hits, channels, header.hits);
    *time_fine = (int64_t)header.timestamp << 8 | header.fine_time;
    *hit_count = header.hits;
    return event_bytes(header.hits);
}

int m2egp_encode(uint8_t bytes[M2EGP_EVENT_BYTES_MAX], int64_t time_fine, const struct hit *hits,
                 unsigned hit_count)
{
    assert(hit_count <= SMALL_HITS_MAX);
    if (time_fine >> 40)
        return FAIL(EINVAL, "M2EGP holds times from 0 to 107 s");
    struct header header = {
        .fine_time = time_fine, .timestamp = time_fine >> 8, .hits = hit_count, .marker = MARKER};
    memset(bytes, 0, event_bytes(hit_count));
    unsigned written = 0;
    for (int board = 0; board < M2EGP_BOARDS; board++)
        for (const struct hit *hit = hits; hit < hits + hit_count; hit++)
            if (hit->channel / BOARD_CHANNELS == board) {
                memcpy(bytes + sizeof(header) + written++ * sizeof(uint16_t), &(uint16_t){hit->channel},
                       sizeof(uint16_t));
                header.board_hits[board]++;
            }
    if (written < hit_count)
        return FAIL(EINVAL, "M2EGP holds channels from 0 to %d", M2EGP_BOARDS * BOARD_CHANNELS - 1);
    memcpy(bytes, &header, sizeof(header));
    return event_bytes(hit_count);
}
