#include "trigger/l0/events/suspects.h"

#include "common/base/error.h"

#include <stdlib.h>
#include <string.h>

enum { SUSPECT_BYTES = sizeof(struct suspect) + UDP_FRAME_BYTES_MAX };

void suspects_open(struct suspects *suspects)
{
    *suspects = (struct suspects){.storage = allocate(SUSPECTS_MAX, SUSPECT_BYTES)};
}

void suspects_close(struct suspects *suspects)
{
    free(suspects->storage);
}

static struct suspect *entry(const struct suspects *suspects, size_t index)
{
    return (struct suspect *)(suspects->storage + (suspects->first + index) % SUSPECTS_MAX * SUSPECT_BYTES);
}

const struct suspect *suspect_at(const struct suspects *suspects, size_t index)
{
    return entry(suspects, index);
}

static bool near(struct position a, struct position b, uint32_t near_frames)
{
    return a.spill == b.spill && MIN(a.frame - b.frame, b.frame - a.frame) < near_frames;
}

void suspects_push(struct suspects *suspects, const struct board_packet *packet, int64_t now_ns,
                   uint32_t near_frames)
{
    assert(suspects->count < SUSPECTS_MAX);
    const struct board_header *header = &packet->header;
    struct suspect *suspect = entry(suspects, suspects->count++);
    memcpy(suspect->payload, packet->clusters,
           board_packet_bytes(header->cluster_count, header->hit_count) - sizeof(*header));
    suspect->packet = (struct board_packet){*header, suspect->payload,
                                            suspect->payload + (packet->hits - packet->clusters)};
    suspect->arrival_ns = now_ns;

    uint32_t bit = 1U << header->board;
    struct position *latest = &suspects->latest[header->board];
    if (!(suspects->boards & bit) || !near(*latest, suspect_position(suspect), near_frames))
        suspects->seconded &= ~bit;
    else if (latest->frame != header->frame)
        suspects->seconded |= bit;
    suspects->boards |= bit;
    *latest = suspect_position(suspect);
}

void suspects_pop(struct suspects *suspects)
{
    suspects->first++;
    if (!--suspects->count)
        suspects->first = suspects->boards = suspects->seconded = 0;
}

uint32_t suspects_agreeing(const struct suspects *suspects, uint32_t near_frames)
{
    struct position newest = suspect_position(entry(suspects, suspects->count - 1));
    uint32_t agreeing = 0;
    for (uint32_t boards = suspects->boards; boards; boards &= boards - 1)
        if (near(suspects->latest[__builtin_ctz(boards)], newest, near_frames))
            agreeing |= boards & -boards;
    return agreeing;
}

struct position suspects_start(const struct suspects *suspects, uint32_t near_frames)
{
    struct position start = suspect_position(entry(suspects, suspects->count - 1));
    for (size_t i = suspects->count; i--;) {
        struct position position = suspect_position(entry(suspects, i));
        if (position.spill == start.spill && start.frame - position.frame < near_frames)
            start = position;
    }
    return start;
}
