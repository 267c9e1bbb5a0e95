/* What can make a memory access slow: admin-guide/mm/. */
#include "rt-config/audit/check.h"

#include <stdlib.h>

enum { HUGE_PAGES_WANTED_MB = 256 };

/* The pool of the first planned core's NUMA node, or the only one. */
static struct path local_pool(const struct audit *audit)
{
    struct path pool = path_of("/sys/kernel/mm/hugepages");
    FOR_EACH_NAME (node, audit->root, "/sys/devices/system/node", "node[0-9]*") {
        cpu_set_t cores = sysroot_cores(audit->root, PATH("/sys/devices/system/node/%s/cpulist", node.text));
        if (CPU_ISSET(audit->report->plan.core[0], &cores))
            pool = path_of("/sys/devices/system/node/%s/hugepages", node.text);
    }
    return pool;
}

/* Counts huge pages of the default size, which is the one that a process gets. Pages that are promised to a
 * mapping but not yet touched still count as free, and no node says how many of them it will give. */
static void check_huge_pages(struct audit *audit)
{
    long long page_kb = strtoll(sysroot_field(audit->root, "/proc/meminfo", "Hugepagesize:").text, NULL, 10);
    long long promised =
        strtoll(sysroot_field(audit->root, "/proc/meminfo", "HugePages_Rsvd:").text, NULL, 10);
    struct path folder = path_of("%s/hugepages-%lldkB", local_pool(audit).text, page_kb);
    struct path size = path_of("%s/nr_hugepages", folder.text);
    long long total = sysroot_number(audit->root, size.text, -1);
    if (page_kb <= 0 || total < 0)
        return;
    long long wanted = howmany(HUGE_PAGES_WANTED_MB * 1024, page_kb);
    long long unused =
        MAX(0, sysroot_number(audit->root, PATH("%s/free_hugepages", folder.text), 0) - promised);
    struct path found = path_of("%lld of %lld pages of %lld kB are free", unused, total, page_kb);
    if (unused >= wanted)
        NOTE_PASS(audit, "%s", found.text);
    else if (total >= wanted)
        note(audit, RT_WARN, found.text,
             PATH("stop what holds them, or: echo %lld > %s", total + wanted - unused, size.text));
    want_value(audit, RT_WARN, size.text, PATH("%lld", MAX(total, wanted)));
}

static void check_transparent_huge_pages(struct audit *audit)
{
    const char *path = "/sys/kernel/mm/transparent_hugepage/enabled";
    bool never = has_word(sysroot_line(audit->root, path).text, "[never]");
    if (!want_value(audit, RT_WARN, path, never ? "never" : "madvise") &&
        sysroot_exists(audit->root, "/sys/kernel/mm"))
        NOTE_PASS(audit, "not in this kernel");
}

static void check_numa_balancing(struct audit *audit)
{
    if (!want_value(audit, RT_WARN, "/proc/sys/kernel/numa_balancing", "0") &&
        sysroot_exists(audit->root, "/proc/sys/kernel"))
        NOTE_PASS(audit, "not in this kernel");
}

static void check_swap(struct audit *audit)
{
    struct line total = sysroot_field(audit->root, "/proc/meminfo", "SwapTotal:");
    if (!total.found)
        note_unreadable(audit, "/proc/meminfo");
    else if (strtoll(total.text, NULL, 10))
        note(audit, RT_WARN, total.text, "swapoff -a, and take it out of /etc/fstab");
    else
        NOTE_PASS(audit, "none");
}

const struct check memory_checks[] = {
    {"huge_pages", check_huge_pages,
     "packet buffers in small pages miss the TLB, and a NIC's DMA needs fixed ones"},
    {"transparent_huge_pages", check_transparent_huge_pages,
     "merging pages in the background stalls the threads that use them"},
    {"numa_balancing", check_numa_balancing,
     "it unmaps pages to see who uses them, so the poll loops take page faults"},
    {"swap", check_swap, "a page that is not locked may have to come back from disk"},
    {0},
};
