/* The files of page/, built into the binary. */
#include "trigger/monitor/server.h"

static const unsigned char index_html[] = {
#include "trigger/index.html.h"
    0};
static const unsigned char style_css[] = {
#include "trigger/style.css.h"
    0};
static const unsigned char page_js[] = {
#include "trigger/page.js.h"
    0};
static const unsigned char draw_js[] = {
#include "trigger/draw.js.h"
    0};
static const unsigned char detector_js[] = {
#include "trigger/detector.js.h"
    0};
static const unsigned char words_js[] = {
#include "trigger/words.js.h"
    0};

const struct page_file page_files[] = {
    {"/", "text/html; charset=utf-8", index_html},
    {"/style.css", "text/css; charset=utf-8", style_css},
    {"/page.js", "text/javascript; charset=utf-8", page_js},
    {"/draw.js", "text/javascript; charset=utf-8", draw_js},
    {"/detector.js", "text/javascript; charset=utf-8", detector_js},
    {"/words.js", "text/javascript; charset=utf-8", words_js},
    {0},
};
