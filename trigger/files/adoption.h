/* The settings and the geometry that were stored with an input, in a file of accepted events or beside a
 * recording, are the defaults for reading it. */
#pragma once

#include "common/input/paths.h"
#include "common/settings/settings.h"
#include "common/straws/straws.h"
#include "formats/accepted/reader.h"

/* What the user gave, which goes on top. */
struct given_settings {
    int (*lay)(const void *context, struct settings *settings);
    const void *context;
};

/* Lays them on, and then sets the defaults that depend on them. */
int given_settings_lay(struct given_settings given, struct settings *settings);

/* The same. *names_geometry tells whether they do; if not, the settings are left with the built-in one. */
int given_settings_lay_apart(struct given_settings given, struct settings *settings, bool *names_geometry);

/* One stored set, with the given settings on top. */
struct resolved {
    struct settings settings;
    struct geometry geometry;   /* if has_geometry */
    bool has_geometry;          /* one is needed, and none was given */
    bool holds_geometry;        /* the file has it, and not only its name */
    bool lacks_plugin;          /* it was judged by a custom finder, and none was given */
    struct straw_map straw_map; /* that the settings may point to */
};

/* Set the first five, and zero the rest. It is large, and must not move. */
struct adoption {
    struct given_settings given;
    struct settings *settings; /* in force: at first the given ones on top of the defaults */
    enum settings_scope scope;
    bool needs_geometry;
    bool only_describes; /* nothing that is stored in a file of accepted events is a failure */

    char path[PATH_MAX + 16]; /* of the file whose set is `first`; empty if no input has any */
    bool has_burst;
    struct resolved first, later;
    struct settings wanted;
};

/* Makes the settings in force afresh, from those of the first input that has any. Fails if others are stored
 * later that one run cannot follow. */
int adoption_take(struct adoption *adoption, struct paths inputs);

/* Resolves the reader's MEP_ITEM_SETTINGS into `settings`. Fails unless these agree with those in force in
 * the geometry, [detector], [finder] and [straws]. */
int adoption_follow(struct adoption *adoption, const struct mep_reader *reader, struct settings *settings);

/* Gives the geometry in force: the stored one, or else the one that the settings name. */
int adoption_geometry(const struct adoption *adoption, struct geometry *geometry);

void adoption_release(struct adoption *adoption);
