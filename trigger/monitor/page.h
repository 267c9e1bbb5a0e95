/* The files of page/, built into the binary. */
#pragma once

struct page_file {
    const char *path, *type;
    const unsigned char *text;
};

/* Ends with one that has no path. */
extern const struct page_file page_files[];
