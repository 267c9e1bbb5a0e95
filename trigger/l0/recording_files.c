#include "trigger/l0/recording_files.h"

#include "common/base/error.h"
#include "common/base/output.h"
#include "formats/csv/geometry_csv.h"
#include "pcap-replay/capture/capture.h"
#include "pcap-replay/capture/notes.h"

#include <fcntl.h>
#include <float.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum part { CAPTURE, SETTINGS, GEOMETRY, UNFINISHED, PARTS };

struct name {
    char text[2 * PATH_MAX + 16];
};

static struct name name_of(const struct recording_files *files, enum part part, bool aside)
{
    static const char *const suffixes[PARTS] = {"", ".ini", ".geometry.csv", ".part"};
    struct name name;
    snprintf(name.text, sizeof(name.text), "%s%s%s%s", aside ? files->aside : "", aside ? "/" : "",
             aside ? basename(files->path) : files->path, suffixes[part]);
    return name;
}

static bool holds_data(const char *path)
{
    struct stat file;
    return !lstat(path, &file) && S_ISREG(file.st_mode) && file.st_size;
}

static int move_parts(const struct recording_files *files, bool aside)
{
    for (enum part part = CAPTURE; part < PARTS; part++) {
        struct name from = name_of(files, part, !aside), to = name_of(files, part, aside);
        if (holds_data(from.text) && rename(from.text, to.text))
            return error_from_errno(from.text);
    }
    return 0;
}

static int check_earlier(const char *path)
{
    struct stat earlier;
    if (stat(path, &earlier) || !S_ISREG(earlier.st_mode))
        return 0;
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(path);
    bool is_in_use = flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
    close(fd);
    if (is_in_use)
        return FAIL(EBUSY, "%s is being recorded by another run", path);
    return earlier.st_size && !holds_data(path)
               ? FAIL(EEXIST,
                      "%s is a link to a file that holds data: move that away, or record under another name",
                      path)
               : 0;
}

/* Into a new folder, where the files keep their names, as the settings name the geometry. */
static int move_earlier_aside(struct recording_files *files)
{
    bool is_any = false;
    for (enum part part = CAPTURE; part < PARTS; part++)
        is_any |= holds_data(name_of(files, part, false).text);
    if (!is_any)
        return 0;

    char folder[sizeof(files->aside)];
    for (unsigned number = 1;; number++) {
        snprintf(folder, sizeof(folder), "%s.old%u", files->path, number);
        if (!mkdir(folder, 0777))
            break;
        if (errno != EEXIST)
            return error_from_errno(folder);
    }
    memcpy(files->aside, folder, sizeof(folder));
    int status = move_parts(files, true);
    if (!status)
        fprintf(stderr, "warptrig: the earlier files of %s are now in %s/\n", files->path, files->aside);
    return status;
}

static int open_capture(struct recording_files *files)
{
    struct stat capture;
    struct name name = name_of(files, files->is_of_burst ? UNFINISHED : CAPTURE, false);
    if (!(files->capture = fopen(name.text, "we")) || fstat(fileno(files->capture), &capture))
        return error_from_errno(files->path);
    files->is_regular = !lstat(name.text, &capture) && S_ISREG(capture.st_mode);
    flock(fileno(files->capture), LOCK_EX | LOCK_NB);
    struct capture_writer *header;
    int status = capture_writer_open(&header, files->capture);
    if (!status && (status = capture_writer_close(header)))
        error_set("%s: %s", files->path, error_message());
    return status;
}

static int write_settings(struct recording_files *files, const struct recording_config *config)
{
    static struct settings kept;
    struct name geometry_name = name_of(files, GEOMETRY, false), name = name_of(files, SETTINGS, false);
    struct output geometry;
    int status = output_open(&geometry, geometry_name.text);
    if (!status)
        geometry_write(config->geometry, FLT_DECIMAL_DIG, geometry.file);
    if ((status = output_close(&geometry, status)))
        return status;

    kept = *config->settings;
    snprintf(kept.detector.geometry, sizeof(kept.detector.geometry), "%.*s", NAME_MAX,
             basename(geometry_name.text));
    if (!(files->settings = fopen(name.text, "we")))
        return error_from_errno(name.text);
    fprintf(files->settings, NOTE_SPEED "%.15g\n" NOTE_BURST "\n", config->speed, files->first_burst.run,
            files->first_burst.burst);
    settings_write(&kept, files->settings);
    if (fflush(files->settings) || ferror(files->settings))
        return error_from_errno(name.text);
    files->note_offset = ftello(files->settings);
    return recording_files_note(files, 0, false);
}

int recording_files_open(struct recording_files *files, const struct recording_config *config)
{
    int status = check_earlier(files->path);
    if (status || (status = move_earlier_aside(files)) || (status = open_capture(files)))
        return status;
    if (files->is_regular || strncmp(files->path, "/dev/", strlen("/dev/")) != 0)
        return write_settings(files, config);
    fprintf(stderr, "warptrig: no settings can be kept beside %s\n", files->path);
    return 0;
}

int recording_files_note(const struct recording_files *files, uint64_t packets_missed, bool run_has_ended)
{
    struct missed_note note = missed_note_of(packets_missed, run_has_ended);
    if (!files->settings ||
        pwrite(fileno(files->settings), &note, sizeof(note), files->note_offset) == sizeof(note))
        return 0;
    struct name name = name_of(files, SETTINGS, false);
    return error_from_errno(name.text);
}

/* Some file systems tell of a failed write only now. Pipes and devices cannot be synced. */
static int close_file(FILE *file, const char *name, int status)
{
    if (!file)
        return status;
    if (!status && fdatasync(fileno(file)) && errno != EINVAL && errno != EROFS)
        status = error_from_errno(name);
    return fclose(file) && !status ? error_from_errno(name) : status;
}

int recording_files_close(struct recording_files *files, bool is_empty, bool is_superseded, int status)
{
    if (is_empty && files->is_regular && (status || is_superseded || files->aside[0]))
        for (enum part part = CAPTURE; part < PARTS; part++)
            unlink(name_of(files, part, false).text);
    if (is_empty && !is_superseded && files->aside[0] && !move_parts(files, false)) {
        rmdir(files->aside);
        fprintf(stderr, "warptrig: nothing was recorded, so the earlier files of %s are back in place\n",
                files->path);
    }
    struct name settings = name_of(files, SETTINGS, false);
    status = close_file(files->settings, settings.text, close_file(files->capture, files->path, status));
    return status || !files->is_of_burst
               ? status
               : rename_to_new_name(name_of(files, UNFINISHED, false).text, files->path);
}
