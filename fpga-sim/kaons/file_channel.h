/* A user's own channel: a file's decays, held in the kaon's frame. */
#pragma once

#include "fpga-sim/kaons/products.h"

enum { UNSEEN_IDS_MAX = 8 };

struct file_channel {
    const char *name;       /* of the file, for messages */
    size_t count;           /* of decays with a weight above 0 */
    double weight, weight2; /* the sums of their weights, and of the squares */
    unsigned unseen_count;  /* of the next */
    int32_t
        unseen[UNSEEN_IDS_MAX]; /* the PDG IDs, other than neutrinos', that were taken to leave no trace */
    struct file_decay *decay;
    struct file_product *product;
    size_t decay_room, product_count, product_room;
};

/* Fails, with the line, for what no K+ can decay to or a `struct decay` cannot hold. file_channel_free() must
 * follow, whatever this returns, and `path` must last until then. */
int file_channel_load(struct file_channel *channel, const char *path);
void file_channel_free(struct file_channel *channel);

/* One of the decays, at random by their weights. */
void file_channel_draw(const struct file_channel *channel, struct random *random, struct products *products);
