#include "formats/csv/primitives_csv.h"

#include "formats/csv/digits.h"

enum { ROW_BYTES_MAX = 64 }; /* with the scratch bytes past its end */

void primitives_csv_write(FILE *file, uint16_t spill, struct burst_id id, const struct primitive *primitives,
                          uint8_t count)
{
    char rows[UINT8_MAX * ROW_BYTES_MAX], *end = rows;
    for (const struct primitive *primitive = primitives; primitive < primitives + count; primitive++) {
        end = put_field(put_field(end, spill, ','), primitive->frame, ',');
        end = stpcpy(put_field(end, primitive->time_fine, ','), "0x");
        for (int shift = 12; shift >= 0; shift -= 4)
            *end++ = "0123456789abcdef"[primitive->id >> shift & 0xf];
        *end++ = ',';
        end = put_field(put_field(end, id.run, ','), id.burst, '\n');
    }
    fwrite(rows, 1, end - rows, file);
}
