#include "formats/accepted/store.h"

#include "common/base/error.h"
#include "common/base/output.h"
#include "formats/mep/words.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FRAMING_BYTES = MEP_HEADER_BYTES + MEP_FRAGMENT_HEADER_BYTES + STORED_CHECKSUM_BYTES,
    PAYLOAD_BYTES_MAX = MEP_BYTES_MAX - FRAMING_BYTES,
};

struct store {
    const char *final_path;
    char path[PATH_MAX + 8];
    int file;
    int failure; /* an errno */
    struct stored_head head;
    uint32_t burst;
    struct {
        uint32_t number, burst;
    } first_unstored;
    uint64_t unstored;
    uint8_t *buffer;
    size_t buffer_bytes;
    uint8_t payload[MEP_BYTES_MAX]; /* a record's, with room for its checksum */
};

/* Begins the buffer with a record, and leaves room for `more` bytes after it. Returns its length. */
static size_t frame(struct store *store, struct mep_fragment record, size_t more)
{
    size_t length = FRAMING_BYTES + record.length;
    if (length + more > store->buffer_bytes)
        store->buffer = reallocate(store->buffer, store->buffer_bytes = length + more, 1);
    record.payload = memcpy(store->payload, record.payload, record.length);
    record.length += STORED_CHECKSUM_BYTES;
    record.source = STORED_SOURCE;
    mep_append(store->buffer, 0, &record);
    size_t checked = length - STORED_CHECKSUM_BYTES;
    word_put(store->buffer + checked, stored_checksum(store->buffer, checked));
    return length;
}

static bool check(struct store *store, bool succeeded)
{
    if (!succeeded && !store->failure)
        store->failure = errno;
    return succeeded;
}

static bool write_at(struct store *store, size_t length, off_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = pwrite(store->file, store->buffer + done, length - done, offset + done);
        if (!check(store, written >= 0))
            return false;
        done += written;
    }
    return true;
}

static bool append(struct store *store, size_t length)
{
    if (store->failure)
        return false;
    if (write_at(store, length, store->head.bytes))
        store->head.bytes += length;
    else
        check(store, !ftruncate(store->file, store->head.bytes));
    return !store->failure;
}

static void write_head(struct store *store)
{
    struct mep_fragment record = {
        .sub_id = STORED_HEAD, .payload = (uint8_t *)&store->head, .length = sizeof(store->head)};
    write_at(store, frame(store, record, 0), 0);
}

static void release(struct store *store)
{
    free(store->buffer);
    free(store);
}

void store_discard(struct store *store)
{
    if (!store)
        return;
    unlink(store->path);
    close(store->file);
    release(store);
}

int store_open(struct store **opened, const char *final_path, bool appears_whole)
{
    char path[PATH_MAX + 8];
    snprintf(path, sizeof(path), "%s%s", final_path, appears_whole ? ".part" : "");
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on the size of files is an error like a full disk */
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return errno == EEXIST
                   ? FAIL(EEXIST, "%s exists, and events are never overwritten: name a new file", path)
                   : error_from_errno(path);
    struct store *store = allocate(1, sizeof(*store));
    store->final_path = final_path;
    memcpy(store->path, path, sizeof(path));
    store->file = file;
    store->head =
        (struct stored_head){.version = STORED_VERSION, .bytes = FRAMING_BYTES + sizeof(store->head)};
    memcpy(store->head.magic, STORED_MAGIC, sizeof(store->head.magic));
    write_head(store);
    int status = store->failure ? FAIL(store->failure, "%s: %s", path, strerror(store->failure)) : 0;
    if (status)
        store_discard(store);
    else
        *opened = store;
    return status;
}

/* In as many records as it takes. */
static void append_pieces(struct store *store, enum stored_kind kind, const char *text, size_t length)
{
    for (size_t done = 0; done < length; done += PAYLOAD_BYTES_MAX) {
        struct mep_fragment record = {.sub_id = kind,
                                      .payload = (const uint8_t *)text + done,
                                      .length = MIN(length - done, PAYLOAD_BYTES_MAX)};
        append(store, frame(store, record, 0));
    }
}

void store_geometry(struct store *store, const char *csv)
{
    append_pieces(store, STORED_GEOMETRY, csv, strlen(csv));
}

void store_straw_map(struct store *store, const char *csv)
{
    append_pieces(store, STORED_STRAW_MAP, csv, strlen(csv));
}

void store_settings(struct store *store, const struct settings *settings)
{
    struct stored_settings names = {0};
    for (int line = 0; line < MENU_LINES; line++)
        snprintf(names.line_name[line], MENU_NAME_BYTES, "%s", settings->menu.line[MENU_L2][line].name);
    char *text = settings_text(settings);
    store_settings_text(store, &names, text);
    free(text);
}

void store_settings_text(struct store *store, const struct stored_settings *names, const char *text)
{
    struct {
        struct stored_settings names;
        char text[PAYLOAD_BYTES_MAX - sizeof(struct stored_settings)];
    } last = {*names, ""};
    size_t length = strlen(text);
    size_t tail = MIN(length, sizeof(last.text));
    memcpy(last.text, text + length - tail, tail);
    append_pieces(store, STORED_SETTINGS_PIECE, text, length - tail);
    append_pieces(store, STORED_SETTINGS, (const char *)&last, sizeof(last.names) + tail);
}

void store_burst(struct store *store, enum stored_kind kind, const struct stored_burst *burst)
{
    store->burst = burst->id.burst;
    append_pieces(store, kind, (const char *)burst, sizeof(*burst));
}

bool store_event(struct store *store, const struct mep_event *event)
{
    struct stored_decision decision = {store->burst,          event->bytes,
                                       event->fragment_count, event->fate,
                                       event->lines,          stored_checksum(event->meps, event->bytes)};
    struct mep_fragment record = {.event = event->number,
                                  .timestamp = event->timestamp,
                                  .sub_id = STORED_DECISION,
                                  .payload = (uint8_t *)&decision,
                                  .length = sizeof(decision)};
    size_t length = frame(store, record, event->bytes);
    memcpy(store->buffer + length, event->meps, event->bytes);
    if (append(store, length + event->bytes)) {
        store->head.events++;
    } else if (!store->unstored++) {
        store->first_unstored.number = event->number;
        store->first_unstored.burst = store->burst;
    }
    return !store->failure;
}

void store_checkpoint(struct store *store, struct stored_losses losses)
{
    store->head.lost = losses;
    store->head.lost.count[LOSS_UNSTORED] += store->unstored;
    check(store, !fdatasync(store->file)); /* first, so that the head never promises more than the disk has */
    write_head(store);
}

bool store_has_failed(const struct store *store)
{
    return store->failure;
}

int store_close(struct store *store, struct stored_losses losses)
{
    if (!store)
        return 0;
    store->head.closed = true;
    store_checkpoint(store, losses);
    check(store, !fdatasync(store->file));
    check(store, !close(store->file));
    int status = -store->failure;
    if (store->unstored)
        error_set("%s: %s. It holds %ju whole events, and lacks %ju, from event %u of burst %u on",
                  store->path, strerror(store->failure), (uintmax_t)store->head.events,
                  (uintmax_t)store->unstored, store->first_unstored.number, store->first_unstored.burst);
    else if (status)
        error_set("%s: %s. 'warptrig inspect' tells how many of its %ju events reached the disk", store->path,
                  strerror(store->failure), (uintmax_t)store->head.events);
    else if (strcmp(store->path, store->final_path) != 0)
        status = rename_to_new_name(store->path, store->final_path);
    release(store);
    return status;
}
