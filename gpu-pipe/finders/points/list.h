/* The one table of finders. It drives selection, both back ends, the tests and the benchmarks. */
#pragma once

/* Without a kernel that is built in, this row is the CPU's alone, and follows the table. */
#define CUSTOM_ROW(ROW) ROW(FINDER_CUSTOM, FINDER_CUSTOM_NAME, custom_find, struct custom_scratch, char)
#ifdef CUSTOM_KERNEL
#define BUILT_IN_ROW CUSTOM_ROW
#else
#define BUILT_IN_ROW(ROW)
#define FINDER_CUSTOM FINDER_COUNT
#endif

/* ROW(identifier, name, function, the team's scratch memory, each warp's own). find.h includes each row's
 * header and says what the function must do. */
#define FINDERS(ROW)                                                                \
    ROW(FINDER_MULTI, "multi", multi_find, struct multi_scratch, struct guess_desk) \
    ROW(FINDER_FIT, "fit", fit_find, struct fit_scratch, char)                      \
    ROW(FINDER_HOUGH, "hough", hough_find, struct hough_scratch, char)              \
    ROW(FINDER_POMH, "pomh", pomh_find, struct peel_scratch, char)                  \
    ROW(FINDER_DOMH, "domh", domh_find, struct peel_scratch, char)                  \
    BUILT_IN_ROW(ROW)

#define FINDER_IDENTIFIER(id, ...) id,
enum { FINDERS(FINDER_IDENTIFIER) FINDER_COUNT };
