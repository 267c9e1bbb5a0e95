#include "formats/mep/l0tp_csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TIMESTAMP, FINE_TIME, BURST, WORD, MASKS, FIRST_ID };

const struct csv_column l0tp_csv_columns[] = {
    {"timestamp", false},
    {"fine_time", false},
    {"burst", true},
    {"word", true},
    {"masks", true},
    {"chod", true},
    {"rich", true},
    {"lav", true},
    {"muv3", true},
    {"newchod", true},
    {"talk", true},
    {"lkr", true},
    {0},
};

static_assert(COUNT_OF(l0tp_csv_columns) == FIRST_ID + L0TP_INPUTS + 1 &&
                  FIRST_ID + L0TP_INPUTS <= CSV_COLUMNS_MAX,
              "a column for each input");

void l0tp_csv_write_header(FILE *file)
{
    fputs("burst,timestamp,fine_time,word,masks", file);
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        fprintf(file, ",%s", l0tp_csv_columns[FIRST_ID + i].name);
    fputc('\n', file);
}

void l0tp_csv_write(FILE *file, uint64_t burst, const struct l0tp_trigger *trigger)
{
    fprintf(file, "%" PRIu64 ",%" PRId64 ",%d,0x%02x,0x%04x", burst, trigger->time_fine >> 8,
            (uint8_t)trigger->time_fine, trigger->word, trigger->masks);
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        fprintf(file, ",0x%04x", trigger->id[i]);
    fputc('\n', file);
}

/* Hexadecimal after 0x. A column that the file lacks leaves the value as it is. */
static int read_bits(struct csv *csv, int column, uint16_t max, uint16_t *value)
{
    const char *cell = csv->cell[column];
    uint64_t number = *value;
    if (!strncasecmp(cell, "0x", 2)) {
        char *end;
        number = strtoull(cell, &end, 16);
        if (*end || number > max)
            return CSV_FAIL(csv, "%s '%.40s' is not a number from 0 to 0x%x", csv->columns[column].name, cell,
                            max);
    } else if (csv->position[column] >= 0 && csv_whole(csv, column, max, &number)) {
        return -EINVAL;
    }
    *value = number;
    return 0;
}

int l0tp_csv_next(struct csv *csv, uint64_t *burst, struct l0tp_trigger *trigger)
{
    int status = csv_next(csv);
    if (status <= 0)
        return status;
    *trigger = (struct l0tp_trigger){0};
    uint16_t fine_time = 0, word = L0TP_PHYSICS;
    double timestamp; /* a source that is early can trigger before the start of burst */
    if ((csv->position[BURST] >= 0 && csv_rising(csv, BURST, burst)) ||
        csv_number(csv, TIMESTAMP, UINT32_MAX, &timestamp) ||
        read_bits(csv, FINE_TIME, UINT8_MAX, &fine_time) || read_bits(csv, WORD, 0x3f, &word) ||
        read_bits(csv, MASKS, UINT16_MAX, &trigger->masks))
        return -EINVAL;
    if (timestamp != floor(timestamp))
        return CSV_FAIL(csv, "timestamp '%.40s' is not a whole number", csv->cell[TIMESTAMP]);
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        if (read_bits(csv, FIRST_ID + i, UINT16_MAX, &trigger->id[i]))
            return -EINVAL;
    trigger->time_fine = (int64_t)timestamp * 256 + fine_time;
    trigger->word = word;
    return 1;
}
