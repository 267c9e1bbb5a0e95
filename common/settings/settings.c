#include "common/settings/settings.h"

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/straws/straws.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AT(section, field) offsetof(struct section##_settings, field)

static const struct value_spec detector_table[] = {
    {"geometry", VALUE_PATH, AT(detector, geometry), "CSV", NULL, "channel map (default: built in)", 0, 0},
    {"merge_window_ns", VALUE_NUMBER, AT(detector, merge_window_ns), "NS", "6",
     "hits this soon after an event's first one join it; at most 10 for the board stream", 1, 200},
    {"board_sound_share", VALUE_NUMBER, AT(detector, board_sound_share), "X", "0.2",
     "a board with less of the usual coincidences is unsound; 0 for no watch", 0, 0.9},
    {0},
};

static const struct value_spec network_table[] = {
    {"ip", VALUE_IPV4, AT(network, ip), "IP", "192.0.2.1", "the trigger's address", 0, 0},
    {"udp_port", VALUE_COUNT, AT(network, udp_port), "N", "58916", "first of the 8 ports that boards send to",
     1, 65528},
    {"source_id", VALUE_COUNT, AT(network, source_id), "N", "0x1c", "the boards' source ID", 0, 255},
    {"queues", VALUE_CHOICE, AT(network, queues_log2), "1|2|4|8", "1", "receive queues, a core each", 0, 0},
    {"mtu", VALUE_COUNT, AT(network, mtu), "BYTES", "1500", "largest IP packet; 9000 for tel62 unless given",
     1100, MTU_MAX},
    {"l0tp_ip", VALUE_IPV4, AT(network, l0tp_ip), "IP", NULL,
     "where answers go (default: to the boards' sender)", 0, 0},
    {"l0tp_mac", VALUE_MAC, AT(network, l0tp_mac), "MAC", NULL, "the same, on the link", 0, 0},
    {"l0tp_vlan", VALUE_CHOICE, AT(network, l0tp_vlan), "boards|none", "boards",
     "the VLAN tags that answers carry", 0, 0},
    {"l0tp_port", VALUE_COUNT, AT(network, l0tp_port), "N", "58914", "UDP port of the answers", 1, 65535},
    {"mtp_source_id", VALUE_COUNT, AT(network, mtp_source_id), "N", "0x1c", "our source ID in the answers", 0,
     255},
    {"mtp_delay_frames", VALUE_COUNT, AT(network, mtp_delay_frames), "N", "0",
     "empty answers that lead each spill, for the L0TP to skip", 0, L0TP_SKIP_MAX},
    {"mtp_offset_ns", VALUE_NUMBER, AT(network, mtp_offset_ns), "NS", "0", "added to every primitive's time",
     -L0TP_OFFSET_MAX_NS, L0TP_OFFSET_MAX_NS},
    {"fix_checksums", VALUE_SWITCH, AT(network, fix_checksums), NULL, NULL,
     "take a capture's wrong checksums for right ones", 0, 0},
    {"eal", VALUE_TEXT, AT(network, eal), "'FLAGS'", NULL, "more flags for DPDK; none is needed", 0, 0},
    {0},
};

static const struct value_spec trigger_table[] = {
    {"mode", VALUE_CHOICE, AT(trigger, mode), MODE_NAMES, "resident", "how events reach the GPU", 0, 0},
    {"gpus", VALUE_TEXT, AT(trigger, gpus), "LIST", "0", "GPUs that the queues are dealt to, as 0,1", 0, 0},
    {"workers", VALUE_COUNT, AT(trigger, workers), "N", NULL, "GPU blocks or CPU threads a queue; 0 to fit",
     0, 4096},
    {"event_warps", VALUE_CHOICE, AT(trigger, event_warps), "auto|1|2|4|8|16|32", "auto",
     "GPU warps that share an event; fewer judge more events, each later", 0, 0},
    {"batch_events", VALUE_COUNT, AT(trigger, batch_events), "N", "128",
     "launch and stream modes: a batch closes at this size", 1, 4096},
    {"batch_wait_us", VALUE_NUMBER, AT(trigger, batch_wait_us), "US", "20", "or at this age", 0, 1000},
    {"deadline_us", VALUE_NUMBER, AT(trigger, deadline_us), "US", "500",
     "a frame is answered by then, judged or not", 50, 1e6},
    {"lag_frames", VALUE_COUNT, AT(trigger, lag_frames), "N", "32",
     "a board this far behind the others is missing", 4, 100},
    {"spill_s", VALUE_NUMBER, AT(trigger, spill_s), "S", "5",
     "silent boards are answered for until the spill is this old", 1e-4, 1e4},
    {"choke_file", VALUE_PATH, AT(trigger, choke_file), "FILE", NULL,
     "gets 1 when overload begins and 0 when it ends", 0, 0},
    {0},
};

static const struct value_spec host_table[] = {
    {"cores", VALUE_TEXT, AT(host, cores), "LIST", NULL, "cores to poll on, as 2-5,8 (default: planned)", 0,
     0},
    {"priority", VALUE_COUNT, AT(host, priority), "N", "0",
     "SCHED_FIFO priority, which starves kernel threads; 0 for none", 0, 99},
    {0},
};

// clang-format off
#define SECTION(name, table, parse_phrase) {#name, table, offsetof(struct settings, name), parse_phrase}
// clang-format on

static const struct settings_section own_sections[] = {
    SECTION(detector, detector_table, NULL),
    SECTION(input, input_settings_table, NULL),
    SECTION(finder, finder_settings_table, NULL),
    SECTION(physics, physics_settings_table, NULL),
    SECTION(menu, menu_settings_table, menu_settings_parse),
    SECTION(straws, straw_settings_table, NULL),
    SECTION(network, network_table, NULL),
    SECTION(trigger, trigger_table, NULL),
    SECTION(farm, farm_settings_table, farm_settings_parse),
    SECTION(monitor, monitor_settings_table, NULL),
    SECTION(host, host_table, NULL),
    {0},
};

static const struct settings_section last_section = SECTION(l0tp, l0tp_settings_table, l0tp_settings_parse);

/* In the order in which they are written: our own, the models', and [l0tp]. NULL after the last. */
static const struct settings_section *next_section(const struct settings *settings,
                                                   const struct settings_section *section)
{
    if (section == &last_section)
        return NULL;
    if ((++section)->name)
        return section;
    return section == own_sections + COUNT_OF(own_sections) - 1 ? settings->model_sections : &last_section;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `section` is declared here
#define FOR_SECTIONS(section, settings)                                    \
    for (const struct settings_section *section = own_sections; (section); \
         (section) = next_section(settings, section))
// NOLINTEND(bugprone-macro-parentheses)

static int set(struct settings *settings, const struct settings_section *section,
               const struct value_spec *spec, const char *text)
{
    void *object = (char *)settings + section->offset;
    int status = value_parse(spec, text, object);
    return status || spec->kind != VALUE_PHRASE ? status : section->parse_phrase(object, spec->offset);
}

void settings_init(struct settings *settings, const struct settings_section *model_sections)
{
    memset(settings, 0, sizeof(*settings));
    settings->model_sections = model_sections;
    FOR_SECTIONS (section, settings)
        for (const struct value_spec *spec = section->table; spec->name; spec++)
            if (spec->initial && set(settings, section, spec, spec->initial))
                abort();
}

static const struct settings_section *section_of(const struct settings *settings, const char *key)
{
    FOR_SECTIONS (section, settings)
        if (value_find(section->table, key))
            return section;
    return NULL;
}

const char *settings_section_name(const struct settings *settings, const char *key)
{
    const struct settings_section *section = section_of(settings, key);
    return section ? section->name : NULL;
}

const struct value_spec *settings_spec(const struct settings *settings, const char *key)
{
    const struct settings_section *section = section_of(settings, key);
    return section ? value_find(section->table, key) : NULL;
}

const struct value_spec *settings_own_spec(const char *key)
{
    const struct settings_section *section = own_sections;
    while (!value_find(section->table, key))
        section++;
    return value_find(section->table, key);
}

int settings_set(struct settings *settings, const char *key, const char *text)
{
    const struct settings_section *section = section_of(settings, key);
    if (!section)
        return FAIL(EINVAL, "unknown setting '%s'", key);
    int status = set(settings, section, value_find(section->table, key), text);
    return status ? FAIL(-status, "%s: %s", key, error_message()) : 0;
}

static void print_value(char text[VALUE_TEXT_BYTES], const struct value_spec *spec, const void *object)
{
    FILE *file = or_exit(fmemopen(text, VALUE_TEXT_BYTES, "w"));
    text[0] = '\0';
    value_print(file, spec, object);
    fclose(file);
}

void settings_write(const struct settings *settings, FILE *file)
{
    FOR_SECTIONS (section, settings) {
        fprintf(file, "[%s]\n", section->name);
        for (const struct value_spec *spec = section->table; spec->name; spec++) {
            const char *object = (const char *)settings + section->offset;
            bool is_text = spec->kind == VALUE_TEXT || spec->kind == VALUE_PATH;
            const char *quote = is_text && strchr(object + spec->offset, '#') ? "\"" : "";
            fprintf(file, "%s = %s", spec->name, quote);
            char value[VALUE_TEXT_BYTES];
            print_value(value, spec, object);
            for (char *line_break; (line_break = strpbrk(value, "\r\n"));) /* a file's name may have one */
                *line_break = '?';
            fprintf(file, "%s%s\n", value, quote);
        }
    }
}

static void print_settings(const void *settings, FILE *file)
{
    settings_write(settings, file);
}

char *settings_text(const struct settings *settings)
{
    return printed_text(print_settings, settings);
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words;
}

static bool is_taken_over(const char *section, const char *key, enum settings_scope scope)
{
    static const char *const host_keys[] = {
        "backend",       "eal",           "mode",        "gpus",         "workers",
        "batch_events",  "batch_wait_us", "choke_file",  "farm_workers", "farm_buffer_mb",
        "fix_checksums", "build_on_cpu",  "event_warps", "share",        NULL};
    static const char *const event_sections[] = {"detector", "input",  "finder", "physics",
                                                 "menu",     "straws", NULL};
    static const char *const event_keys[] = {"udp_port", "source_id", "mtp_source_id", NULL};
    static const char *const run_sections[] = {"network", "trigger", "farm", "l0tp", NULL};
    return !is_among(key, host_keys) && (is_among(section, event_sections) || is_among(key, event_keys) ||
                                         (scope == SCOPE_RUN && is_among(section, run_sections)));
}

/* Without its quotes, or else without a comment and blanks at its end. */
static char *bare_value(char *value)
{
    char *closing = value[0] && strchr("\"'", value[0]) ? strrchr(value + 1, value[0]) : NULL;
    char *end = closing ? closing : value;
    while (!closing && *end && !(strchr(";#", *end) && isblank((unsigned char)end[-1])))
        end++;
    while (!closing && end > value && isblank((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return value + !!closing;
}

int settings_take_stored(struct settings *settings, const char *text, enum settings_scope scope)
{
    char *lines = memcpy(allocate(strlen(text) + 1, 1), text, strlen(text));
    char *rest = lines + strspn(lines, "\xef\xbb\xbf"), section[64] = "", key[64];
    int status = 0;
    for (char *line; !status && (line = strtok_r(rest, "\r\n", &rest));) {
        int value_at = 0;
        line += strspn(line, " \t");
        if (strchr(";#", line[0]) || sscanf(line, "[ %63[^] ]", section) == 1)
            continue;
        if (sscanf(line, "%63[^ \t=:] %*1[=:] %n", key, &value_at) != 1 || !value_at) {
            status = FAIL(EINVAL, "expected [section] or key = value, not '%.40s'", line);
            break;
        }
        const struct value_spec *spec = settings_spec(settings, key);
        if (spec ? is_taken_over(settings_section_name(settings, key), spec->name, scope)
                 : is_taken_over(section, key, scope))
            status = settings_set(settings, key, bare_value(line + value_at));
    }
    free(lines);
    return status;
}

const char *settings_first_difference(const struct settings *a, const struct settings *b)
{
    char text_a[VALUE_TEXT_BYTES], text_b[VALUE_TEXT_BYTES];
    FOR_SECTIONS (section, a)
        for (const struct value_spec *spec = section->table; spec->name; spec++) {
            print_value(text_a, spec, (const char *)a + section->offset);
            print_value(text_b, spec, (const char *)b + section->offset);
            if (strcmp(text_a, text_b) != 0)
                return spec->name;
        }
    return NULL;
}

/* FNV-1a */
static ssize_t add_to_hash(void *state, const char *bytes, size_t count)
{
    uint64_t *hash = state;
    for (size_t i = 0; i < count; i++)
        *hash = (*hash ^ (uint8_t)bytes[i]) * 0x100000001b3;
    return (ssize_t)count;
}

uint64_t settings_hash(const struct settings *settings, const struct geometry *geometry)
{
    uint64_t hash = 0xcbf29ce484222325;
    FILE *file = or_exit(fopencookie(&hash, "w", (cookie_io_functions_t){.write = add_to_hash}));
    settings_write(settings, file);
    for (const struct tube *tube = geometry->tube; tube < geometry->tube + geometry->channel_count; tube++)
        fprintf(file, "%a %a %a %u %u %u %u %u %u\n", tube->x_mm, tube->y_mm, tube->t0_ns, tube->disk,
                tube->state, tube->fine.first, tube->fine.last, tube->reference_fine.first,
                tube->reference_fine.last);
    fwrite(geometry->source, sizeof(*geometry->source), geometry->source_count, file);
    if (settings->straws.map)
        fwrite(settings->straws.map, sizeof(struct straw_map), 1, file);
    fclose(file);
    return hash;
}
