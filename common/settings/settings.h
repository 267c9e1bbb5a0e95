/* Everything that the settings file can say. A key's name is unique across sections. */
#pragma once

#include "common/geometry/geometry.h"
#include "common/physics/menu_settings.h"
#include "common/physics/physics_settings.h"
#include "common/settings/board_settings.h"
#include "common/settings/card_settings.h"
#include "common/settings/farm_settings.h"
#include "common/settings/fault_settings.h"
#include "common/settings/finder_settings.h"
#include "common/settings/kaon_settings.h"
#include "common/settings/l0tp_settings.h"
#include "common/settings/monitor_settings.h"
#include "common/settings/straw_settings.h"

C_API_BEGIN

struct detector_settings {
    char geometry[VALUE_TEXT_BYTES]; /* empty for the built-in one */
    double merge_window_ns;
};

struct network_settings {
    uint32_t ip;
    uint64_t udp_port, source_id;
    int queues_log2;
    uint64_t mtu;
    uint32_t l0tp_ip; /* these two are zero to answer whoever sends the boards' packets */
    uint8_t l0tp_mac[6];
    uint64_t l0tp_port, mtp_source_id;
    uint64_t mtp_delay_frames;
    double mtp_offset_ns;
    char eal[VALUE_TEXT_BYTES];
    warptrig_decode_fn *decode; /* no key: plugin_load() sets it */
};

#define MODE_NAMES "resident|launch|stream"
enum pipe_mode { MODE_RESIDENT, MODE_LAUNCH, MODE_STREAM };

struct trigger_settings {
    enum pipe_mode mode;
    char gpus[VALUE_TEXT_BYTES];
    uint64_t workers; /* 0 to choose */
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

struct settings {
    struct detector_settings detector;
    struct finder_settings finder;
    struct physics_settings physics;
    struct menu_settings menu;
    struct straw_settings straws;
    struct network_settings network;
    struct trigger_settings trigger;
    struct farm_settings farm;
    struct monitor_settings monitor;
    struct host_settings host;
    struct kaon_settings kaons;
    struct card_settings card;
    struct board_settings boards;
    struct fault_settings faults;
    struct l0tp_settings l0tp;
};

void settings_default(struct settings *settings);

/* Lays an INI file over `settings`. An error names the file and the line. */
int settings_read(struct settings *settings, const char *path);

/* Sets one key, whatever its section. */
int settings_set(struct settings *settings, const char *key, const char *text);

/* Writes them as a file that settings_read() takes back. */
void settings_write(const struct settings *settings, FILE *file);

/* The first key whose values differ; NULL if none does. */
const char *settings_first_difference(const struct settings *a, const struct settings *b);

/* Changes when any setting or any tube does. */
uint64_t settings_hash(const struct settings *settings, const struct geometry *geometry);

/* That key's section and its row; NULL for an unknown key. */
const char *settings_section(const char *key);
const struct value_spec *settings_spec(const char *key);

C_API_END
