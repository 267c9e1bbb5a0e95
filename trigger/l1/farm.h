/* The software levels' data path. A receiver for each queue builds events into batches, any free worker
 * judges a batch, and one other thread, the collector, takes the batches back in their order.
 *
 *   port -> receiver -> cycle of batches -> collector
 *                          ^       |
 *                          workers v                                                                       */
#pragma once

#include "dpdk-rx/port.h"
#include "gpu-pipe/levels/levels.h"
#include "rt-config/thread.h"
#include "trigger/l1/geometry_fit.h"
#include "trigger/summary.h"

struct farm_batch {
    uint32_t burst;
    const struct settings *settings; /* that judge it */
    size_t count, bytes, text_bytes;
    uint64_t flagged_fragments, unmapped_straw_hits;
    struct geometry_fit fit;
    struct mep_event *events;
    uint8_t *meps;
    char *text;
    atomic_bool judged;
};

struct farm_config {
    const struct settings *settings;
    const struct geometry *geometry;
    const struct mep_sources *sources;
    const struct books *earlier; /* from which it counts on */
    struct port **ports;         /* that are open by the first poll */
    size_t port_count;           /* with none there is one queue, and the caller offers the input */
    unsigned workers, threads_a_worker;
    double speed; /* that the timeouts are divided by; 0 for an input without times */

    /* May be NULL. A worker calls it to add at most `text_bytes` to the batch's text, about event `index` of
     * `work`. It returns the new end. */
    char *(*describe)(char *end, const struct settings *settings, const struct mep_event *event,
                      const struct level_work *work, size_t index);
    size_t text_bytes;

    /* Without ports: called whenever there is something to judge and collect, so that nothing is shed. */
    void (*make_room)(void *context);
    void *context;
};

struct farm;

/* Fails as levels_open() does. `config` is copied; what it points to must stay. */
int farm_open(struct farm **opened, const struct farm_config *config);
void farm_close(struct farm *farm);

enum backend farm_backend(const struct farm *farm);

/* A worker's poll blocks while it judges one batch. */
struct rt_task farm_receiver(struct farm *farm, unsigned queue);
struct rt_task farm_worker(struct farm *farm, unsigned worker);

/* Without ports: an Ethernet frame, a bare MEP, or an event that was stored. Times never go back. */
void farm_offer_frame(struct farm *farm, const uint8_t *frame, size_t length, int64_t now_ns);
void farm_offer_mep(struct farm *farm, const uint8_t *mep, size_t length);
void farm_offer_event(struct farm *farm, const struct mep_event *stored);

/* Without ports: the next stored event begins a burst. */
void farm_end_stored_burst(struct farm *farm);

/* The rest is the collector's. */

/* Copies the settings, which judge all but the bursts that are under way; or fails as levels_check() does. */
int farm_offer_settings(struct farm *farm, const struct settings *settings, uint32_t *bursts_before);

/* Those of the present burst, or between bursts the last one's. */
const struct settings *farm_settings_in_force(const struct farm *farm);

/* That have begun, and that farm_next_burst() has yet to give. */
uint32_t farm_bursts_under_way(const struct farm *farm);

/* Ends the burst with what has been received. Collecting must go on until farm_is_drained(). If the run
 * `goes_on` with another farm, a burst that is cut short is a loss. */
void farm_drain(struct farm *farm, bool goes_on);
bool farm_is_drained(const struct farm *farm);

/* The next judged batch, valid until the next call; or NULL. Its events are counted. */
const struct farm_batch *farm_collect(struct farm *farm);

/* The collector's own books, for what it does with the events. */
struct books *farm_own_books(struct farm *farm);

struct farm_burst {
    uint32_t burst;
    int64_t first_event, last_event;
    int64_t first_ns, last_ns; /* when its packets came */
    bool saw_end;
    bool is_cut_by_run; /* a live run began or ended inside it, which the books do not count */
    const struct settings *settings;
    struct books books; /* since the burst before */
};

/* True once for each burst, when all its batches have been collected. */
bool farm_next_burst(struct farm *farm, struct farm_burst *burst);

/* Of the whole run, at this moment. */
void farm_books(struct farm *farm, struct books *books);

/* Why a worker could not judge, after which events are kept as faulted; or NULL. */
const char *farm_fault(const struct farm *farm);

/* The processor time that the workers took. Call it once they have stopped. */
struct farm_effort farm_effort(const struct farm *farm);
