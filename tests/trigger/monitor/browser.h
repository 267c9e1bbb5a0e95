/* Headless Chromium, driven through chromedriver. */
#pragma once

#include "tests/support/support.h"

/* Harmless if it is open. Skips the test where either program is absent. */
void browser_open(void);
void browser_go(const char *url);

void browser_resize(int width_px, int height_px);

/* With a finger, at that place in the element, as shares of its width and height. */
void browser_tap(const char *selector, double across, double down);

/* A teardown for cmocka; harmless if none is open. */
int browser_close(void **state);

/* The value of a JavaScript expression, which lives until the test program ends. It may use text(selector),
 * and pixels(selector, red, green, blue), which counts those of a canvas in that colour. */
json_t *browser_value(const char *expression);

/* Waits until the expression is true. */
void browser_await(const char *expression);
