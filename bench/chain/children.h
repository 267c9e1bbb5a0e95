/* The sender and the card's model as child processes, one of each at a time, which end with their parent at
 * the latest. Fork them before DPDK starts. Each then waits, so that the parent may plan its cores first.
 * `cores` may be "" to plan them. */
#pragma once

#include "fpga-sim/card/report.h"
#include "pcap-replay/replay.h"
#include "trigger/trigger.h"

/* From now on Ctrl-C only stops the sending. sender_end() must follow if this returns 0. */
int sender_fork(const struct settings *settings, const char *port, const char *cores,
                struct replay_config config);

/* Lets it start, and supervises the trigger, which may be NULL, until it has ended. */
int sender_await(struct trigger *trigger);

/* Kills it if it was not awaited. The result is what it measured, even if it failed. */
void sender_end(struct replay_result *result);

int card_child_fork(const struct settings *settings, const char *port, const char *cores, double speed);

/* Lets it start, and waits until it is ready for a host. */
int card_child_release(void);

/* Ends it and takes its report, if it runs. `status` is returned unless it is 0 and the card failed. */
int card_child_end(int status, struct nic_report *report);
