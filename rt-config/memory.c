/* Keeps page faults out of the poll loops. */
#include "rt-config/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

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
