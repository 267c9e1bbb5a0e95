#include "tests/rt-config/hosts.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
    const char *path, *line;
};

static char *make_way(const char *path)
{
    char *full = text(HOST "%s", path);
    for (char *slash = full; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(full, 0755);
    }
    unlink(full);
    return full;
}

void put(const char *path, const char *line)
{
    write_text(make_way(path), text("%s\n", line));
}

void put_link(const char *path, const char *target)
{
    assert_int_equal(symlink(target, make_way(path)), 0);
}

static void put_all(const struct file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(files[i].path, files[i].line);
}

void make_bare_host(int sockets, int cores_each, int threads)
{
    run_ok("rm -rf " HOST " && mkdir -p " HOST "/run " HOST "/proc");
    int physical = sockets * cores_each, count = physical * threads;
    put(CPU_FOLDER "/online", text("0-%d", count - 1));
    for (int core = 0; core < count; core++) {
        int socket = core % physical / cores_each;
        cpu_set_t siblings = {0}, package = {0};
        for (int other = 0; other < count; other++) {
            if (other % physical == core % physical)
                CPU_SET(other, &siblings);
            if (other % physical / cores_each == socket)
                CPU_SET(other, &package);
        }
        put(text(CPU_FOLDER "/cpu%d/topology/core_cpus", core), cores_mask(siblings).text);
        put(text(CPU_FOLDER "/cpu%d/topology/core_id", core), text("%d", core % cores_each));
        put(text(CPU_FOLDER "/cpu%d/topology/package_cpus", core), cores_mask(package).text);
        put(text(CPU_FOLDER "/cpu%d/topology/physical_package_id", core), text("%d", socket));
        put(text("/sys/devices/system/node/node%d/cpumap", socket), cores_mask(package).text);
        put(text("/sys/devices/system/node/node%d/cpulist", socket), cores_list(package).text);
    }
}

static void put_power_settings(int cores, const char *governor, const char *deep_sleep_disabled)
{
    put(CPU_FOLDER "/cpuidle/current_driver", "intel_idle");
    for (int core = 0; core < cores; core++) {
        put(text(CPU_FOLDER "/cpu%d/cpufreq/scaling_governor", core), governor);
        put(text(CPU_FOLDER "/cpu%d/cpuidle/state1/latency", core), "2");
        put(text(CPU_FOLDER "/cpu%d/cpuidle/state1/disable", core), "0");
        put(text(CPU_FOLDER "/cpu%d/cpuidle/state2/latency", core), "170");
        put(text(CPU_FOLDER "/cpu%d/cpuidle/state2/disable", core), deep_sleep_disabled);
    }
}

static void put_process(int pid, const char *name, const char *cores)
{
    put(text("/proc/%d/status", pid), text("Name:\t%s\nVmSize:\t  1000 kB", name));
    put(text("/proc/%d/task/%d/status", pid, pid), text("Cpus_allowed_list:\t%s", cores));
}

static void put_card(const char *folder, const char *class, const char *vendor, const char *driver)
{
    const struct file files[] = {
        {"class", class},
        {"vendor", vendor},
        {"numa_node", "1"},
        {"local_cpulist", "4-7,12-15"},
        {"current_link_width", "16"},
        {"max_link_width", "16"},
        {"current_link_speed", "16.0 GT/s PCIe"},
        {"max_link_speed", "16.0 GT/s PCIe"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        put(text("%s/%s", folder, files[i].path), files[i].line);
    put_link(text("%s/driver", folder), text("../../drivers/%s", driver));
}

static const struct file everywhere[] = {
    {"/proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu tsc constant_tsc nonstop_tsc avx2"},
    {"/proc/self/cgroup", "0::/system.slice/warptrig.service"},
    {"/proc/self/status", "CapEff:\t0000000000000000"},
    {"/proc/stat",
     "cpu  9 0 9 9 0 0 0 0 0 0\ncpu2 500 0 100 9000 0 0 0 0 0 0\ncpu6 500 0 100 9000 0 0 0 0 0 0"},
    {"/proc/sys/kernel/sched_rt_period_us", "1000000"},
    {"/proc/sys/kernel/watchdog", "1"},
    {"/sys/devices/system/clocksource/clocksource0/current_clocksource", "tsc"},
    {"/sys/fs/cgroup/system.slice/cpu.max", "max 100000"},
};

static const struct file server[] = {
    {"/proc/cmdline", "ro isolcpus=managed_irq,domain,6-7,14-15 nohz_full=6-7,14-15 iommu=pt"},
    {"/proc/driver/nvidia/gpus/0000:ca:00.0/information", "Model: \t\t NVIDIA H100\nDevice Minor: \t 2"},
    {"/proc/irq/default_smp_affinity", "3f3f"},
    {"/proc/irq/30/smp_affinity", "0001"},
    {"/proc/irq/31/effective_affinity_list", "7"},
    {"/proc/meminfo", "SwapTotal:    0 kB\nHugepagesize:    1048576 kB"},
    {"/proc/self/limits", "Max locked memory  unlimited  unlimited  bytes\nMax realtime priority  49  49"},
    {"/proc/sys/kernel/numa_balancing", "0"},
    {"/proc/sys/kernel/osrelease", "6.12.9-rt-amd64"},
    {"/proc/sys/kernel/sched_rt_runtime_us", "-1"},
    {"/proc/sys/kernel/watchdog_cpumask", "0-5,8-13"},
    {"/proc/sys/vm/compact_unevictable_allowed", "0"},
    {"/proc/version", "Linux version 6.12.9-rt-amd64 #1 SMP PREEMPT_RT Debian"},
    {"/proc/2/status", "Name:\tkthreadd"},
    {"/proc/2/task/2/status", "Cpus_allowed_list:\t0-15"},
    {"/sys/class/iommu/dmar0/uevent", ""},
    {CPU_FOLDER "/isolated", "6-7,14-15"},
    {CPU_FOLDER "/nohz_full", "6-7,14-15"},
    {"/sys/devices/system/node/node1/hugepages/hugepages-2048kB/free_hugepages", "512"},
    {"/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages", "512"},
    {"/sys/devices/virtual/workqueue/cpumask", "3f3f"},
    {"/sys/kernel/debug/sched/fair_server/cpu6/runtime", "0"},
    {"/sys/kernel/debug/sched/fair_server/cpu7/runtime", "0"},
    {"/sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]"},
};

void make_tuned_server(void)
{
    make_bare_host(2, 4, 2);
    put_all(everywhere, COUNT_OF(everywhere));
    put_all(server, COUNT_OF(server));
    put_power_settings(16, "performance", "1");
    put_process(1, "systemd", "0-5,8-13");
    put_process(700, "irqbalance", "0-5,8-13");
    put_process(800, "nvidia-persiste", "0-5,8-13");
    put_process(900, "warptrig", "7");
    put_link("/proc/850/fd/5", "../../../dev/nvidia2");
    put_link("/proc/800/fd/5", "../../../dev/nvidia2");
    put_card(NIC, "0x020000", "0x8086", "vfio-pci");
    put_card(GPU, "0x030200", "0x10de", "nvidia");
}

static const struct file laptop[] = {
    {"/proc/cmdline", "ro quiet splash"},
    {"/proc/irq/default_smp_affinity", "ff"},
    {"/proc/irq/9/smp_affinity", "ff"},
    {"/proc/irq/120/smp_affinity", "08"},
    {"/proc/irq/121/smp_affinity", "01"},
    {"/proc/meminfo", "SwapTotal:    2097148 kB\nHugePages_Rsvd:    0\nHugepagesize:    2048 kB"},
    {"/proc/self/limits", "Max locked memory  8388608  8388608  bytes\nMax realtime priority  0  0"},
    {"/proc/sys/kernel/numa_balancing", "1"},
    {"/proc/sys/kernel/osrelease", "6.8.0-45-generic"},
    {"/proc/sys/kernel/sched_rt_runtime_us", "950000"},
    {"/proc/sys/kernel/watchdog_cpumask", "0-7"},
    {"/proc/sys/vm/compact_unevictable_allowed", "1"},
    {"/proc/version", "Linux version 6.8.0-45-generic #45-Ubuntu SMP PREEMPT_DYNAMIC"},
    {CPU_FOLDER "/isolated", ""},
    {CPU_FOLDER "/nohz_full", "(null)"},
    {"/sys/devices/system/node/node0/hugepages/hugepages-2048kB/free_hugepages", "0"},
    {"/sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages", "0"},
    {"/sys/devices/virtual/workqueue/cpumask", "ff"},
    {"/sys/kernel/mm/transparent_hugepage/enabled", "[always] madvise never"},
};

void make_laptop(void)
{
    make_bare_host(1, 4, 2);
    put_all(everywhere, COUNT_OF(everywhere));
    put_all(laptop, COUNT_OF(laptop));
    put_power_settings(8, "powersave", "0");
    put_process(1, "systemd", "0-7");
    put_process(700, "irqbalance", "0-7");
}

void make_container(void)
{
    make_laptop();
    put("/proc/self/cgroup", "4:cpu,cpuacct:/docker/1f2e\n0::/");
    put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000");
    put("/sys/fs/cgroup/cpu/cpu.rt_runtime_us", "0");
    run_ok("cd " HOST " && rm -r proc/irq proc/700 && find proc sys -type f -exec chmod a-w {} +");
}
