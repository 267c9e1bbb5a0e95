/* What a shift crew must know of now, in words. docs/monitor.md lists the alarms. */
#pragma once

#include "trigger/monitor/trend.h"

/* Good only while events are being judged and no alarm stands. */
#define TONE_NAMES "good|calm|warn|bad"
enum tone { TONE_GOOD, TONE_CALM, TONE_WARN, TONE_BAD };

/* What happened within this time is going on. */
enum { ALARM_NOW_S = 3 };

struct alarms {
    enum tone tone; /* of the first, if there is one */
    unsigned count;
    struct alarm {
        enum tone tone;
        char title[64], note[512];
    } alarm[13]; /* the worst first, and a cause before its effects */
};

/* `budget_ns` is for the trigger's own latency. The trend must have a reading. */
void alarms_find(struct alarms *alarms, const struct trend *trend, int64_t budget_ns);
