/* The flags that say which host the `rt` commands look at, and what the trigger will use there. */
#pragma once

#include "cli/commands.h"
#include "rt-config/audit/audit.h"
#include "trigger/summary.h"

/* The first member of each command's options. */
struct target_options {
    char sysroot[VALUE_TEXT_BYTES], gpu[VALUE_TEXT_BYTES];
    struct value_list nic;
    uint64_t tasks;
    enum level level;
    enum packet_path path;
    bool json;
};

/* clang-format off */
#define SYSROOT_OPTIONS \
    {"sysroot", VALUE_PATH, offsetof(struct target_options, sysroot), "DIR", NULL, \
     "use the proc/, sys/ and run/ in this folder", 0, 0}, \
    {"json", VALUE_SWITCH, offsetof(struct target_options, json), NULL, NULL, "print one JSON object", 0, 0}
#define TARGET_OPTIONS \
    SYSROOT_OPTIONS, \
    {"nic", VALUE_LIST, offsetof(struct target_options, nic), "PCI|NAME", NULL, \
     "the trigger's NIC; repeats (default: those bound to vfio-pci)", 0, 0}, \
    {"gpu", VALUE_TEXT, offsetof(struct target_options, gpu), "PCI", NULL, "its GPU (default: the first)", 0, 0}, \
    {"tasks", VALUE_COUNT, offsetof(struct target_options, tasks), "N", NULL, \
     "poll loops to plan for (default: those of 'run')", 1, RT_TASKS_MAX}, \
    {"level", VALUE_CHOICE, offsetof(struct target_options, level), LEVEL_NAMES, "l0", "as given to 'run'", 0, 0}, \
    {"path", VALUE_CHOICE, offsetof(struct target_options, path), PATH_NAMES, "dpdk", "as given to 'run'", 0, 0}
/* clang-format on */

extern const char *const target_setting_flags[];

/* Leaves `tasks` as the flag has it. Fails unless --sysroot, if given, is a folder. */
int target_from(struct rt_target *target, const struct invocation *invocation);

/* Finds its devices and, without --tasks, counts the poll loops that `run` would start on the cores of
 * `cores_root`. */
int target_settle(struct rt_target *target, struct rt_devices *devices, const char *cores_root,
                  const struct invocation *invocation);

/* rt_audit() of that target. */
int target_audit(struct rt_report *report, const struct invocation *invocation);
