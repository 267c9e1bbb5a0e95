/* HepMC3's Asciiv3 format, as its WriterAscii writes it. A line's first letter says what it is:
 *
 *   E number vertices particles [@ x y z t]
 *   U GEV|MEV MM|CM
 *   W weight...                                 before the first event, their names
 *   P id origin pdg_id px py pz energy mass status
 *   V id status [incoming,...] [@ x y z t]
 *   A, T, N                                     attributes, tools and names, which are passed over
 *
 * A particle's origin is a vertex if negative, the end of another particle if positive, or the event's root.
 * A vertex without a position lies where its incoming particle began. */
#include "common/input/input.h"
#include "formats/decays/decay_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

enum { STATUS_UNSET, STATUS_FINAL, STATUS_DECAYED };

/* The products are taken to begin at one point, so they may lie no further apart. */
static const double displacement_max_mm = 1;

struct place {
    bool is_given;
    double at[3];
};

/* Entry 0 of each table stands for the root. */
struct event {
    unsigned long line; /* 0 between events */
    int announced, count;
    double gev_a_unit, mm_a_unit, weight;
    struct entry {
        struct listed_particle particle;
        int origin, status;
    } entry[LISTED_PARTICLES_MAX + 1];
    struct vertex {
        bool exists;
        int incoming; /* the first; or 0 */
        struct place place;
    } vertex[LISTED_PARTICLES_MAX + 1];
};

struct reader {
    const char *name;
    unsigned long line;
    char *rest; /* of this line */
    struct decay_sink sink;
    struct event event;
};

#define FAIL_AT(reader, line, format, ...) FAIL(EINVAL, "%s:%lu: " format, (reader)->name, line, __VA_ARGS__)
#define LINE_FAIL(reader, ...) FAIL_AT(reader, (reader)->line, __VA_ARGS__)

/* "" at the line's end. */
static const char *next_word(struct reader *reader)
{
    const char *word = strtok_r(reader->rest, BLANKS, &reader->rest);
    return word ? word : "";
}

static int parse_number(struct reader *reader, const char *word, const char *what, double limit,
                        double *value)
{
    char *end;
    *value = strtod(word, &end);
    if (!*word)
        return LINE_FAIL(reader, "the line ends before its %s", what);
    if (*end || !(fabs(*value) <= limit))
        return LINE_FAIL(reader, "%s '%.40s' is not a number between %g and %g", what, word, -limit, limit);
    return 0;
}

static int next_number(struct reader *reader, const char *what, double *value)
{
    return parse_number(reader, next_word(reader), what, LISTED_GEV_MAX, value);
}

static int parse_whole(struct reader *reader, const char *word, const char *what, int limit, int *value)
{
    double number;
    if (parse_number(reader, word, what, limit, &number))
        return -EINVAL;
    *value = number;
    return *value == number ? 0 : LINE_FAIL(reader, "%s '%.40s' is not a whole number", what, word);
}

static int next_whole(struct reader *reader, const char *what, int limit, int *value)
{
    return parse_whole(reader, next_word(reader), what, limit, value);
}

static int read_place(struct reader *reader, struct place *place)
{
    const char *word = next_word(reader);
    if (*word && strcmp(word, "@") != 0)
        return LINE_FAIL(reader, "'%.40s' stands where a position begins with @", word);
    place->is_given = *word;
    for (int i = 0; i < 3 && place->is_given; i++)
        if (parse_number(reader, next_word(reader), "position", 1e30, &place->at[i]))
            return -EINVAL;
    return 0;
}

static int read_event(struct reader *reader)
{
    struct event *event = &reader->event;
    *event = (struct event){reader->line, .gev_a_unit = 1, .mm_a_unit = 1, .weight = 1};
    int unused;
    if (next_whole(reader, "event number", INT32_MAX, &unused) ||
        next_whole(reader, "count of vertices", INT32_MAX, &unused) ||
        next_whole(reader, "count of particles", INT32_MAX, &event->announced))
        return -EINVAL;
    if (event->announced > LISTED_PARTICLES_MAX)
        return LINE_FAIL(reader, "%d particles are too many for one kaon's decay", event->announced);
    return read_place(reader, &event->vertex[0].place);
}

static int read_units(struct reader *reader)
{
    const char *momentum = next_word(reader), *length = next_word(reader);
    bool is_mev = !strcmp(momentum, "MEV"), is_cm = !strcmp(length, "CM");
    if ((!is_mev && strcmp(momentum, "GEV") != 0) || (!is_cm && strcmp(length, "MM") != 0))
        return LINE_FAIL(reader, "the units '%.20s %.20s' are not GEV or MEV, and MM or CM", momentum,
                         length);
    reader->event.gev_a_unit = is_mev ? 1e-3 : 1;
    reader->event.mm_a_unit = is_cm ? 10 : 1;
    return 0;
}

/* The first is the nominal one. */
static int read_weights(struct reader *reader)
{
    const char *word = next_word(reader);
    return *word ? parse_number(reader, word, "weight", 1e100, &reader->event.weight) : 0;
}

static int read_particle(struct reader *reader)
{
    struct event *event = &reader->event;
    int id;
    if (next_whole(reader, "particle's number", INT32_MAX, &id))
        return -EINVAL;
    if (id != event->count + 1 || id > event->announced)
        return LINE_FAIL(reader, "particle %d follows %d, in an event of %d", id, event->count,
                         event->announced);
    struct entry *entry = &event->entry[++event->count];
    struct listed_particle *particle = &entry->particle;
    double mass;
    if (next_whole(reader, "origin", LISTED_PARTICLES_MAX, &entry->origin) ||
        next_whole(reader, "PDG ID", INT32_MAX, &particle->pdg_id) ||
        next_number(reader, "px", &particle->x_gev) || next_number(reader, "py", &particle->y_gev) ||
        next_number(reader, "pz", &particle->z_gev) || next_number(reader, "energy", &particle->energy_gev) ||
        next_number(reader, "mass", &mass) || next_whole(reader, "status", INT32_MAX, &entry->status))
        return -EINVAL;
    return 0;
}

static int read_vertex(struct reader *reader)
{
    int id, status;
    if (next_whole(reader, "vertex's number", LISTED_PARTICLES_MAX, &id) ||
        next_whole(reader, "status", INT32_MAX, &status))
        return -EINVAL;
    char *list = reader->rest + strspn(reader->rest, BLANKS), *end = strchr(list, ']');
    if (id >= 0 || *list != '[' || !end)
        return LINE_FAIL(reader, "%s", "a vertex reads like 'V -1 0 [1]'");
    struct vertex *vertex = &reader->event.vertex[-id];
    *vertex = (struct vertex){.exists = true};
    reader->rest = end + 1;
    list++;
    list[strcspn(list, ",]")] = '\0';
    if (*list && parse_whole(reader, list, "incoming particle", LISTED_PARTICLES_MAX, &vertex->incoming))
        return -EINVAL;
    return read_place(reader, &vertex->place);
}

/* The particle from which that one came; 0 for none, and -1 for one that the event lacks. */
static int parent_of(const struct event *event, int id)
{
    int origin = event->entry[id].origin;
    if (origin < 0 && !event->vertex[-origin].exists)
        return -1;
    int parent = origin < 0 ? event->vertex[-origin].incoming : origin;
    return parent <= event->count && parent >= 0 ? parent : -1;
}

/* Where that particle begins; NULL if its ancestors are missing, or form a loop. */
static const struct place *place_of(const struct event *event, int id)
{
    for (int steps = 0; id > 0 && steps < event->count; steps++) {
        int origin = event->entry[id].origin;
        if ((id = parent_of(event, id)) >= 0 && origin < 0 && event->vertex[-origin].place.is_given)
            return &event->vertex[-origin].place;
    }
    return id ? NULL : &event->vertex[0].place;
}

static bool is_from_decay_in_flight(const struct event *event, int id)
{
    int own = abs(event->entry[id].particle.pdg_id);
    int parent = abs(event->entry[parent_of(event, id)].particle.pdg_id);
    return (own == 12 || own == 14) && (parent == 211 || parent == 13);
}

/* `first` is where the final particles before this one begin; NULL if there are none. */
static int check_final(struct reader *reader, int id, const struct place **first)
{
    const struct event *event = &reader->event;
    const struct place *place = place_of(event, id);
    if (!place)
        return FAIL_AT(reader, event->line, "particle %d has an origin that the event lacks", id);
    if (is_from_decay_in_flight(event, id))
        return FAIL_AT(reader, event->line, "%s",
                       "the generator has decayed a charged pion or a muon: make them stable there, as their "
                       "decays in flight are simulated here");
    *first = *first ? *first : place;
    const double *at = place->at, *from = (*first)->at;
    double away_mm = event->mm_a_unit * hypot(hypot(at[0] - from[0], at[1] - from[1]), at[2] - from[2]);
    if (away_mm > displacement_max_mm)
        return FAIL_AT(reader, event->line,
                       "particle %d begins %.4g mm from the others, and displaced vertices are not simulated",
                       id, away_mm);
    return 0;
}

static bool has_products(const struct event *event, int id)
{
    for (int other = 1; other <= event->count; other++)
        if (parent_of(event, other) == id)
            return true;
    return false;
}

/* Beside a listed kaon, such a particle would pass for an unseen one that is left out. Any other status is a
 * generator's own bookkeeping. */
static int check_not_lost(struct reader *reader, int id)
{
    const struct event *event = &reader->event;
    const struct entry *entry = &event->entry[id];
    if ((entry->status != STATUS_UNSET && entry->status != STATUS_DECAYED) ||
        entry->particle.pdg_id == PDG_KAON_PLUS || has_products(event, id))
        return 0;
    return FAIL_AT(reader, event->line,
                   "particle %d (PDG ID %d) has status %d and no products: give the final particles status 1",
                   id, entry->particle.pdg_id, entry->status);
}

static int end_event(struct reader *reader)
{
    struct event *event = &reader->event;
    if (!event->line)
        return 0;
    if (event->count != event->announced)
        return FAIL_AT(reader, event->line, "the event has %d of its %d particles: is the file cut short?",
                       event->count, event->announced);
    struct listed_decay decay = {event->line, event->weight, .count = 0};
    const struct place *first = NULL;
    for (int id = 1; id <= event->count; id++) {
        const struct listed_particle *particle = &event->entry[id].particle;
        bool is_final = event->entry[id].status == STATUS_FINAL;
        if (is_final ? check_final(reader, id, &first) : check_not_lost(reader, id))
            return -EINVAL;
        double unit = event->gev_a_unit;
        if (is_final || particle->pdg_id == PDG_KAON_PLUS)
            decay.particle[decay.count++] =
                (struct listed_particle){particle->pdg_id, unit * particle->x_gev, unit * particle->y_gev,
                                         unit * particle->z_gev, unit * particle->energy_gev};
    }
    event->line = 0;
    return decay_sink_take(reader->sink, reader->name, &decay);
}

static int read_line(struct reader *reader)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (!strncmp(reader->rest, byte_order_mark, strlen(byte_order_mark)))
        reader->rest += strlen(byte_order_mark);
    const char *word = next_word(reader);
    if (!strncmp(word, "HepMC::", strlen("HepMC::"))) {
        if (strstr(word, "-START_") && !strstr(word, "::Asciiv3-"))
            return LINE_FAIL(reader, "%s",
                             "this is HepMC2's format: write the file with HepMC3's WriterAscii");
        return end_event(reader);
    }
    if (!word[0])
        return 0;
    if (word[1] || !strchr("EUWPVATN", word[0]))
        return LINE_FAIL(reader, "no line of HepMC3 begins with '%.20s'", word);
    if (word[0] == 'E') {
        int status = end_event(reader);
        return status ? status : read_event(reader);
    }
    if (!reader->event.line)
        return strchr("UPV", word[0]) ? LINE_FAIL(reader, "a %s line outside an event", word) : 0;
    switch (word[0]) {
    case 'U':
        return read_units(reader);
    case 'W':
        return read_weights(reader);
    case 'P':
        return read_particle(reader);
    case 'V':
        return read_vertex(reader);
    default:
        return 0;
    }
}

int hepmc3_read(FILE *file, const char *name, struct decay_sink sink)
{
    struct reader reader = {name, .sink = sink};
    char *line = NULL;
    size_t room = 0;
    int status = 0;
    while (!status && getline(&line, &room, file) >= 0) {
        reader.line++;
        reader.rest = line;
        status = ferror(file) ? 0 : read_line(&reader); /* a line that damage has cut is not to blame */
    }
    if (!status)
        status = ferror(file) ? input_error(name) : end_event(&reader);
    free(line);
    return status;
}
