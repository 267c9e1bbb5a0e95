#include "common/settings/farm_settings.h"

#include "common/base/error.h"

#include <string.h>

#define AT(field) offsetof(struct farm_settings, field)

const struct value_spec farm_settings_table[] = {
    {"sources", VALUE_TEXT, AT(sources), "'LIST'", "rich straw l0tp",
     "L1: the boards that make an event whole, as 'rich straw:0-31 0x30:0'", 0, 0},
    {"mep_port", VALUE_COUNT, AT(mep_port), "N", "58913", "L1: UDP port of the first queue's MEPs", 1, 65528},
    {"deal_events", VALUE_CHOICE, AT(deal_events_log2), "1|2|4|8|16|32|64|128|256", "8",
     "L1: consecutive events that go to one of several hosts or queues", 0, 0},
    {"share", VALUE_PHRASE, AT(share), "K/N", "1/1", "L1: this is host K of N that the events are dealt to",
     0, 0},
    {"event_timeout_ms", VALUE_NUMBER, AT(event_timeout_ms), "MS", "100",
     "L1: an event waits so long for its last fragment", 0.01, 1e6},
    {"burst_gap_ms", VALUE_NUMBER, AT(burst_gap_ms), "MS", "5000", "L1: so long a silence ends a burst", 1,
     1e6},
    {"farm_workers", VALUE_COUNT, AT(farm_workers), "N", NULL, "L1: threads that judge events; 0 to fit", 0,
     56},
    {"farm_buffer_mb", VALUE_COUNT, AT(farm_buffer_mb), "MB", "512",
     "L1: built events that may wait for a worker or the disk", 1, 65536},
    {0},
};

int farm_settings_parse(void *settings, size_t offset)
{
    static const struct value_spec spec = {.kind = VALUE_COUNT, .max = SHARES_MAX};
    struct farm_share *share = (struct farm_share *)((char *)settings + offset);
    char copy[VALUE_PHRASE_BYTES], *count_text = memcpy(copy, share->text, sizeof(copy));
    const char *index_text = strsep(&count_text, "/");
    uint64_t index, count;
    if (!count_text || value_parse(&spec, index_text, &index) || value_parse(&spec, count_text, &count) ||
        !count || index > count)
        return FAIL(EINVAL, "'%s' is not a share such as 2/3, of at most %d hosts", share->text, SHARES_MAX);
    share->index = index % count;
    share->count = count;
    return 0;
}
