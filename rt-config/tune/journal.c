#include "rt-config/tune/journal.h"

#include "common/base/error.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

int journal_cut(struct journal *journal, long length)
{
    if (ftruncate(fileno(journal->file), length) || fseek(journal->file, 0, SEEK_END))
        return error_from_errno(journal->path.text);
    return 0;
}

static int parse_entry(struct journal *journal, const char *line)
{
    const char *path, *text;
    json_t *object = json_loads(line, 0, NULL);
    bool is_entry = !json_unpack(object, "{ss ss}", "path", &path, "text", &text) &&
                    strlen(path) < PATH_MAX && strlen(text) < PATH_MAX;
    if (is_entry)
        knob_changes_add(&journal->entries, path, text, "");
    json_decref(object);
    return is_entry ? 0
                    : FAIL(EINVAL, "%s:%zu: not an entry of the journal; mend or remove that line",
                           journal->path.text, journal->entries.count + 1);
}

static int read_entries(struct journal *journal)
{
    char *line = NULL;
    size_t room = 0;
    long whole_bytes = 0;
    int status = 0;
    for (ssize_t length;
         !status && (length = getline(&line, &room, journal->file)) > 0 && line[length - 1] == '\n';) {
        whole_bytes += length;
        status = parse_entry(journal, line);
    }
    free(line);
    return status ? status : journal_cut(journal, whole_bytes);
}

int journal_open(struct journal *journal, const char *root)
{
    *journal = (struct journal){.path = path_of("%s" JOURNAL_PATH, root)};
    int file = open(journal->path.text, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (file < 0)
        return errno == EACCES ? FAIL(EACCES, "%s: %m; this needs root", journal->path.text)
                               : error_from_errno(journal->path.text);
    struct stat state;
    if (flock(file, LOCK_EX | LOCK_NB) || fstat(file, &state) || !state.st_nlink) {
        close(file);
        return FAIL(EBUSY, "%s: another 'rt apply' or 'rt restore' is at work", journal->path.text);
    }
    journal->file = fdopen(file, "a+");
    return read_entries(journal);
}

int journal_add(struct journal *journal, const char *path, const char *text)
{
    json_t *entry = json_pack("{ss ss}", "path", path, "text", text);
    if (!entry)
        return FAIL(EILSEQ, "%s does not hold text", path);
    journal->last_entry_start = ftell(journal->file);
    json_dumpf(entry, journal->file, 0);
    json_decref(entry);
    fputc('\n', journal->file);
    return fflush(journal->file) || ferror(journal->file) ? error_from_errno(journal->path.text) : 0;
}

void journal_close(struct journal *journal)
{
    free(journal->entries.item);
    if (!journal->file)
        return;
    struct stat state;
    if (!fstat(fileno(journal->file), &state) && !state.st_size)
        unlink(journal->path.text);
    fclose(journal->file);
}
