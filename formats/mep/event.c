#include "formats/mep/event.h"

#include "formats/mep/words.h"

const char *mep_fate_name(enum mep_fate fate)
{
#define MEP_FATE_NAME(fate, name) name,
    return (const char *[]){MEP_FATES(MEP_FATE_NAME)}[fate];
}

void mep_event_fragments(const struct mep_event *event, struct mep_fragment *fragments)
{
    enum { HEADERS_BYTES = MEP_HEADER_BYTES + MEP_FRAGMENT_HEADER_BYTES };
    const uint8_t *mep = event->meps;
    for (unsigned i = 0; i < event->fragment_count; i++) {
        fragments[i] = (struct mep_fragment){
            .event = event->number,
            .timestamp = word_at(mep + MEP_HEADER_BYTES + 4),
            .payload = mep + HEADERS_BYTES,
            .length = bits(word_at(mep + 4), 0, 16) - HEADERS_BYTES,
            .source = mep[3],
            .sub_id = mep[7],
            .ends_burst = mep[MEP_HEADER_BYTES + 3] >> 7,
        };
        mep = fragments[i].payload + fragments[i].length;
    }
}
