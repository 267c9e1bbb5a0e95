/* The flags that say which host the `rt` commands look at, and what the trigger will use there. */
#pragma once

#include "cli/command.h"
#include "rt-config/audit/audit.h"

/* The first member of each command's options. */
struct target_options {
    char sysroot[VALUE_TEXT_BYTES], gpu[VALUE_TEXT_BYTES];
    struct value_list nic;
    uint64_t tasks;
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
     "poll loops to plan for (default: 2, or all of --cores)", 1, RT_TASKS_MAX}
/* clang-format on */

extern const char *const target_setting_flags[];

/* Fails unless --sysroot, if given, is a folder. */
int target_from(struct rt_target *target, const struct invocation *invocation);

/* rt_audit() of that target. */
int target_audit(struct rt_report *report, const struct invocation *invocation);
