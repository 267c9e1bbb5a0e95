#include "formats/mep/sources.h"

#include "common/base/error.h"
#include "formats/mep/l0tp_record.h"
#include "formats/mep/srb.h"

#include <string.h>

static const struct detector {
    const char *name;
    uint8_t source;
    uint32_t sub_id_mask; /* 0 for the geometry's boards */
} detectors[] = {
    {"rich", MEP_SOURCE_RICH, 0},
    {"straw", MEP_SOURCE_STRAW, (1ULL << STRAW_BOARDS) - 1},
    {"l0tp", MEP_SOURCE_L0TP, 1 << L0TP_RECORD_SUB_ID},
};

static const struct value_spec byte_spec = {.kind = VALUE_COUNT, .max = UINT8_MAX};

static int add(struct mep_sources *sources, uint8_t source, uint8_t sub_id)
{
    if (sources->place[source][sub_id])
        return 0;
    if (sources->count == MEP_SOURCES_MAX)
        return FAIL(EINVAL, "more than %d boards", MEP_SOURCES_MAX);
    sources->sender[sources->count++] = (struct mep_sender){source, sub_id};
    sources->place[source][sub_id] = sources->count;
    return 0;
}

static int add_range(struct mep_sources *sources, uint8_t source, char *range)
{
    uint64_t first, last;
    const char *first_text = strsep(&range, "-");
    if (value_parse(&byte_spec, first_text, &first) ||
        value_parse(&byte_spec, range ? range : first_text, &last))
        return -EINVAL;
    int status = first <= last ? 0 : FAIL(EINVAL, "the boards %s-%s run backwards", first_text, range);
    for (; !status && first <= last; first++)
        status = add(sources, source, first);
    return status;
}

static int add_term(struct mep_sources *sources, char *term, const struct geometry *geometry)
{
    const char *name = strsep(&term, ":");
    for (const struct detector *known = detectors; known < detectors + COUNT_OF(detectors); known++) {
        if (strcasecmp(name, known->name) != 0)
            continue;
        if (term)
            return add_range(sources, known->source, term);
        int status = 0;
        for (uint32_t left = known->sub_id_mask ? known->sub_id_mask : geometry->board_mask; left && !status;
             left &= left - 1)
            status = add(sources, known->source, __builtin_ctz(left));
        return status;
    }
    uint64_t source;
    if (!term || value_parse(&byte_spec, name, &source))
        return FAIL(EINVAL, "'%s' is neither rich, straw, l0tp nor a source ID with its boards", name);
    return add_range(sources, source, term);
}

int mep_sources_parse(struct mep_sources *sources, const char *text, const struct geometry *geometry)
{
    char terms[VALUE_TEXT_BYTES], *rest = terms;
    snprintf(terms, sizeof(terms), "%s", text);
    memset(sources, 0, sizeof(*sources));
    for (char *term; (term = strtok_r(rest, " \t,", &rest));)
        if (add_term(sources, term, geometry))
            return FAIL(EINVAL, "sources: %s (they read like 'rich straw:0-31 0x30:0')", error_message());
    return sources->count ? 0 : FAIL(EINVAL, "sources: no board is named");
}

struct mep_sender_name mep_sender_name(struct mep_sender sender)
{
    struct mep_sender_name name;
    snprintf(name.text, sizeof(name.text), "0x%02x:%u", sender.source, sender.sub_id);
    for (size_t i = 0; i < COUNT_OF(detectors); i++)
        if (detectors[i].source == sender.source)
            snprintf(name.text, sizeof(name.text), "%s:%u", detectors[i].name, sender.sub_id);
    return name;
}

static int64_t share_within_wrap(struct mep_deal deal, int64_t end)
{
    int64_t run = 1 << deal.events_log2, round = run * MAX(deal.shares, 1);
    return end / round * run + MIN(MAX(end % round - deal.share * run, 0), run);
}

static int64_t share_before(struct mep_deal deal, int64_t end)
{
    int64_t wraps = (end - (end & MEP_EVENT_MASK)) / (MEP_EVENT_MASK + 1);
    return wraps * share_within_wrap(deal, MEP_EVENT_MASK + 1) +
           share_within_wrap(deal, end & MEP_EVENT_MASK);
}

uint64_t mep_share_events(struct mep_deal deal, int64_t first, int64_t last)
{
    return MAX(share_before(deal, last + 1) - share_before(deal, first), 0);
}
