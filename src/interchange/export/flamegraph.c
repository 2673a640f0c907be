#include "base/text.h"
#include "interchange/export/common.h"
#include "interchange/export/name_tree.h"

#include <inttypes.h>

// In pixels. The script below repeats these.
enum {
    WIDTH = 1200,
    ROW_HEIGHT = 16,
    HEAD_HEIGHT = 48,
    LETTER_WIDTH = 7
};
#define NARROWEST 0.05

static const char style[] = "<style>text{font:11.5px monospace;pointer-events:none}"
                            "g{cursor:pointer}g:hover rect{stroke:#000}"
                            ".found rect{fill:#d05ce3}</style>\n";

// It reads names from the document, so that none is ever part of a script.
static const char script[] =
    "<script><![CDATA[\n"
    "const frames = [...document.querySelectorAll('g')].map(g => {\n"
    "  const [title, rect, text] = g.children;\n"
    "  const name = title.textContent.replace(/ \\([^(]*\\)$/, '');\n"
    "  const [x, y, width] = ['x', 'y', 'width'].map(a => +rect.getAttribute(a));\n"
    "  return {g, rect, text, name, x, y, width};\n"
    "});\n"
    "function zoom(to) {\n"
    "  for (const f of frames) {\n"
    "    const left = Math.max(0, (f.x - to.x) / to.width * 1200);\n"
    "    const width = Math.min(1200, (f.x + f.width - to.x) / to.width * 1200) - left;\n"
    "    f.g.style.display = width * to.width / 1200 > 0.001 ? '' : 'none';\n"
    "    f.g.style.opacity = f.y > to.y ? 0.5 : 1;\n"
    "    f.rect.setAttribute('x', left);\n"
    "    f.rect.setAttribute('width', Math.max(0, width));\n"
    "    f.text.setAttribute('x', left + 3);\n"
    "    const room = Math.floor((width - 6) / 7);\n"
    "    f.text.textContent =\n"
    "        room < 3 ? '' : f.name.length <= room ? f.name : f.name.slice(0, room - 2) + '..';\n"
    "  }\n"
    "}\n"
    "for (const f of frames) f.g.addEventListener('click', () => zoom(f));\n"
    "addEventListener('keydown', event => {\n"
    "  if (event.key != '/') return;\n"
    "  event.preventDefault();\n"
    "  const wanted = prompt('Mark the functions whose names hold:');\n"
    "  for (const f of frames) f.g.classList.toggle('found', !!wanted && "
    "f.name.includes(wanted));\n"
    "});\n"
    "]]></script>\n";

// `text` is already escaped for a terminal.
static void append_xml(tine_buffer *to, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '&' || text[i] == '<' || text[i] == '>')
            tine_buffer_puts(to, text[i] == '&' ? "&amp;" : text[i] == '<' ? "&lt;" : "&gt;");
        else
            TINE_PUSH(to, (uint8_t)text[i]);
    }
}

static void append_label(tine_buffer *to, const char *name, double width)
{
    size_t room = width > 6 ? (size_t)((width - 6) / LETTER_WIDTH) : 0, size = strlen(name);
    if (room < 3)
        return;
    bool is_cut = size > room;
    if (is_cut)
        for (size = room - 2; size && (name[size] & 0xc0) == 0x80;)
            size--;
    append_xml(to, name, size);
    tine_buffer_puts(to, is_cut ? ".." : "");
}

// The hue tells the kind of frame, and the name varies it so that neighbours stand apart.
static void append_colour(tine_buffer *to, const tine_export_job *job, const tine_name_node *node)
{
    unsigned shade = 0;
    for (const char *c = node->name; *c; c++)
        shade = (shade * 31 + (uint8_t)*c) % 61;
    tine_site site = {.kind = TINE_SITE_MARKER};
    if (node->site.index)
        site = tine_query_site(job->query, node->site);
    if (site.kind == TINE_SITE_MARKER)
        tine_buffer_puts(to, "#c8c8c8");
    else if (tine_export_module(job, site.function)->kind == TINE_MODULE_KERNEL)
        tine_buffer_printf(to, "#%02x%02xf0", 110 + shade, 160 + shade);
    else if (site.kind != TINE_SITE_FUNCTION)
        tine_buffer_printf(to, "#f0%02x%02x", 200 + shade / 2, 70 + shade);
    else
        tine_buffer_printf(to, "#f5%02x%02x", 110 + shade, 50 + shade / 2);
}

static const char *unit_name(const tine_export_job *job)
{
    enum tine_unit unit = tine_export_event(job, 0)->unit;
    return unit == TINE_UNIT_NANOSECONDS ? "us" : unit == TINE_UNIT_BYTES ? "bytes" : "events";
}

typedef struct {
    const tine_export_job *job;
    double scale; // Pixels for each unit of weight.
    uint64_t height;
    tine_buffer *text;
} canvas;

static void draw_frame(const canvas *c, const tine_name_node *node, uint64_t start)
{
    double x = (double)start * c->scale, width = (double)node->total * c->scale;
    uint64_t y = c->height - ((uint64_t)node->depth + 1) * ROW_HEIGHT;
    tine_buffer_puts(c->text, "<g><title>");
    append_xml(c->text, node->name, strlen(node->name));
    tine_buffer_printf(c->text,
                       " (%" PRIu64 " %s, %.2f%%)</title><rect x=\"%.4f\" y=\"%" PRIu64
                       "\" width=\"%.4f\" height=\"%d\" fill=\"",
                       tine_name_tree_weight(c->job, node->total), unit_name(c->job),
                       width * 100 / WIDTH, x, y, width, ROW_HEIGHT - 1);
    append_colour(c->text, c->job, node);
    tine_buffer_printf(c->text, "\"/><text x=\"%.1f\" y=\"%" PRIu64 "\">", x + 3, y + 11);
    append_label(c->text, node->name, width);
    tine_buffer_puts(c->text, "</text></g>\n");
}

static void draw_head(const canvas *c)
{
    tine_buffer_printf(c->text,
                       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                       "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %" PRIu64
                       "\" style=\"background:#fff\">\n%s<text x=\"3\" y=\"16\">",
                       WIDTH, c->height, style);
    TINE_AUTO_FREE char *title = tine_export_title(c->job);
    TINE_AUTO_FREE char *heading = tine_format("%s: %s", tine_export_event(c->job, 0)->name, title);
    TINE_AUTO_FREE char *escaped = tine_text_escaped(heading);
    append_label(c->text, escaped, WIDTH);
    tine_buffer_printf(c->text, "</text>\n<text x=\"3\" y=\"32\" fill=\"#666\">%s</text>\n",
                       c->scale > 0 ? "Click to zoom; press / to search. Yellow is inlined, and "
                                      "blue is the kernel."
                                    : "There are no samples to show.");
}

static tine_error *write_flamegraph(const tine_export_job *job)
{
    TINE_AUTO_NAME_TREE tree = {0};
    tine_name_tree_build(job, 0, &tree);
    TINE_AUTO_BUFFER text = {0};
    uint64_t whole = tree.nodes.items[0].total, depth = 0;
    canvas c = {.job = job, .scale = whole ? WIDTH / (double)whole : 0, .text = &text};
    TINE_EACH (node, &tree.nodes)
        if ((double)node->total * c.scale >= NARROWEST)
            depth = TINE_MAX(depth, node->depth);
    c.height = HEAD_HEIGHT + (depth + 1) * ROW_HEIGHT;
    draw_head(&c);

    TINE_AUTO_VEC TINE_VEC(uint64_t) starts = {0}; // Of the next frame at each depth.
    for (size_t i = 0; i < tree.nodes.count; i++) {
        tine_error *err = tine_export_step(job, i, tree.nodes.count);
        if (err)
            return err;
        const tine_name_node *node = &tree.nodes.items[i];
        TINE_EXTEND(&starts, (size_t)node->depth + 2);
        uint64_t start = starts.items[node->depth + 1] = starts.items[node->depth];
        starts.items[node->depth] += node->total;
        if ((double)node->total * c.scale >= NARROWEST)
            draw_frame(&c, node, start);
        tine_export_flush(job, &text, false);
    }
    tine_buffer_printf(&text, "%s</svg>\n", script);
    tine_export_flush(job, &text, true);
    return NULL;
}

const tine_exporter tine_exporter_flamegraph = {
    .name = "flamegraph",
    .alias = "svg",
    .summary = "a flame graph in SVG, which zooms and searches in a browser",
    .takes_groups = true,
    .write = write_flamegraph,
};
