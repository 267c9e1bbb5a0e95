#include "formats/mep/l0tp_record.h"

#include "common/base/error.h"
#include "formats/mep/edges.h"

#include <string.h>

/* The part that we know. The rest is written as zeros. */
struct record {
    uint8_t fine_time, data_type;
    uint16_t id[L0TP_INPUTS];
    uint32_t previous_timestamp;
    uint8_t word, previous_word;
    uint16_t masks;
};

static_assert(sizeof(struct record) == 24, "wire format");

int l0tp_record_decode(const struct mep_fragment *fragment, struct l0tp_trigger *trigger)
{
    struct record record;
    if (fragment->length < sizeof(record))
        return FAIL(EINVAL, "a payload of %d bytes is no L0 trigger processor's", fragment->length);
    memcpy(&record, fragment->payload, sizeof(record));
    *trigger =
        (struct l0tp_trigger){.time_fine = (int64_t)fragment->timestamp * PERIOD_FINE + record.fine_time,
                              .word = record.word,
                              .masks = record.masks};
    memcpy(trigger->id, record.id, sizeof(record.id));
    return 0;
}

void l0tp_record_encode(uint8_t payload[L0TP_RECORD_BYTES], const struct l0tp_trigger *trigger,
                        const struct l0tp_trigger *previous)
{
    struct record record = {
        .fine_time = trigger->time_fine,
        .data_type = l0tp_is_special(trigger->word) ? 0 : trigger->word,
        .previous_timestamp = previous->time_fine >> 8,
        .word = trigger->word,
        .previous_word = previous->word,
        .masks = trigger->masks,
    };
    memcpy(record.id, trigger->id, sizeof(record.id));
    memset(mempcpy(payload, &record, sizeof(record)), 0, L0TP_RECORD_BYTES - sizeof(record));
}
