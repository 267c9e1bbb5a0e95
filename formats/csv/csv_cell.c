#include "formats/csv/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

static int refuse(const struct csv *csv, int column, const char *why)
{
    if (!csv->cell[column][0])
        return CSV_FAIL(csv, "%s is empty", csv->columns[column].name);
    return CSV_FAIL(csv, "%s '%.40s' %s", csv->columns[column].name, csv->cell[column], why);
}

/* True for 1,234 and 1.234, which are a thousand to some people and about one to others. */
static bool may_group_thousands(const char *text)
{
    text += *text == '-' || *text == '+';
    size_t leading = strspn(text, digits);
    return leading >= 1 && leading <= 3 && text[0] != '0' && strlen(text) == leading + 4 &&
           strchr(".,", text[leading]) && strspn(text + leading + 1, digits) == 3;
}

static int refuse_thousands(const struct csv *csv, int column)
{
    return refuse(csv, column, "is ambiguous; write a decimal point and no thousands separator");
}

static int parse_number(struct csv *csv, int column, double *value)
{
    static const char typeset_minus[] = "\u2212";
    const char *cell = csv->cell[column];
    bool negated = !strncmp(cell, typeset_minus, strlen(typeset_minus));
    cell += negated ? strlen(typeset_minus) : 0;

    char text[64], *end;
    size_t length = strspn(cell, "0123456789.,+-eE");
    if (!length || cell[length] || length >= sizeof(text))
        return refuse(csv, column, "is not a number");
    char *mark = strpbrk(memcpy(text, cell, length + 1), ".,"), written_mark = mark ? *mark : 0;
    if (mark)
        *mark = '.';
    *value = (negated ? -1 : 1) * strtod(text, &end);
    if (*end)
        return refuse(csv, column, "is not a number");
    if (!mark || written_mark == csv->decimal_mark)
        return 0;
    if (csv->decimal_mark)
        return refuse(csv, column, "has another decimal mark than the numbers before it");
    if (written_mark == ',' && csv->separator != ';' && may_group_thousands(cell))
        return refuse_thousands(csv, column);
    csv->decimal_mark = written_mark;
    return 0;
}

int csv_number(struct csv *csv, int column, double limit, double *value)
{
    int status = parse_number(csv, column, value);
    if (!status && fabs(*value) > limit)
        return CSV_FAIL(csv, "%s '%.40s' is not between %g and %g", csv->columns[column].name,
                        csv->cell[column], -limit, limit);
    return status;
}

int csv_whole(struct csv *csv, int column, uint64_t max, uint64_t *value)
{
    const char *cell = csv->cell[column], *end = cell;
    for (*value = 0; *end >= '0' && *end <= '9' && end - cell < 19; end++)
        *value = 10 * *value + (*end - '0');
    bool whole = true;
    if (*end || end == cell) { /* 12.0 or 1.2e1 */
        double number;
        int status =
            may_group_thousands(cell) ? refuse_thousands(csv, column) : parse_number(csv, column, &number);
        if (status)
            return status;
        whole = number >= 0 && number < 0x1p53 && number == floor(number);
        *value = whole ? number : 0;
    }
    if (!whole || *value > max)
        return CSV_FAIL(csv, "%s '%.40s' is not a whole number from 0 to %" PRIu64, csv->columns[column].name,
                        cell, max);
    return 0;
}

int csv_rising(struct csv *csv, int column, uint64_t *value)
{
    const char *name = csv->columns[column].name;
    uint64_t before = *value;
    int status = csv_whole(csv, column, INT64_MAX, value);
    if (!status && *value < before)
        return CSV_FAIL(csv, "%s %" PRIu64 " comes after %" PRIu64 "; sort the rows by %s", name, *value,
                        before, name);
    return status;
}

int csv_switch(struct csv *csv, int column, bool *value)
{
    static const char *const words[] = {"0", "1", "0.0", "1.0", "no", "yes", "n", "y", "false", "true"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcasecmp(csv->cell[column], words[i])) {
            *value = i % 2;
            return 0;
        }
    return refuse(csv, column, "is not 0, 1, yes, no, true or false");
}
