#include "formats/csv/rings_csv.h"

#include "common/base/clock.h"
#include "formats/csv/digits.h"

#include <math.h>
#include <string.h>

enum { PREFIX_BYTES = 48 };

/* Writes a field with two decimals, and its comma. */
static inline char *put_hundredths(char *text, int64_t hundredths)
{
    uint64_t size = hundredths < 0 ? -(uint64_t)hundredths : (uint64_t)hundredths;
    *text = '-';
    text = put_whole(text + (hundredths < 0), size / 100);
    unsigned decimals = size % 100;
    const char tail[] = {'.', '0' + decimals / 10, '0' + decimals % 10, ','};
    memcpy(text, tail, sizeof(tail));
    return text + sizeof(tail);
}

/* The bound keeps a row within its room whatever a finder says. */
static char *put_mm(char *text, float mm)
{
    return put_hundredths(text, llrint(100.0 * MAX(MIN(mm, 1e9F), -1e9F)));
}

static char *put_time(char *text, int64_t time_fine)
{
    return put_hundredths(text, llrint(time_fine * (100 * FINE_NS)));
}

char *rings_csv_event(char *text, uint64_t event, int64_t time_fine, enum event_flaw flaw,
                      const struct event_rings *rings)
{
    static const char *const ringless[] = {
        [EVENT_WHOLE] = ",,,,,,\n",
        [EVENT_INCOMPLETE] = ",,,,,,incomplete\n",
        [EVENT_TOO_LARGE] = ",,,,,,too_large\n",
        [EVENT_TIMED_OUT] = ",,,,,,timed_out\n",
        [EVENT_UNSOUND] = ",,,,,,unsound\n",
    };
    const char *prefix = text;
    text = put_field(text, event, ',');
    text = put_time(text, time_fine);
    if (flaw || !rings->count)
        return mempcpy(text, ringless[flaw], strlen(ringless[flaw]));

    size_t prefix_bytes = text - prefix;
    for (const struct ring *ring = rings->ring; ring < rings->ring + rings->count; ring++) {
        if (ring > rings->ring)
            text = (char *)memmove(text, prefix, PREFIX_BYTES) + prefix_bytes;
        text = put_mm(text, ring->x_mm);
        text = put_mm(text, ring->y_mm);
        text = put_mm(text, ring->radius_mm);
        text = put_field(text, ring->hits, ',');
        text = put_hundredths(text, ring->rms_centimm);
        text = put_time(text, time_fine + ring->time_fine);
        *text++ = '\n';
    }
    return text;
}

char *rings_csv_shaped_event(char *text, uint64_t event, int64_t time_fine, enum event_flaw flaw,
                             const struct event_rings *rings, const struct csv_shapes *shapes)
{
    static const char no_shape[] = ",,,,,,,\n";
    if (flaw || !rings->count)
        return mempcpy(rings_csv_event(text, event, time_fine, flaw, rings) - 1, no_shape, strlen(no_shape));
    struct event_rings one;
    one.count = 1;
    for (unsigned i = 0; i < rings->count; i++) {
        const struct warptrig_ellipse *ellipse = &shapes->ellipses[i];
        one.ring[0] = rings->ring[i];
        text = rings_csv_event(text, event, time_fine, flaw, &one);
        text[-1] = ',';
        text = put_mm(put_mm(text, ellipse->x_mm), ellipse->y_mm);
        text = put_mm(put_mm(text, ellipse->major_mm), ellipse->minor_mm);
        text = put_hundredths(text, llrint(ellipse->tilt_rad * 18000 / M_PI));
        text = put_whole(text, ellipse->own_hits);
        char separator = ',';
        for (unsigned hit = 0; hit < shapes->hit_count; hit++)
            if (shapes->owners[hit] == (int)i) {
                *text++ = separator;
                text = put_whole(text, shapes->hits[hit].channel);
                separator = ' ';
            }
        if (!ellipse->own_hits)
            *text++ = ',';
        *text++ = '\n';
    }
    return text;
}

char *rings_csv_extend(char *rows, char *end, struct rings_csv_extras extras, uint32_t bits,
                       const struct burst_id *burst)
{
    char tail[PREFIX_BYTES], *tail_end = tail;
    if (extras.bits)
        tail_end = put_whole(stpcpy(tail_end, ","), bits);
    if (extras.bursts && burst->run == BURST_UNKNOWN.run)
        tail_end = stpcpy(tail_end, ",,");
    else if (extras.bursts)
        tail_end = put_whole(stpcpy(put_whole(stpcpy(tail_end, ","), burst->run), ","), burst->burst);
    *tail_end++ = '\n';

    size_t tail_bytes = tail_end - tail;
    char *new_end = end;
    for (const char *row = rows; row < end; row = (char *)rawmemchr(row, '\n') + 1)
        new_end += tail_bytes - 1;
    for (char *to = new_end, *row; end > rows; end = row) { /* the last first, so that each moves once */
        row = memrchr(rows, '\n', end - 1 - rows);
        row = row ? row + 1 : rows;
        to = memcpy(to - tail_bytes, tail, tail_bytes);
        to = memmove(to - (end - 1 - row), row, end - 1 - row);
    }
    return new_end;
}

void rings_csv_header(FILE *file, struct rings_csv_extras extras)
{
    fprintf(file, RINGS_CSV_COLUMNS "%s%s%s\n",
            extras.shapes ? ",ellipse_x_mm,ellipse_y_mm,major_mm,minor_mm,tilt_deg,own_hits,channels" : "",
            extras.bits ? ",bits" : "", extras.bursts ? ",run,burst" : "");
}
