#include "formats/csv/csv.h"
#include "formats/decays/decay_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EVENT, PDG_ID, PX, PY, PZ, ENERGY, WEIGHT };

static const struct csv_column columns[] = {
    {"event", false},  {"pdg_id", false},     {"px_gev", false}, {"py_gev", false},
    {"pz_gev", false}, {"energy_gev", false}, {"weight", true},  {0},
};

/* A decay's first row has its weight, which the others may repeat. */
static int take_weight(struct csv *csv, struct listed_decay *decay)
{
    if (csv->position[WEIGHT] < 0 || (decay->count && !csv->cell[WEIGHT][0]))
        return 0;
    double weight;
    if (csv_number(csv, WEIGHT, 1e100, &weight))
        return -EINVAL;
    if (decay->count && weight != decay->weight)
        return CSV_FAIL(csv, "weight %g is not the %g of this event's first row", weight, decay->weight);
    decay->weight = weight;
    return 0;
}

static int take_particle(struct csv *csv, struct listed_decay *decay)
{
    if (decay->count == LISTED_PARTICLES_MAX)
        return CSV_FAIL(csv, "more than %d particles in one event", LISTED_PARTICLES_MAX);
    if (!decay->count) {
        decay->line = csv->line;
        decay->weight = 1;
    }
    struct listed_particle *particle = &decay->particle[decay->count];
    double id;
    if (csv_number(csv, PDG_ID, INT32_MAX, &id) || csv_number(csv, PX, LISTED_GEV_MAX, &particle->x_gev) ||
        csv_number(csv, PY, LISTED_GEV_MAX, &particle->y_gev) ||
        csv_number(csv, PZ, LISTED_GEV_MAX, &particle->z_gev) ||
        csv_number(csv, ENERGY, LISTED_GEV_MAX, &particle->energy_gev) || take_weight(csv, decay))
        return -EINVAL;
    if (id != floor(id))
        return CSV_FAIL(csv, "pdg_id '%.40s' is not a whole number", csv->cell[PDG_ID]);
    particle->pdg_id = id;
    decay->count++;
    return 0;
}

static int read_header(struct csv *csv, FILE *file, const char *name)
{
    int status = csv_start(csv, file, name, columns);
    if (status == -EINVAL)
        return FAIL(EINVAL,
                    "%s (decays are a CSV of event, pdg_id, px_gev, py_gev, pz_gev and energy_gev, or text "
                    "that begins with HepMC::)",
                    error_message());
    /* Passed over as unknown, "weights" or "event_weight" would leave all decays alike. */
    if (!status && csv->position[WEIGHT] < 0 &&
        (strcasestr(csv->row, "weight") || strcasestr(csv->row, "wgt")))
        return CSV_FAIL(csv, "%s", "a column seems to hold weights: name it weight, or take it out");
    return status;
}

int decays_csv_read(FILE *file, const char *name, struct decay_sink sink)
{
    struct csv *csv = allocate(1, sizeof(*csv));
    struct listed_decay decay = {0};
    uint64_t event = 0;
    int status = read_header(csv, file, name);
    while (!status && (status = csv_next(csv)) > 0) {
        uint64_t last = event;
        status = csv_rising(csv, EVENT, &event);
        if (!status && event != last && decay.count) {
            status = decay_sink_take(sink, name, &decay);
            decay.count = 0;
        }
        if (!status)
            status = take_particle(csv, &decay);
    }
    free(csv);
    return status || !decay.count ? status : decay_sink_take(sink, name, &decay);
}
