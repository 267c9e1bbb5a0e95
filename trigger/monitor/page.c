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

const struct page_file page_files[] = {
    {"/", "text/html; charset=utf-8", index_html},
    {"/style.css", "text/css; charset=utf-8", style_css},
    {"/page.js", "text/javascript; charset=utf-8", page_js},
    {"/draw.js", "text/javascript; charset=utf-8", draw_js},
    {0},
};
