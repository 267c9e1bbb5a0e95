/* What can make a memory access slow: admin-guide/mm/. */
#include "common/base/shared_memory.h"
#include "rt-config/audit/check.h"

#include <stdlib.h>
#include <string.h>

enum { HUGE_PAGES_WANTED_MB = 256, PAGE_KB = HUGE_PAGE_BYTES >> 10 };

/* The pool of the plan's NUMA node, or the only one. */
static struct path local_pool(const struct audit *audit)
{
    struct path node = path_of("/sys/devices/system/node/node%d", audit->report->plan.node);
    return path_of("%s/hugepages/hugepages-%dkB",
                   sysroot_exists(audit->root, node.text) ? node.text : "/sys/kernel/mm", PAGE_KB);
}

static long long pages_of_running_triggers(const struct audit *audit)
{
    long long held_kb = 0;
    FOR_EACH_NAME (process, audit->root, "/proc", "[0-9]*") {
        struct path status = path_of("/proc/%s/status", process.text);
        if (!strcmp(sysroot_field(audit->root, status.text, "Name:").text, "warptrig"))
            held_kb += strtoll(sysroot_field(audit->root, status.text, "HugetlbPages:").text, NULL, 10);
    }
    return held_kb / PAGE_KB;
}

/* Counts pages of 2 MB whatever the default size, as the frame rings take no others. Pages that are promised
 * to a mapping but not yet touched still count as free, and no node says how many of them it will give. */
static void check_huge_pages(struct audit *audit)
{
    long long promised = sysroot_number(
        audit->root, PATH("/sys/kernel/mm/hugepages/hugepages-%dkB/resv_hugepages", PAGE_KB), 0);
    struct path folder = local_pool(audit), size = path_of("%s/nr_hugepages", folder.text);
    long long total = sysroot_number(audit->root, size.text, -1);
    if (total < 0)
        return;
    long long wanted = HUGE_PAGES_WANTED_MB * 1024 / PAGE_KB;
    long long free_pages = sysroot_number(audit->root, PATH("%s/free_hugepages", folder.text), 0);
    long long unused = MIN(total, MAX(0, free_pages - promised) + pages_of_running_triggers(audit));
    struct path found =
        path_of("%lld of %lld pages of %d kB are free, or warptrig's", unused, total, PAGE_KB);
    if (unused >= wanted)
        NOTE_PASS(audit, "%s", found.text);
    else if (total >= wanted)
        note(audit, RT_WARN, found.text,
             PATH("stop what holds them, or: echo %lld > %s", total + wanted - unused, size.text));
    want_value(audit, RT_WARN, size.text, PATH("%lld", MAX(total, wanted)));
}

static void check_compaction(struct audit *audit)
{
    if (!want_value(audit, RT_WARN, "/proc/sys/vm/compact_unevictable_allowed", "0") &&
        sysroot_exists(audit->root, "/proc/sys/vm"))
        NOTE_PASS(audit, "not in this kernel");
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
    {"compaction", check_compaction, "it moves even locked pages, so the poll loops take page faults"},
    {"numa_balancing", check_numa_balancing,
     "it unmaps pages to see who uses them, so the poll loops take page faults"},
    {"swap", check_swap, "a page that is not locked may have to come back from disk"},
    {0},
};
