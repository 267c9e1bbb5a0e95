#include "pcap-replay/capture/file.h"

#include "common/base/error.h"
#include "common/input/input.h"
#include "pcap-replay/capture/file_state.h"

#include <inttypes.h>
#include <stdlib.h>

enum { READ_BYTES = 1 << 17 }; /* small enough to stay in the core's cache */

int file_refuse(const struct capture_file *file, const char *cause)
{
    const char *name = input_name(file->path);
    return file->packets || file->interface_count
               ? FAIL(EINVAL, "%s: packet %" PRIu64 ": %s", name, file->packets + 1, cause)
               : FAIL(EINVAL, "%s: header: %s", name, cause);
}

/* Adds an editcap command to the message, with the path as one word that is not taken for a flag. */
static void add_remedy(const struct capture_file *file, const char *promise)
{
    bool piped = input_is_pipe(file->path);
    const char *path = piped ? "FILE" : file->path;
    char *word = allocate(4 * strlen(path) + sizeof("./"), 1),
         *end = stpcpy(word, path[0] == '-' ? "./" : "");
    for (; *path; path++)
        end = *path == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, path, 1);
    error_set("%s. %s%s:\n  editcap -F %s '%s' converted.pcap", error_message(),
              piped ? "Save it as FILE. " : "", promise, file->is_pcapng ? "pcapng" : "nsecpcap", word);
    free(word);
}

int file_refill(struct capture_file *file, size_t bytes)
{
    size_t kept = file->filled - file->at;
    memmove(file->buffer, file_bytes(file), kept);
    if (kept + MAX(bytes, READ_BYTES) > file->room)
        file->buffer = reallocate(file->buffer, file->room = 2 * MAX(bytes, READ_BYTES), 1);
    file->at = 0;
    file->filled = kept + fread(file->buffer + kept, 1, MAX(bytes, READ_BYTES), file->stream);
    if (file->filled >= bytes)
        return 1;
    if (ferror(file->stream))
        return input_error(input_name(file->path));
    if (!file->filled)
        return 0;
    file_refuse(file, "the file ends inside it");
    if (file->packets && !file->hld.frame)
        add_remedy(file, "This keeps the packets before the cut");
    return -EINVAL;
}

int capture_file_open(struct capture_file *file, const char *path)
{
    *file = (struct capture_file){.path = path, .buffer = allocate(1, 1)};
    int status = input_open(&file->stream, path);
    if (!status && !(status = file_need(file, sizeof(uint32_t))))
        return FAIL(EINVAL, "%s is empty", input_name(path));
    if (status < 0 || (status = pcapng_file_begin(file)) || (status = pcap_file_begin(file)) ||
        (status = hld_file_begin(file)))
        return MIN(status, 0);
    file_refuse(file, "neither pcap nor pcapng");
    add_remedy(file, "If Wireshark can read it, this converts it");
    return -ENOEXEC;
}

void capture_file_close(struct capture_file *file)
{
    if (file->stream)
        fclose(file->stream);
    free(file->interface);
    free(file->buffer);
    free(file->hld.frame);
    *file = (struct capture_file){0};
}

int capture_file_next(struct capture_file *file, struct capture_record *record)
{
    int status = file->is_pcapng   ? pcapng_file_next(file, record)
                 : file->hld.frame ? hld_file_next(file, record)
                                   : pcap_file_next(file, record);
    file->packets += status > 0;
    return status;
}
