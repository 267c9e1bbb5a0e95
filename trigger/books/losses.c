#include "trigger/books/losses.h"

#include <stdio.h>
#include <string.h>

struct loss loss_of_packets(enum packet_fate fate, uint64_t count)
{
    if (fate == PACKET_USED)
        return (struct loss){"packets", "port_drops", "packets dropped by the port", count, false};
    struct loss loss = {"packets", packet_fate_name(fate), "", count, !packet_fate_is_loss(fate)};
    snprintf(loss.what, sizeof(loss.what), "packets not used: %s", loss.reason);
    return loss;
}

void losses_of(const struct books *books, struct loss losses[LOSS_COUNT])
{
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        losses[fate] = loss_of_packets(fate, fate == PACKET_USED ? books->port_drops : books->packets[fate]);

#define LOSS(unit, reason, what)                                      \
    {                                                                 \
#unit, #reason, #unit " " what, books->unit##_##reason, false \
    }
    const struct loss others[] = {
        LOSS(frames, incomplete, "lacked a board's data"),
        LOSS(frames, missing, "had not come by their deadline"),
        LOSS(frames, skipped, "before the first to come got no answer"),
        LOSS(frames, stale, "came after their answer (has the sender the same --speed?)"),
        LOSS(frames, shed, "were shed under overload"),
        LOSS(frames, overflowed, "had more events than an MTP holds"),
        LOSS(events, incomplete, "were unjudged for want of a board's data"),
        LOSS(events, too_large, "were too large to judge"),
        LOSS(events, timed_out, "were not judged by their deadline"),
        LOSS(events, stale, "came after their frame's answer"),
        LOSS(events, shed, "were shed under overload"),
        LOSS(events, overflowed, "found no room in their MTP"),
        {"events", "unmapped_hits", "events had hits on channels that the geometry lacks",
         books->events_with_unmapped_hits, true},
        {"answers", "unsent", "answers could not be sent", books->mtps_unsent, false},
    };
    static_assert(PACKET_FATE_COUNT + COUNT_OF(others) == LOSS_COUNT, "see the header");
    memcpy(losses + PACKET_FATE_COUNT, others, sizeof(others));
}
