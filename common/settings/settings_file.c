#include "common/base/error.h"
#include "common/input/input.h"
#include "common/settings/settings.h"

#include <ini.h>
#include <string.h>

enum { KEYS_MAX = 512 };

struct reading {
    struct settings *settings;
    const char *path;
    FILE *file;
    int line, failed_line;
    unsigned key_count;
    struct {
        const struct value_spec *spec;
        int line;
    } key[KEYS_MAX]; /* those that have been set */
};

/* inih takes only a semicolon for a comment after a value. Between quotes a hash sign is text. */
static void cut_comment(char *line)
{
    char *next = line + strcspn(line, "=:");
    next += *next ? 1 + strspn(next + 1, " \t") : 0;
    char *closing = *next && strchr("\"'", *next) ? strchr(next + 1, *next) : NULL;
    for (next = closing ? closing : line; *next; next++)
        if (strchr(" \t", next[0]) && next[1] == '#')
            next[1] = '\0';
}

/* Refuses what inih would pass over in silence. */
static int check_line(const char *line)
{
    char next;
    if (sscanf(line + strspn(line, "\xef\xbb\xbf"), " [%*[^]]] %c", &next) == 1 && !strchr(";#", next))
        return FAIL(EINVAL, "a [section] needs a line of its own");
    return 0;
}

/* Reads a line without its end, which is LF, CRLF or CR. 1: got one. 0: there is no more. -EINVAL. */
static int get_line(FILE *file, char *line, int size)
{
    int length = 0, character;
    while ((character = getc(file)) != EOF && character != '\n' && character != '\r') {
        if (!character || length == size - 2)
            return FAIL(EINVAL, "not a line of text of at most %d characters", size - 2);
        line[length++] = character;
    }
    line[length] = '\0';
    if (character == '\r' && (character = getc(file)) != '\n')
        ungetc(character, file);
    return !ferror(file) && (length || !feof(file));
}

/* Drops indentation, which inih would take for the rest of the value above, and stops at an error. */
static char *read_line(char *line, int size, void *state)
{
    struct reading *reading = state;
    int status = reading->failed_line ? 0 : get_line(reading->file, line, size);
    if (!status)
        return NULL;
    reading->line++;
    if (status < 0 || check_line(line)) {
        reading->failed_line = reading->line;
        return NULL;
    }
    cut_comment(line);
    const char *start = line + strspn(line, " \t");
    return memmove(line, start, strlen(start) + 1);
}

static int check_key(struct reading *reading, const char *section, const char *key)
{
    char name[64] = "", more;
    if (sscanf(section, "%63s %c", name, &more) != 1 ||
        strcasecmp(name, settings_section_name(reading->settings, key)) != 0)
        return FAIL(EINVAL, "'%s' belongs under [%s]", key, settings_section_name(reading->settings, key));
    for (unsigned i = 0; i < reading->key_count; i++)
        if (reading->key[i].spec == settings_spec(reading->settings, key))
            return FAIL(EINVAL, "'%s' was already set on line %d", key, reading->key[i].line);
    assert(reading->key_count < KEYS_MAX);
    reading->key[reading->key_count].spec = settings_spec(reading->settings, key);
    reading->key[reading->key_count++].line = reading->line;
    return 0;
}

static int apply_line(struct reading *reading, const char *section, const char *key, const char *text)
{
    if (!settings_spec(reading->settings, key))
        return settings_set(reading->settings, key, text);
    if (check_key(reading, section, key))
        return -EINVAL;

    int length = strlen(text);
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    const char *slash = strrchr(reading->path, '/');
    bool relative =
        settings_spec(reading->settings, key)->kind == VALUE_PATH && slash && length && text[0] != '/';
    char value[2 * VALUE_TEXT_BYTES];
    snprintf(value, sizeof(value), "%.*s%.*s", relative ? (int)(slash + 1 - reading->path) : 0, reading->path,
             length, text);
    return settings_set(reading->settings, key, value);
}

static int on_key(void *state, const char *section, const char *key, const char *text)
{
    struct reading *reading = state;
    if (apply_line(reading, section, key, text))
        reading->failed_line = reading->line;
    return true;
}

int settings_read(struct settings *settings, const char *path)
{
    struct reading reading = {.settings = settings, .path = path};
    /* Never standard input: a running trigger reads its settings again. */
    int status = input_open_text(&reading.file, strcmp(path, "-") ? path : "./-");
    if (status)
        return status;
    int garbled_line = ini_parse_stream(read_line, &reading, on_key, &reading);
    status = ferror(reading.file) ? input_error(path) : 0;
    fclose(reading.file);
    if (status)
        return status;
    if (garbled_line)
        return FAIL(EINVAL, "%s:%d: expected [section] or key = value", path, garbled_line);
    if (reading.failed_line)
        return FAIL(EINVAL, "%s:%d: %s", path, reading.failed_line, error_message());
    return 0;
}
