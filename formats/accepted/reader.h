/* Reads MEPs that lie end to end in a file: as they were sent, or a file of accepted events. */
#pragma once

#include "formats/accepted/stored.h"
#include "formats/mep/event.h"

struct stored_text {
    char *text; /* NULL if there is none */
    size_t length;
};

struct mep_reader {
    FILE *file;
    const char *path;
    bool owns_file;
    struct burst_choice
        choice; /* set it before reading: all else of a file of accepted events is passed over */

    uint64_t packets, offset; /* `offset` is that of `packet` */
    size_t length;
    uint8_t packet[MEP_BYTES_MAX];
    struct mep mep;

    /* Of a file of accepted events. */
    struct stored_head head; /* version 0 for any other file; of files that were joined, the sum */
    struct stored_settings names;
    struct stored_text settings, geometry; /* that judged the events to come; older files lack the second */
    struct stored_text straw_map;          /* none for the built-in one */
    bool settings_are_whole;
    uint64_t events, whole_bytes; /* so far */
    bool is_cut;
    struct stored_burst burst; /* of the events to come; older files have only its number */
    bool is_in_burst, has_new_settings;
    uint32_t own_burst;      /* its number in the file */
    void *unnumbered;        /* a tree of run 0's bursts so far */
    uint32_t unnumbered_end; /* and one more than the highest */
    unsigned items_owed;     /* a bit for each enum mep_item */
    struct mep_event event;
    uint32_t last_event_burst;
    uint8_t *meps;
    size_t meps_room;
};

/* Reads `file`, which stays the caller's; or with NULL opens `path`. That must outlive the reader. */
int mep_reader_open(struct mep_reader **opened, const char *path, FILE *file);

/* Has a new reader number the bursts of run 0 as if its file were joined to that of `earlier`, which must
 * then be closed. */
void mep_reader_number_after(struct mep_reader *reader, struct mep_reader *earlier);

/* NULL is left alone. */
void mep_reader_close(struct mep_reader *reader);

enum mep_item {
    MEP_ITEM_END,
    MEP_ITEM_PACKET,    /* a MEP as it was sent, in `packet` and `mep` */
    MEP_ITEM_SETTINGS,  /* in `names`, `settings`, `geometry` and `straw_map` */
    MEP_ITEM_BURST,     /* in `burst`. Of run 0's that have one number, the later ones get new numbers */
    MEP_ITEM_EVENT,     /* in `event` */
    MEP_ITEM_BURST_END, /* in `burst` */
};

/* An enum mep_item; or -errno, with the file, the place and the cause. A file of accepted events that stops
 * short just ends: see mep_reader_shortfall(). */
int mep_reader_next(struct mep_reader *reader);

/* Puts the file and the packet's place before the message, and returns -EINVAL. */
int mep_reader_refuse(const struct mep_reader *reader);

/* After the end: what a file of accepted events lacks, in words; or empty. */
enum { MEP_SHORTFALL_BYTES = 512 };
void mep_reader_shortfall(const struct mep_reader *reader, char text[MEP_SHORTFALL_BYTES]);

/* After the end: the same in figures, as the head of a file made from this one must state them. Events that
 * were cut off count as absent, and an end that is missing as a cut burst. */
struct stored_losses mep_reader_losses(const struct mep_reader *reader);

/* Whether it is a regular file that begins as a file of accepted events. */
bool mep_is_accepted_file(const char *path);

/* Whether it is that, or its name ends in .mep. */
bool mep_is_file(const char *path);
