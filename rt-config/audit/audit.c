#include "common/base/error.h"
#include "rt-config/audit/check.h"

#include <stdio.h>
#include <stdlib.h>

const char *const rt_status_names[RT_STATUSES] = {"pass", "unknown", "warn", "fail"};

static const struct check *const groups[] = {kernel_checks, core_checks, noise_checks, memory_checks,
                                             limit_checks,  bus_checks,  nic_checks,   gpu_checks};

static void run_for_devices(struct audit *audit, const struct check *check, bool for_gpu)
{
    const struct rt_devices *devices = &audit->report->devices;
    size_t first = for_gpu ? devices->nic_count : 0,
           count = for_gpu ? devices->gpu_count : devices->nic_count;
    if (!count && for_gpu)
        note(audit, RT_UNKNOWN, "no NVIDIA GPU is used", "install one, unless the CPU back end will do");
    else if (!count)
        note(audit, RT_UNKNOWN, "no NIC is named, or bound to vfio-pci", "name it with --nic");
    for (size_t i = first; i < first + count; i++) {
        audit->address = devices->address[i];
        check->run(audit);
    }
}

static void run_check(struct audit *audit, const struct check *group, const struct check *check)
{
    struct rt_report *report = audit->report;
    struct rt_finding *finding = &audit->finding;
    *finding = (struct rt_finding){.name = check->name, .why = check->why};
    size_t knobs_before = report->knobs.count, changes_before = report->changes.count;
    if (group == nic_checks || group == gpu_checks)
        run_for_devices(audit, check, group == gpu_checks);
    else
        check->run(audit);
    if (!finding->found.text[0])
        note_unreadable(audit, "the kernel's files for it");
    unsigned alike = finding->status == RT_PASS ? report->knobs.count - knobs_before
                                                : report->changes.count - changes_before;
    if (alike > 1)
        finding->found = path_of("%s (%u files %s)", finding->found.text, alike,
                                 finding->status == RT_PASS ? "are right" : "to change");
    report->count[finding->status]++;
    report->findings = reallocate(report->findings, report->finding_count + 1, sizeof(*finding));
    report->findings[report->finding_count++] = *finding;
}

/* Cores that are isolated already stay so. */
static void write_command_line(const struct audit *audit)
{
    struct rt_report *report = audit->report;
    struct cores_text list = cores_list(cores_without(audit->topology.online, report->housekeeping));
    if (cores_count(report->housekeeping))
        snprintf(report->command_line, sizeof(report->command_line),
                 "isolcpus=managed_irq,domain,%s nohz_full=%s rcu_nocbs=%s irqaffinity=%s%s", list.text,
                 list.text, list.text, cores_list(report->housekeeping).text,
                 report->devices.nic_count ? " " IOMMU_ARGUMENTS : "");
}

int rt_audit(struct rt_report *report, const struct rt_target *target)
{
    *report = (struct rt_report){.root = target->root, .tasks = target->tasks};
    struct audit audit = {.root = target->root, .host = target->host, .report = report};
    int status = rt_find_devices(&report->devices, target);
    if (!status)
        status = topology_load(&audit.topology, target->root, report->devices.near);
    if (!status)
        status = topology_plan(&audit.topology, &report->plan, target->host, target->cores, (cpu_set_t){0});
    if (status)
        return status;

    audit.polled = rt_plan_cores(&report->plan);
    report->quiet = topology_with_siblings(&audit.topology, audit.polled);
    report->housekeeping =
        cores_without(audit.topology.online, cores_or(report->quiet, audit.topology.isolated));
    write_command_line(&audit);
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const struct check *check = groups[i]; check->name; check++)
            run_check(&audit, groups[i], check);
    return 0;
}

void rt_report_free(struct rt_report *report)
{
    free(report->findings);
    free(report->knobs.item);
    free(report->changes.item);
}
