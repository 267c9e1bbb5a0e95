/* The commands, a file each, and the help texts that several share. */
#pragma once

#include "cli/command.h"

#define PORT_HELP "memif:NAME, an interface, af_xdp:INTERFACE or a NIC's PCI address"
#define SPEED_HELP "below 1 stretches frames and deadlines together"
#define FILTER_HELP "only the packets that this tcpdump expression matches"
#define LEVEL_HELP "l0: board packets to primitives; l1: MEPs through L1 and L2 to a file"
#define TRACKS_HELP "l1: write every event's tracks, L2 quantities and fate"
#define PATH_HELP "who unpacks the packets: this host, or the card of 'sim nic'"
#define CYCLES_HELP "count the host's cycles an event, in polls that did work"
#define SPEED_MIN 1e-6

/* The settings that `run` and `demo` both offer as flags. */
#define TRIGGER_SETTING_FLAGS                                                                               \
    "input", "geometry", "finder", "backend", "mode", "gpus", "workers", "mtu", "cores", "priority", "eal", \
        "monitor", "monitor_ip", "monitor_port"

extern const struct command align_command, bench_command, calibrate_command, ctl_command, demo_command,
    efficiency_command, gen_command, hits_command, inspect_command, join_command, replay_command,
    rings_command, rt_apply_command, rt_check_command, rt_jitter_command, rt_restore_command, run_command,
    sim_boards_command, sim_l0tp_command, sim_nic_command, trigger_command;
