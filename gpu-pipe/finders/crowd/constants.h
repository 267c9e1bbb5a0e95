/* The constants of the search in crowded events. They were fitted together, on our own simulation of a
 * collision's crowd and of NA62's heavy events. Lengths are in units of the largest ring's radius, and
 * densities in those of model.h. */
#pragma once

/* Each round takes every SEED_STRIDEth point as a seed, unless a ring explains it or it is lonely: with fewer
 * than LONELY_SHARE of an electron's hits within LONELY_REACH. The last rounds only refit. */
enum { SEED_STRIDE = 12, SEED_ROUNDS = 5, ROUNDS = 6 };
#define SEED_DENSITY 0.818F
#define LONELY_REACH 0.974F
#define LONELY_SHARE 0.395F

/* Guesses go through the seed and two partners, which are neighbours that are not too near or too well
 * explained. Their band is narrower than a ring's. The others are as GUESS_LARGEST, DENSITY_HOPED and
 * RADIUS_BONUS in guess.h. */
#define PARTNERS_SHARE_MIN 0.293F /* of an electron's hits */
#define NEIGHBOUR_REACH 2.03F
#define PARTNER_SQUARE_MIN 0.428F
#define PARTNER_DENSITY 0.58F
#define PROPOSAL_SHARPNESS 1.07F
#define PROPOSAL_STRAYS 0.0784F /* the share of the neighbours that are taken for strays */
#define PROPOSAL_LARGEST 1.07F
#define PROPOSAL_HOPED 0.662F
#define PROPOSAL_BONUS 11.3F
#define PROPOSAL_SCORE_MIN 0.605F /* for each of an electron's hits */

/* A proposal claims the points within so many bands. To a worse proposal they seem to have this density. */
#define CLAIM_BANDS 0.655F
#define CLAIMED_DENSITY 7.51F

/* The strays' density about a ring: from all points off its band, from those that no ring explains, from the
 * settings, and the least. */
#define STRAYS_OF_ALL 0.0557F
#define STRAYS_OF_UNEXPLAINED 0.9F
#define STRAYS_OF_SETTING 0.2F
#define STRAYS_MIN 0.109F
#define UNEXPLAINED_DENSITY 0.291F

/* A ring costs this much, and more for each hit of an electron, for each hit that its size promises, and for
 * the strays' density. Each hit that it owns takes some off, as a ring may be brighter than promised. */
#define COST_OF_RING 1.23F
#define COST_OF_ELECTRON_HIT 0.529F
#define COST_OF_PROMISED_HIT 0.7F
#define COST_OF_STRAYS 12.0F
#define CREDIT_OF_OWN_HIT 1.36F

/* So does the share of all tubes that could be seeds, beyond the usual one. */
#define COST_OF_NOISE 170.0F
#define COST_OF_NOISE_MAX 9.0F
#define NOISE_SHARE_USUAL 0.02F

/* Signs of a fake cost more: hits that scatter across the band, hits that bunch on opposite sides, and a
 * radius below RADIUS_SLOW. */
#define COST_OF_MISSES 4.74F
#define COST_OF_BUNCHING 0.883F
#define COST_OF_SLOWNESS 25.0F
#define RADIUS_SLOW 0.92F

/* A proposal has yet to be fitted, and is taken if its worth falls short by no more than this. */
#define WORTH_DOUBT 4.1F

/* As PRIOR_HITS_SEARCH in model.h. */
#define PRIOR_HITS_CROWD 6.33F

/* A ring is left alone once a fit moves it by less than so many bands, if it is worth this much. */
#define STILL_BANDS 0.0555F
#define WORTH_SAFE 14.5F

/* Rings may be fighting over the same points if the square of their centres' distance is below this. */
#define RIVAL_SQUARE 5.8F
