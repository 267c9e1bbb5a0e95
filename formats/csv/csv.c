#include "formats/csv/csv.h"

#include "common/input/input.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { TITLE_LINES_MAX = 1000, NAME_BYTES = 64 };

static const char separators[] = ",;\t|", byte_order_mark[] = "\xef\xbb\xbf";

/* Gives \n for each of the three line ends. */
static int next_character(struct csv *csv)
{
    int character = getc_unlocked(csv->file);
    if (character == '\r') {
        character = getc_unlocked(csv->file);
        if (character != '\n')
            ungetc(character, csv->file);
        character = '\n';
    }
    csv->lines_read += character == '\n';
    return character;
}

/* A quote in the middle of a field, as in 3" tubes, is ordinary text. */
static bool quote_opens(const char *row, size_t length)
{
    while (length && row[length - 1] == ' ')
        length--;
    return !length || row[length - 1] == '"' || strchr(separators, row[length - 1]);
}

/* Reads up to a line end outside quotes. Returns as csv_next(). */
static int read_row(struct csv *csv)
{
    csv->line = csv->lines_read + 1;
    size_t length = 0;
    bool quoted = false;
    int character;
    while ((character = next_character(csv)) != EOF && (quoted || character != '\n')) {
        if (!character)
            return CSV_FAIL(csv, "%s", "not plain text (a workbook or an archive?); save it as CSV");
        if (length == CSV_ROW_BYTES - 1)
            break;
        if (character == '"')
            quoted = !quoted && quote_opens(csv->row, length);
        csv->row[length++] = character;
        if (length == strlen(byte_order_mark) && !memcmp(csv->row, byte_order_mark, length))
            length = 0;
    }
    csv->row[length] = '\0';
    if (character == EOF && ferror(csv->file))
        return input_error(csv->path);
    if (quoted)
        return CSV_FAIL(csv, "%s", "a quote is never closed");
    if (length == CSV_ROW_BYTES - 1)
        return CSV_FAIL(csv, "the row is longer than %d bytes", CSV_ROW_BYTES - 2);
    return length || character != EOF;
}

/* Splits the row into trimmed fields without their quotes. Returns how many, less the empty ones at its end.
 */
static int split_row(struct csv *csv, char separator, const char *field[CSV_FIELDS_MAX])
{
    const char *in = csv->row;
    char *out = csv->split;
    int filled = 0;
    for (int count = 0; count < CSV_FIELDS_MAX; in++) {
        char *start = out;
        for (bool quoted = false; *in && (quoted || *in != separator); in++)
            if (*in == '"' && (quoted || quote_opens(csv->row, in - csv->row)))
                quoted = !quoted;
            else if (out > start || !isspace((unsigned char)*in))
                *out++ = *in;
        while (out > start && isspace((unsigned char)out[-1]))
            out--;
        field[count++] = start;
        filled = out > start ? count : filled;
        *out++ = '\0';
        if (!*in)
            break;
    }
    return filled;
}

/* "X (mm)" and "x_mm" both become "xmm"; with `first_word`, "x". */
static void plain_name(char plain[NAME_BYTES], const char *name, bool first_word)
{
    size_t length = 0;
    for (; *name && length < NAME_BYTES - 1; name++)
        if (isalnum((unsigned char)*name) || *name & 0x80)
            plain[length++] = tolower((unsigned char)*name);
        else if (first_word && length)
            break;
    plain[length] = '\0';
}

static int find_field(const char *const *field, int from, int count, const char *name, bool first_word)
{
    char wanted[NAME_BYTES], found[NAME_BYTES];
    plain_name(wanted, name, first_word);
    for (int i = from; i < count; i++) {
        plain_name(found, field[i], first_word);
        if (!strcmp(found, wanted))
            return i;
    }
    return -1;
}

/* The row that came nearest to being the header. */
struct near_miss {
    int columns_found;
    unsigned long line;
    const char *missing;
};

static int adopt_header(struct csv *csv, char separator, const char *const *field, int count)
{
    for (int column = 0; csv->columns[column].name; column++) {
        const char *name = csv->columns[column].name;
        int position = csv->position[column] = find_field(field, 0, count, name, false);
        if (position >= 0 && find_field(field, position + 1, count, name, false) >= 0)
            return CSV_FAIL(csv, "two columns are named %s", name);
        /* A column that differs only in its unit, such as "time_us", must not be passed over as unknown: its
         * data would be lost silently. */
        int alike = position < 0 && strchr(name, '_') ? find_field(field, 0, count, name, true) : -1;
        if (alike >= 0)
            return CSV_FAIL(csv, "column '%.40s' must be named %s, and be in that unit", field[alike], name);
    }
    csv->separator = separator;
    csv->header_fields = count;
    return 1;
}

/* 1: this row is a header, and now holds. 0: it is none. -errno: it is a bad one. */
static int try_header(struct csv *csv, struct near_miss *nearest)
{
    for (const char *separator = separators; *separator; separator++) {
        const char *field[CSV_FIELDS_MAX];
        int count = split_row(csv, *separator, field);
        struct near_miss miss = {.line = csv->line};
        for (const struct csv_column *column = csv->columns; column->name; column++)
            if (find_field(field, 0, count, column->name, false) >= 0)
                miss.columns_found++;
            else if (!column->optional && !miss.missing)
                miss.missing = column->name;
        if (!miss.missing)
            return adopt_header(csv, *separator, field, count);
        if (miss.columns_found > nearest->columns_found)
            *nearest = miss;
    }
    return 0;
}

int csv_start(struct csv *csv, FILE *file, const char *path, const struct csv_column *columns)
{
    *csv = (struct csv){.file = file, .path = path, .columns = columns};
    struct near_miss nearest = {0};
    int status = 0;
    while (csv->line < TITLE_LINES_MAX && (status = read_row(csv)) > 0)
        if ((status = try_header(csv, &nearest)))
            break;
    if (status)
        return MIN(status, 0);
    if (nearest.missing)
        return FAIL(EINVAL, "%s:%lu: the header has no column %s", path, nearest.line, nearest.missing);

    char header[CSV_COLUMNS_MAX * NAME_BYTES] = "", *end = header;
    for (; columns->name; columns++)
        if (!columns->optional)
            end += sprintf(end, ",%s", columns->name);
    return FAIL(EINVAL, "%s: no header row such as %s", path, header + 1);
}

/* A spreadsheet's failed formula (#N/A, #REF!, #NAME?) begins with # too, but its row holds data. */
static bool is_comment(const char *field)
{
    if (field[0] != '#')
        return false;
    const char *end = field + 1 + strspn(field + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strcmp(field, "#N/A") != 0 && strcmp(end, "!") != 0 && strcmp(end, "?") != 0;
}

int csv_next(struct csv *csv)
{
    int status;
    while ((status = read_row(csv)) > 0) {
        const char *field[CSV_FIELDS_MAX];
        int count = split_row(csv, csv->separator, field);
        if (!count || is_comment(field[0]))
            continue;
        if (csv->position[0] < count && isalpha((unsigned char)field[csv->position[0]][0])) {
            status = try_header(csv, &(struct near_miss){0}); /* files joined end to end repeat theirs */
            if (status < 0)
                return status;
            if (status)
                continue;
            split_row(csv, csv->separator, field);
        }
        if (count > csv->header_fields)
            return CSV_FAIL(csv, "%d fields, but the header has %d", count, csv->header_fields);
        for (int column = 0; csv->columns[column].name; column++) {
            int position = csv->position[column];
            csv->cell[column] = position >= 0 && position < count ? field[position] : "";
        }
        return 1;
    }
    return status;
}

int csv_read_file(const char *path, const struct csv_column *columns, int (*take)(struct csv *, void *state),
                  void *state)
{
    FILE *file;
    int status = input_open_text(&file, path);
    if (status)
        return status;
    struct csv *csv = allocate(1, sizeof(*csv));
    status = csv_start(csv, file, input_name(path), columns);
    while (!status && (status = csv_next(csv)) > 0)
        status = take(csv, state);
    free(csv);
    fclose(file);
    return status;
}
