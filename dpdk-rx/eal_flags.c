#include "dpdk-rx/eal_flags.h"

#include "common/base/error.h"
#include "rt-config/sysroot.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SIZES "-m --socket-mem --numa-mem"
#define NEED_HUGE_FILES "--legacy-mem --huge-unlink --huge-dir"
#define NEED_HUGE_PAGES                                                                                     \
    NEED_HUGE_FILES " --in-memory --socket-mem --numa-mem --socket-limit --numa-limit --match-allocations " \
                    "--huge-worker-stack"

enum { FIRST_WITHOUT_SMALL_SINGLE_FILE = 2511 };

const char *eal_flags_find(const struct eal_flags *flags, const char *names)
{
    for (int i = 0; i < flags->count; i++) {
        const char *word = flags->word[i]; /* its value may follow at once: --lcores=2, -l2 */
        int length = word[0] == '-' && word[1] != '-' ? 2 : strcspn(word, "=");
        if (has_word(names, PATH("%.*s", length, word)))
            return word;
    }
    return NULL;
}

static int append(struct eal_flags *flags, const char *words)
{
    const char *last = flags->count ? flags->word[flags->count - 1] : NULL;
    size_t used = last ? last - flags->text + strlen(last) + 1 : 0;
    if (strlen(words) >= sizeof(flags->text) - used)
        return FAIL(E2BIG, "DPDK's flags are too long");
    char *rest = memcpy(flags->text + used, words, strlen(words) + 1);
    for (char *word; (word = strtok_r(rest, " \t", &rest)); flags->word[flags->count++] = word)
        if (flags->count == EAL_WORDS_MAX)
            return FAIL(E2BIG, "DPDK's flags have more than %d words", EAL_WORDS_MAX);
    return 0;
}

int eal_flags_make(struct eal_flags *flags, const struct eal_wishes *wishes)
{
    struct eal_flags users = {0};
    *flags = users;
    int status = append(&users, wishes->user_flags);
    if (status)
        return status;
    size_t megabytes = howmany(wishes->memory_bytes, 1 << 20);
    bool refuses_huge = eal_flags_find(&users, "--no-huge"), huge = wishes->has_huge_pages && !refuses_huge;
    const char *needy = eal_flags_find(&users, NEED_HUGE_PAGES);
    if (needy && !huge && !refuses_huge)
        return FAIL(ENOMEM,
                    "--eal %s needs huge pages, and %zu MB of them are not free: leave it out, or see "
                    "'warptrig rt check'",
                    needy, megabytes);

    const struct {
        bool is_wanted;
        const char *words, *unless;
    } defaults[] = {
        {true, "warptrig --log-level=error", ""}, /* of two levels the later counts */
        {true, "--no-telemetry", "--telemetry --no-telemetry"},
        {true, PATH("--file-prefix=warptrig%d", getpid()), "--file-prefix"},
        {true, PATH("--lcores=0@%u", wishes->core), "-l -c --lcores"},
        {huge, "--in-memory", "--in-memory " NEED_HUGE_FILES},
        {!huge, "--no-huge", "--no-huge"},
        {!huge || eal_flags_find(&users, NEED_HUGE_FILES), "--no-shconf", "--no-shconf"},
        {!huge, "--iova-mode=va", "--iova-mode"},
        {!huge, PATH("-m %zu", megabytes), SIZES},
        /* Such memory can be shared with a memif peer. */
        {huge || wishes->dpdk_version < FIRST_WITHOUT_SMALL_SINGLE_FILE, "--single-file-segments",
         "--single-file-segments --huge-unlink --legacy-mem"},
        {!*wishes->pci_ports, "--no-pci", "--no-pci -a --allow"},
    };
    for (size_t i = 0; i < COUNT_OF(defaults) && !status; i++)
        if (defaults[i].is_wanted && !eal_flags_find(&users, defaults[i].unless))
            status = append(flags, defaults[i].words);
    for (const char *const *port = wishes->pci_ports; *port && !status; port++)
        status = append(flags, PATH("-a %s", *port));
    return status ? status : append(flags, wishes->user_flags);
}
