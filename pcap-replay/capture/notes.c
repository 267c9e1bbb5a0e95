#include "pcap-replay/capture/notes.h"

#include "common/base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MISSED " packets could not be recorded"
#define NOT_ENDED " so far; the run has not ended"

struct missed_note missed_note_of(uint64_t packets_missed, bool run_has_ended)
{
    struct missed_note note;
    memset(note.text, ' ', sizeof(note.text));
    int length = snprintf(note.text, sizeof(note.text), "; %ju" MISSED "%s", (uintmax_t)packets_missed,
                          run_has_ended ? "" : NOT_ENDED);
    note.text[MIN((size_t)length, sizeof(note.text) - 1)] = ' ';
    note.text[sizeof(note.text) - 1] = '\n';
    return note;
}

const char *recording_settings_path(const char *capture_path)
{
    static _Thread_local char path[PATH_MAX + 16];
    snprintf(path, sizeof(path), "%s.ini", capture_path);
    return path;
}

double recording_speed(const char *capture_path)
{
    char line[64] = "";
    FILE *file = fopen(recording_settings_path(capture_path), "re");
    if (!file)
        return 1;
    bool stated = fgets(line, sizeof(line), file) && !strncmp(line, NOTE_SPEED, strlen(NOTE_SPEED));
    fclose(file);
    double speed = stated ? strtod(line + strlen(NOTE_SPEED), NULL) : 1;
    return speed > 0 && speed < 1 ? speed : 1;
}

struct burst_id recording_first_burst(const char *capture_path)
{
    struct burst_id id;
    FILE *file = fopen(recording_settings_path(capture_path), "re");
    // NOLINTNEXTLINE(cert-err34-c): the numbers are our own
    bool is_stated = file && fscanf(file, "%*[^\n] " NOTE_BURST, &id.run, &id.burst) == 2;
    if (file)
        fclose(file);
    return is_stated ? id : (struct burst_id){0};
}

static bool tell_gaps(FILE *remarks, const char *capture_path)
{
    FILE *file = fopen(recording_settings_path(capture_path), "re");
    if (!file)
        return false;
    uint64_t missed = 0;
    bool has_ended = true;
    for (char line[256]; fgets(line, sizeof(line), file);)
        if (line[0] == ';' && strstr(line, MISSED)) {
            missed = strtoull(line + 1, NULL, 10);
            has_ended = !strstr(line, NOT_ENDED);
        }
    fclose(file);
    if (missed)
        fprintf(remarks, "warptrig: %s lacks %s packets, which could not be recorded\n", capture_path,
                count_text(missed));
    if (!has_ended)
        fprintf(remarks, "warptrig: %s may lack its last packets: its run was killed, or is still going\n",
                capture_path);
    return missed || !has_ended;
}

bool recording_tell_gaps(FILE *remarks, struct paths captures)
{
    bool has_gaps = false;
    for (size_t i = 0; i < captures.count; i++)
        has_gaps |= tell_gaps(remarks, captures.item[i]);
    return has_gaps;
}
