/* Why, when packets came and none of them could be used. Main thread only. */
#pragma once

#include "common/settings/settings.h"
#include "formats/wire/fate.h"
#include "pcap-replay/capture/capture.h"
#include "trigger/books/books.h"

enum { UNUSABLE_TEXT_BYTES = 256 };

/* The most telling of the packets that were not for the trigger. Starts zeroed, but for its first two fields.
 */
struct strays {
    uint32_t ip;
    uint16_t udp_port; /* the first of the trigger's */

    enum stray_kind { /* from the least telling */
                      STRAY_NONE,
                      STRAY_LINK,
                      STRAY_PROTOCOL,
                      STRAY_ARP,
                      STRAY_ADDRESS_AND_PORT,
                      STRAY_PORT,
                      STRAY_ADDRESS,
    } kind;
    uint16_t ethertype;
    struct udp_endpoint to;
};

/* Takes any Ethernet frame. */
void strays_look_at(struct strays *strays, const uint8_t *frame, size_t length);

/* If packets came, and all have ended unused: puts the chief cause in `text`, and returns a number from 1 to
 * 63 that tells causes apart. Otherwise 0. Only `packets_in` and `packets` are read. */
unsigned unusable_cause(const struct books *books, const struct strays *strays, enum level level,
                        char text[UNUSABLE_TEXT_BYTES]);

/* The same for a capture, as a failure with a message. */
int unusable_capture(const char *name, const struct capture_counts *capture,
                     const counter fates[PACKET_FATE_COUNT], const struct settings *settings,
                     enum level level);
