/* What the tests of the software levels share. */
#pragma once

#include "tests/support/support.h"

/* With their start and end of burst, about 300 events a burst. A file's name must follow. */
#define SIMULATE "warptrig sim boards --beam kaons --trigger-rate 1MHz --events 3000 -o "
#define LEVEL1 "--level l1 --backend cpu --json"

/* Judges offline, and gives the summary. */
#define judge(format, ...) parse_json(run_ok("warptrig trigger " LEVEL1 " " format, ##__VA_ARGS__).out)
#define inspect(path) parse_json(run_ok("warptrig inspect --json %s", path).out)

static inline int simulate_burst(void **state)
{
    run_ok(SIMULATE "burst.pcap && " SIMULATE "burst.mep");
    return 0;
}
