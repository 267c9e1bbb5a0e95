/* DPDK's command line: our defaults, less those that the user's flags replace or contradict. */
#pragma once

#include "common/base/base.h"

enum { EAL_WORDS_MAX = 128 };

struct eal_wishes {
    const char *const *pci_ports; /* the only devices that it may claim; the list ends with NULL */
    size_t memory_bytes;
    bool has_huge_pages; /* so many bytes of them */
    unsigned core;
    unsigned dpdk_version; /* 2211 for 22.11 */
    const char *user_flags;
};

struct eal_flags {
    int count;
    char *word[EAL_WORDS_MAX + 1];
    char text[2 * PATH_MAX];
};

int eal_flags_make(struct eal_flags *flags, const struct eal_wishes *wishes);

/* The first word that is one of these flags, which stand between spaces; NULL if there is none. */
const char *eal_flags_find(const struct eal_flags *flags, const char *names);
