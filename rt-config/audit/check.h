/* What a check is made of. */
#pragma once

#include "rt-config/audit/audit.h"

#define FIX_NO_SPARE_CORE "first leave a core free: see spare_core"
#define IOMMU_ARGUMENTS "intel_iommu=on iommu=pt" /* AMD's is on by default */

/* What checks may consult, and the finding of the one at work. */
struct audit {
    const char *root;
    const struct host_settings *host;
    struct topology topology;
    struct rt_report *report;
    cpu_set_t polled;

    struct rt_finding finding;
    const char *address; /* of the device that a NIC's or a GPU's check is run for */
};

struct check {
    const char *name;
    void (*run)(struct audit *audit);
    const char *why;
};

/* Each ends with a row that has no name. */
extern const struct check kernel_checks[], core_checks[], noise_checks[], memory_checks[], limit_checks[],
    bus_checks[], nic_checks[], gpu_checks[];

/* A check may note several things. The worst is kept, and of equally bad ones the first. If it notes nothing,
 * its status is unknown. A pass drops the fix. */
void note(struct audit *audit, enum rt_status status, const char *found, const char *fix);
#define NOTE_PASS(audit, ...) note(audit, RT_PASS, PATH(__VA_ARGS__), "")
void note_unreadable(struct audit *audit, const char *path);

/* Notes `status` unless the file holds `value`, and has `rt apply` set it. False if it cannot be read. */
bool want_value(struct audit *audit, enum rt_status status, const char *path, const char *value);

/* Warns unless the file's mask or list leaves out the quiet cores, and has `rt apply` see to that. */
enum cores_format { AS_MASK, AS_LIST };
bool want_off_quiet_cores(struct audit *audit, const char *path, enum cores_format format);

/* The fix that is an argument on the kernel's command line. */
struct path boot_fix(const char *argument);

/* The value of the last `name=` on the kernel's command line. */
struct line boot_value(const struct audit *audit, const char *name);

bool is_real_time_kernel(const struct audit *audit);

/* /proc/PID of a process with that name, or an empty path. */
struct path find_process(const struct audit *audit, const char *name);
