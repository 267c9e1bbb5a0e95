/* What the tests of the software levels share. */
#pragma once

#include "tests/support/support.h"

/* With their start and end of burst, about 300 events a burst. A file's name must follow. */
#define SIMULATE "warptrig sim boards --beam kaons --trigger-rate 1MHz --events 3000 -o "
#define LEVEL1 "--level l1 --backend cpu --json"

/* Judges offline, and gives the summary. */
#define judge(format, ...) parse_json(run_ok("warptrig trigger " LEVEL1 " " format, ##__VA_ARGS__).out)
#define inspect(path) parse_json(run_ok("warptrig inspect --json %s", path).out)

static inline struct process with_loss(struct process process)
{
    if (process.status != 3)
        fail_msg("exit status %d, not 3:\n%s", process.status, process.err);
    return process;
}

/* The same, where the command must say that something was lost. */
#define judge_lossy(format, ...) \
    parse_json(with_loss(run("warptrig trigger " LEVEL1 " " format, ##__VA_ARGS__)).out)
#define inspect_lossy(path) parse_json(with_loss(run("warptrig inspect --json %s", path)).out)

static inline int simulate_burst(void **state)
{
    run_ok(SIMULATE "burst.pcap && " SIMULATE "burst.mep");
    return 0;
}
