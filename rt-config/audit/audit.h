/* Judges whether a host is fit for the trigger. Only reads. */
#pragma once

#include "rt-config/knob.h"
#include "rt-config/topology.h"

/* From best to worst. */
enum rt_status { RT_PASS, RT_UNKNOWN, RT_WARN, RT_FAIL, RT_STATUSES };
extern const char *const rt_status_names[RT_STATUSES];

/* The host, and what the trigger will use of it. */
struct rt_target {
    const char *root; /* as in sysroot.h */
    const struct host_settings *host;
    unsigned tasks;                /* poll loops */
    const struct value_list *nics; /* PCI addresses or interface names; if none, those bound to vfio-pci */
    const char *gpu;               /* a PCI address; if empty, the first NVIDIA GPU */
    bool finds_on_cpu;             /* so that no GPU counts */
    unsigned cores;                /* to plan and judge, which may be more */
};

struct rt_devices {
    size_t nic_count, gpu_count;          /* a GPU at most */
    char address[VALUE_LIST_MAX + 1][16]; /* the NICs, then the GPU */
    const char *near[VALUE_LIST_MAX + 2]; /* the same, as rt_plan() takes them */
};

/* `near` points into `devices`, which therefore must not be copied. */
int rt_find_devices(struct rt_devices *devices, const struct rt_target *target);

/* What one check found. */
struct rt_finding {
    const char *name, *why;
    enum rt_status status;
    struct path found, fix; /* `fix` is empty on a pass */
};

struct rt_report {
    const char *root;
    struct rt_devices devices;
    struct rt_plan plan;
    unsigned tasks;
    cpu_set_t quiet;        /* the planned cores and their SMT siblings, where nothing else should run */
    cpu_set_t housekeeping; /* all others that are not isolated */
    char command_line[4 * sizeof(struct cores_text) + 256]; /* for the kernel; empty with no core to spare */
    struct rt_finding *findings;
    size_t finding_count;
    unsigned count[RT_STATUSES];
    struct knob_changes knobs;   /* every file that should hold a certain value, even if it does already */
    struct knob_changes changes; /* those of them that do not */
};

/* A report that was made must be freed. */
int rt_audit(struct rt_report *report, const struct rt_target *target);
void rt_report_free(struct rt_report *report);
