/* Everything that the settings file can say. A key's name is unique across sections. */
#pragma once

#include "common/geometry/geometry.h"
#include "common/physics/menu_settings.h"
#include "common/physics/physics_settings.h"
#include "common/settings/farm_settings.h"
#include "common/settings/finder_settings.h"
#include "common/settings/input_settings.h"
#include "common/settings/l0tp_settings.h"
#include "common/settings/monitor_settings.h"
#include "common/settings/straw_settings.h"

C_API_BEGIN

struct detector_settings {
    char geometry[VALUE_TEXT_BYTES]; /* empty for the built-in one */
    double merge_window_ns;
    double board_sound_share;
};

enum { MTU_MAX = 9000 };

struct network_settings {
    uint32_t ip;
    uint64_t udp_port, source_id;
    int queues_log2;
    uint64_t mtu;
    uint32_t l0tp_ip; /* these two are zero to answer whoever sends the boards' packets */
    uint8_t l0tp_mac[6];
    enum l0tp_vlan { L0TP_VLAN_BOARDS, L0TP_VLAN_NONE } l0tp_vlan;
    uint64_t l0tp_port, mtp_source_id;
    uint64_t mtp_delay_frames;
    double mtp_offset_ns;
    bool fix_checksums;
    char eal[VALUE_TEXT_BYTES];
    warptrig_decode_fn *decode; /* no key: plugin_load() sets it, and the next */
    size_t decoder_state_bytes;
};

#define MODE_NAMES "resident|launch|stream"
enum pipe_mode { MODE_RESIDENT, MODE_LAUNCH, MODE_STREAM };

enum event_warps {
    EVENT_WARPS_AUTO,
    EVENT_WARPS_1,
    EVENT_WARPS_2,
    EVENT_WARPS_4,
    EVENT_WARPS_8,
    EVENT_WARPS_16,
    EVENT_WARPS_32
};

struct trigger_settings {
    enum pipe_mode mode;
    char gpus[VALUE_TEXT_BYTES];
    uint64_t workers; /* 0 to choose */
    enum event_warps event_warps;
    uint64_t batch_events;
    double batch_wait_us;
    double deadline_us;
    uint64_t lag_frames;
    double spill_s;
    char choke_file[VALUE_TEXT_BYTES];
};

struct host_settings {
    char cores[VALUE_TEXT_BYTES]; /* a list such as "2-5,8"; empty lets rt-config plan */
    uint64_t priority;            /* SCHED_FIFO's; 0 keeps the normal scheduler */
};

enum { SETTINGS_MODEL_BYTES = 7168 };

struct settings {
    struct detector_settings detector;
    struct input_settings input;
    struct finder_settings finder;
    struct physics_settings physics;
    struct menu_settings menu;
    struct straw_settings straws;
    struct network_settings network;
    struct trigger_settings trigger;
    struct farm_settings farm;
    struct monitor_settings monitor;
    struct host_settings host;
    struct l0tp_settings l0tp; /* L2 must know the masks too */

    /* The same file has the models' sections. They are fpga-sim's, and are only carried here. */
    const struct settings_section *model_sections;
    uint64_t model_storage[SETTINGS_MODEL_BYTES / sizeof(uint64_t)];
};

/* A list of these ends with one that has no name. */
struct settings_section {
    const char *name;
    const struct value_spec *table;
    size_t offset;                                     /* of its struct, in struct settings */
    int (*parse_phrase)(void *section, size_t offset); /* called once a VALUE_PHRASE has its text */
};

/* See settings_default() in fpga-sim/settings/models.h. */
void settings_init(struct settings *settings, const struct settings_section *model_sections);

/* Lays an INI file over `settings`. An error names the file and the line. */
int settings_read(struct settings *settings, const char *path);

/* Sets one key, whatever its section. */
int settings_set(struct settings *settings, const char *key, const char *text);

/* Writes them as a file that settings_read() takes back. */
void settings_write(const struct settings *settings, FILE *file);

/* The same, for free(). All settings have the same keys on the same lines. */
char *settings_text(const struct settings *settings);

/* How much of the settings that were stored with data is taken over. Those of the host never are. */
enum settings_scope {
    SCOPE_EVENTS, /* what it takes to read and judge the events; for a command that sends them anew */
    SCOPE_RUN,    /* the addresses, queues and timing of the run too */
};

/* Lays a text of settings_write() over `settings`. Unlike settings_read() it takes lines of any length, and
 * leaves paths as they are. An error names the key or the line. */
int settings_take_stored(struct settings *settings, const char *text, enum settings_scope scope);

/* The first key whose values differ; NULL if none does. */
const char *settings_first_difference(const struct settings *a, const struct settings *b);

/* Changes when any setting or any tube does. */
uint64_t settings_hash(const struct settings *settings, const struct geometry *geometry);

/* That key's section and its row; NULL for an unknown key. */
const char *settings_section_name(const struct settings *settings, const char *key);
const struct value_spec *settings_spec(const struct settings *settings, const char *key);

/* The row of a key that is none of the models'. */
const struct value_spec *settings_own_spec(const char *key);

static inline enum input settings_input(const struct settings *settings)
{
    return settings->network.decode ? INPUT_PLUGIN : settings->input.input;
}

/* Whether L0 listens on that UDP port. TRB3s have one each, and a plugin chooses its own. */
static inline bool settings_takes_port(const struct settings *settings, uint16_t port)
{
    enum { QUEUE_PORTS = 8, TRB3_FIRST_PORT = 50000, TRB3_PORTS = 1024 };
    return settings->network.decode || (uint16_t)(port - settings->network.udp_port) < QUEUE_PORTS ||
           (settings->input.input == INPUT_TRB3 && (uint16_t)(port - TRB3_FIRST_PORT) < TRB3_PORTS);
}

static inline struct apparatus settings_apparatus(const struct settings *settings)
{
    return apparatus_of(&settings->physics, settings->finder.radius_max_mm);
}

static inline int settings_menu(struct menu *menu, const struct settings *settings, enum menu_level level)
{
    return menu_make(menu, &settings->menu, level, settings_apparatus(settings));
}

C_API_END
