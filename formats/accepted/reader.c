#include "formats/accepted/reader.h"

#include "common/base/error.h"
#include "common/input/input.h"
#include "common/input/paths.h"
#include "formats/mep/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

int mep_reader_open(struct mep_reader **opened, const char *path, FILE *file)
{
    bool owns_file = !file;
    int status = owns_file ? input_open(&file, path) : 0;
    if (status)
        return status;
    struct mep_reader *reader = *opened = allocate(1, sizeof(*reader));
    reader->file = file;
    reader->path = input_name(path);
    reader->owns_file = owns_file;
    return 0;
}

void mep_reader_number_after(struct mep_reader *reader, struct mep_reader *earlier)
{
    reader->unnumbered = earlier->unnumbered;
    reader->unnumbered_end = earlier->unnumbered_end;
    earlier->unnumbered = NULL;
}

void mep_reader_close(struct mep_reader *reader)
{
    if (!reader)
        return;
    if (reader->owns_file)
        fclose(reader->file);
    free(reader->meps);
    tdestroy(reader->unnumbered, free);
    free(reader->settings.text);
    free(reader->geometry.text);
    free(reader->straw_map.text);
    free(reader);
}

int mep_reader_refuse(const struct mep_reader *reader)
{
    return FAIL(EINVAL, "%s: packet %" PRIu64 " at byte %" PRIu64 ": %s", reader->path, reader->packets,
                reader->offset, error_message());
}

/* 1: got one. 0: the file has ended. */
static int read_packet(struct mep_reader *reader)
{
    reader->offset += reader->length;
    reader->length = fread(reader->packet, 1, MEP_HEADER_BYTES, reader->file);
    size_t length = MAX(mep_length(reader->packet), MEP_HEADER_BYTES);
    reader->length += fread(reader->packet + reader->length, 1, length - reader->length, reader->file);
    if (!reader->length)
        return 0;
    reader->packets++;
    if (reader->length < length)
        return FAIL(EINVAL, "the file ends inside it");
    return mep_decode(reader->packet, length, &reader->mep) ? -EINVAL : 1;
}

static bool is_record(const struct mep *mep)
{
    return mep->source == STORED_SOURCE && mep->sub_id >= STORED_HEAD;
}

/* Takes the checksum off the record's end. */
static int check_record(struct mep_reader *reader)
{
    struct mep *mep = &reader->mep;
    size_t checked = reader->length - STORED_CHECKSUM_BYTES;
    if (mep->fragment_count != 1 || mep->fragment->length < STORED_CHECKSUM_BYTES ||
        word_at(reader->packet + checked) != stored_checksum(reader->packet, checked))
        return FAIL(EINVAL, "it is damaged: its checksum is wrong");
    mep->fragment->length -= STORED_CHECKSUM_BYTES;
    return 0;
}

/* Copies the record if it is of that kind. Later versions may have made it longer. */
static bool take_record(const struct mep_reader *reader, enum stored_kind kind, void *record, size_t bytes)
{
    const struct mep *mep = &reader->mep;
    if (mep->sub_id != kind || mep->fragment->length < bytes)
        return false;
    memcpy(record, mep->fragment->payload, bytes);
    return true;
}

static void text_clear(struct stored_text *text)
{
    free(text->text);
    *text = (struct stored_text){0};
}

/* Adds the record's payload from byte `first` on. */
static void text_extend(struct stored_text *text, const struct mep_fragment *record, size_t first)
{
    size_t more = record->length - first;
    text->text = reallocate(text->text, text->length + more + 1, 1);
    memcpy(text->text + text->length, record->payload + first, more);
    text->text[text->length += more] = '\0';
}

static void extend_settings(struct mep_reader *reader, size_t first)
{
    if (reader->settings_are_whole)
        text_clear(&reader->settings);
    text_extend(&reader->settings, reader->mep.fragment, first);
    reader->settings_are_whole = reader->mep.sub_id == STORED_SETTINGS;
}

static bool is_head(const struct mep *mep)
{
    return mep->sub_id == STORED_HEAD && mep->fragment->length >= STORED_HEAD_BYTES_LEAST &&
           !memcmp(mep->fragment->payload, STORED_MAGIC, strlen(STORED_MAGIC));
}

static int add_head(struct mep_reader *reader)
{
    struct stored_head head = {0}, *sum = &reader->head;
    memcpy(&head, reader->mep.fragment->payload, MIN(reader->mep.fragment->length, sizeof(head)));
    if (head.version != STORED_VERSION)
        return FAIL(ENOTSUP, "its events are stored in format %u, which takes a later warptrig",
                    head.version);
    sum->closed = head.closed && (sum->closed || !sum->version);
    sum->version = head.version;
    sum->bytes = reader->offset + head.bytes;
    sum->events += head.events;
    for (int loss = 0; loss < STORED_LOSS_COUNT; loss++)
        sum->lost.count[loss] += head.lost.count[loss];
    reader->is_in_burst = false;
    text_clear(&reader->settings);
    text_clear(&reader->geometry);
    text_clear(&reader->straw_map);
    return 0;
}

static int by_number(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t));
}

/* Files that were joined may each count their bursts from 0. */
static uint32_t number_apart(struct mep_reader *reader, uint32_t burst)
{
    uint32_t *number = allocate(1, sizeof(*number));
    *number = tfind(&burst, &reader->unnumbered, by_number) ? reader->unnumbered_end : burst;
    burst = *number;
    reader->unnumbered_end = MAX(reader->unnumbered_end, burst + 1);
    uint32_t **kept = tsearch(number, &reader->unnumbered, by_number);
    if (!kept || *kept != number)
        free(number);
    return burst;
}

static void begin_burst(struct mep_reader *reader, struct stored_burst burst)
{
    reader->own_burst = burst.id.burst;
    burst.id.burst = burst.id.run ? burst.id.burst : number_apart(reader, burst.id.burst);
    reader->burst = burst;
    reader->is_in_burst = true;
    reader->items_owed |= 1 << MEP_ITEM_BURST;
}

static int read_event(struct mep_reader *reader, const struct stored_decision *decision)
{
    struct mep_event event = {
        .number = reader->mep.fragment->event,
        .timestamp = reader->mep.fragment->timestamp,
        .fate = decision->fate,
        .lines = decision->lines,
        .fragment_count = decision->fragment_count,
    };
    if (!event.fragment_count || event.fragment_count > MEP_FRAGMENTS_MAX || event.fate >= MEP_FATE_COUNT)
        return FAIL(EINVAL, "the decision on event %u is damaged", event.number);
    for (unsigned i = 0; i < event.fragment_count; i++) {
        int status = read_packet(reader);
        if (status <= 0)
            return status ? status : FAIL(EINVAL, "the file ends inside its event");
        if (reader->mep.fragment_count != 1 || reader->mep.fragment->event != event.number)
            return FAIL(EINVAL, "it is no fragment of event %u", event.number);
        if (event.bytes + reader->length > reader->meps_room)
            reader->meps =
                reallocate(reader->meps, reader->meps_room = 2 * (event.bytes + reader->length), 1);
        memcpy(reader->meps + event.bytes, reader->packet, reader->length);
        event.bytes += reader->length;
    }
    if (event.bytes != decision->bytes)
        return FAIL(EINVAL, "event %u is not as long as its decision says", event.number);
    if (stored_checksum(reader->meps, event.bytes) != decision->checksum)
        return FAIL(EINVAL, "event %u, which ends there, is damaged: its checksum is wrong", event.number);
    event.meps = reader->meps;
    reader->event = event;
    reader->events++;
    if (!reader->is_in_burst || decision->burst != reader->own_burst)
        begin_burst(reader, (struct stored_burst){.id.burst = decision->burst, .shares = 1});
    reader->last_event_burst = reader->burst.id.burst;
    return MEP_ITEM_EVENT;
}

/* Cuts a menu line's name at its first blank or unprintable byte, as it comes from the file and is
 * printed. */
static void tame(char name[MENU_NAME_BYTES])
{
    size_t length = 0;
    while (length < MENU_NAME_BYTES - 1 && isgraph((unsigned char)name[length]))
        length++;
    name[length] = '\0';
}

static int read_item(struct mep_reader *reader)
{
    for (;;) {
        struct stored_decision decision;
        struct stored_burst burst;
        reader->whole_bytes = reader->offset + reader->length;
        int status = read_packet(reader);
        if (status <= 0)
            return status;
        if (!is_record(&reader->mep))
            return reader->head.version && (!reader->head.closed || reader->offset < reader->head.bytes)
                       ? FAIL(EINVAL, "it belongs to no stored event")
                       : MEP_ITEM_PACKET;
        if ((status = check_record(reader)))
            return status;
        if (is_head(&reader->mep)) {
            if ((status = add_head(reader)))
                return status;
        } else if (!reader->head.version) {
            return FAIL(EINVAL, "it is of a file of accepted events whose head is damaged or missing");
        } else if (take_record(reader, STORED_DECISION, &decision, sizeof(decision))) {
            return read_event(reader, &decision);
        } else if (take_record(reader, STORED_BURST, &burst, sizeof(burst))) {
            begin_burst(reader, burst);
            return MEP_ITEM_BURST;
        } else if (reader->is_in_burst && take_record(reader, STORED_BURST_END, &burst, sizeof(burst))) {
            burst.id = reader->burst.id;
            reader->burst = burst;
            return MEP_ITEM_BURST_END;
        } else if (take_record(reader, STORED_SETTINGS, &reader->names, sizeof(reader->names))) {
            for (int line = 0; line < MENU_LINES; line++)
                tame(reader->names.line_name[line]);
            extend_settings(reader, sizeof(reader->names));
            return MEP_ITEM_SETTINGS;
        } else if (reader->mep.sub_id == STORED_SETTINGS_PIECE) {
            extend_settings(reader, 0);
        } else if (reader->mep.sub_id == STORED_GEOMETRY) {
            text_extend(&reader->geometry, reader->mep.fragment, 0);
        } else if (reader->mep.sub_id == STORED_STRAW_MAP) {
            text_extend(&reader->straw_map, reader->mep.fragment, 0);
        }
    }
}

/* The item has been read, and perhaps a burst has begun with it. */
static void owe_if_chosen(struct mep_reader *reader, enum mep_item item)
{
    bool takes_all = !reader->choice.has_run && !reader->choice.has_burst;
    reader->has_new_settings |= item == MEP_ITEM_SETTINGS;
    if (takes_all || (item > MEP_ITEM_SETTINGS && burst_is_chosen(reader->choice, reader->burst.id))) {
        reader->items_owed |= 1 << item | reader->has_new_settings << MEP_ITEM_SETTINGS;
        reader->has_new_settings = false;
    } else {
        reader->items_owed = 0;
    }
}

static int next_chosen(struct mep_reader *reader)
{
    while (!reader->items_owed) {
        int item = read_item(reader);
        if (item <= 0)
            return item;
        owe_if_chosen(reader, item);
    }
    int item = __builtin_ctz(reader->items_owed);
    reader->items_owed &= reader->items_owed - 1;
    return item;
}

int mep_reader_next(struct mep_reader *reader)
{
    const struct stored_head *head = &reader->head;
    int status = reader->is_cut ? MEP_ITEM_END : next_chosen(reader);
    if (ferror(reader->file))
        return input_error(reader->path);
    if (status >= 0)
        return status;
    /* A bad packet means that the file was cut short, not damaged, if the file ends before head->bytes; or if
     * it was never closed and all of head->bytes has been read, as a power cut can leave anything there. */
    reader->is_cut = head->version && status == -EINVAL &&
                     ((feof(reader->file) && reader->offset + reader->length < head->bytes) ||
                      (!head->closed && reader->whole_bytes >= head->bytes));
    return reader->is_cut ? MEP_ITEM_END : mep_reader_refuse(reader);
}

static uint64_t events_cut_off(const struct mep_reader *reader)
{
    return reader->head.events - MIN(reader->events, reader->head.events);
}

struct stored_losses mep_reader_losses(const struct mep_reader *reader)
{
    struct stored_losses losses = reader->head.lost;
    losses.count[LOSS_ABSENT] += events_cut_off(reader);
    losses.count[LOSS_BURSTS_CUT] +=
        reader->head.version && (!reader->head.closed || (reader->is_cut && !events_cut_off(reader)));
    return losses;
}

static void add_loss(FILE *text, uint64_t count, const char *what)
{
    if (count)
        fprintf(text, "%s%" PRIu64 " %s", ftell(text) ? "; " : "", count, what);
}

void mep_reader_shortfall(const struct mep_reader *reader, char text[MEP_SHORTFALL_BYTES])
{
    const struct stored_head *head = &reader->head;
    text[0] = '\0';
    FILE *words = or_exit(fmemopen(text, MEP_SHORTFALL_BYTES, "w"));
    if (head->version && !head->closed && reader->events)
        fprintf(words,
                "its run has not closed it, so whatever was accepted after event %u of burst %u is missing",
                reader->event.number, reader->last_event_burst);
    else if (head->version && !head->closed)
        fputs("its run has not closed it, so whatever was accepted is missing", words);
    add_loss(words, events_cut_off(reader), "events that were written have been cut off");
    if (reader->is_cut)
        fprintf(words, "%swhat follows byte %" PRIu64 " is no whole event", ftell(words) ? "; " : "",
                reader->whole_bytes);
#define ADD_LOSS(loss, name, what) add_loss(words, head->lost.count[loss], what);
    STORED_LOSSES(ADD_LOSS)
    fclose(words);
}

bool mep_is_accepted_file(const char *path)
{
    char start[MEP_HEADER_BYTES + MEP_FRAGMENT_HEADER_BYTES + sizeof(STORED_MAGIC) - 1];
    FILE *file;
    if (input_is_pipe(path) || input_open(&file, path))
        return false;
    /* A log may begin with the program's name too, but text has no zero byte, and the head's headers do. */
    bool is_stored = fread(start, sizeof(start), 1, file) && memchr(start, 0, sizeof(start)) &&
                     memmem(start, sizeof(start), STORED_MAGIC, strlen(STORED_MAGIC));
    fclose(file);
    return is_stored;
}

bool mep_is_file(const char *path)
{
    return path_has_ending(path, ".mep") || mep_is_accepted_file(path);
}
