/* The commands, a file each, and the help texts that several share. */
#pragma once

#include "cli/command.h"

#define PORT_HELP "memif:NAME, an interface, af_xdp:INTERFACE or a NIC's PCI address"
#define SPEED_HELP "below 1 stretches frames and deadlines together"
#define FILTER_HELP "only the packets that this tcpdump expression matches"
#define FIX_CHECKSUMS_HELP "for a capture taken before the sender's NIC filled them in"
#define SPEED_MIN 1e-6

extern const struct command align_command, bench_command, calibrate_command, demo_command, efficiency_command,
    gen_command, inspect_command, replay_command, rings_command, rt_apply_command, rt_check_command,
    rt_jitter_command, rt_restore_command, run_command, sim_boards_command, sim_l0tp_command, sim_nic_command,
    trigger_command;
