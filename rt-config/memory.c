/* Keeps page faults out of the poll loops, and tells where their memory lies. */
#include "rt-config/thread.h"

#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Every writable mapping but those of devices, whose drivers know best. */
static void fault_in(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, maps) > 0;) {
        void *start, *end;
        char access[5];
        if (sscanf(line, "%p-%p %4s", &start, &end, access) == 3 && access[1] == 'w' &&
            !strstr(line, " /dev/"))
            madvise(start, (char *)end - (char *)start, MADV_POPULATE_WRITE);
    }
    free(line);
    fclose(maps);
}

/* Tries to lock a reservation that is over the limit, which takes no memory. */
static bool may_lock_any_amount(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        return true;
    size_t bytes = limit.rlim_cur + 1;
    void *reservation = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    return reservation != MAP_FAILED && !munmap(reservation, bytes);
}

/* MCL_FUTURE covers the buffers that a memif peer brings later, but under a limit it would make allocations
 * fail. Address reservations such as CUDA's allow no access, so they take no memory; the sanitizers turn the
 * call into nothing. */
bool memory_make_resident(void)
{
    if (!mlockall(MCL_CURRENT | (may_lock_any_amount() ? MCL_FUTURE : 0)))
        return true;
    fault_in();
    return false;
}

struct memory_place memory_place_of(const void *address)
{
    struct memory_place place = {getpagesize(), 0};
    syscall(SYS_get_mempolicy, &place.node, NULL, 0, address, MPOL_F_NODE | MPOL_F_ADDR);
    FILE *maps = fopen("/proc/self/smaps", "re");
    if (!maps)
        return place;
    const char key[] = "KernelPageSize:";
    char *line = NULL;
    bool is_inside = false;
    for (size_t room = 0; getline(&line, &room, maps) > 0;) {
        void *start, *end;
        if (sscanf(line, "%p-%p ", &start, &end) == 2)
            is_inside = address >= start && address < end;
        else if (is_inside && !strncmp(line, key, strlen(key)))
            place.page_bytes = strtoull(line + strlen(key), NULL, 10) << 10;
    }
    free(line);
    fclose(maps);
    return place;
}
