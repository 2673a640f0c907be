#include "view/page.h"

#include "base/json.h"
#include "base/os/random.h"
#include "view/job.h"

// The build makes these from web/.
extern const char tine_web_app_js[], tine_web_app_css[];

enum {
    SOURCES_KEPT = 20,
    SOURCES_TRIED = 100
};

char *tine_page_policy(const char *nonce, const char *source)
{
    return tine_format("default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%s'; "
                       "img-src data:; connect-src %s; base-uri 'none'; form-action 'none'",
                       nonce, nonce, source);
}

// `data` is JSON, or NULL for the page of a server.
static void write_document(const char *nonce, const tine_buffer *data, tine_buffer *to)
{
    TINE_AUTO_FREE char *policy = tine_page_policy(nonce, data ? "'none'" : "'self'");
    tine_buffer_printf(to,
                       "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                       "<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                       "<title>tine</title>\n<link rel=\"icon\" href=\"data:,\">\n"
                       "<style nonce=\"%s\">%s</style>\n</head>\n<body>\n"
                       "<noscript>This page needs JavaScript.</noscript>\n<div id=\"app\"></div>\n",
                       policy, nonce, tine_web_app_css);
    if (data) {
        tine_buffer_puts(to, "<script type=\"application/json\" id=\"tine-export\">");
        // In JSON a < can only be inside a string. Without any, no name can end the element.
        TINE_EACH (byte, data) {
            if (*byte == '<')
                tine_buffer_puts(to, "\\u003c");
            else
                TINE_PUSH(to, *byte);
        }
        tine_buffer_puts(to, "</script>\n");
    }
    tine_buffer_printf(to, "<script nonce=\"%s\">%s</script>\n</body>\n</html>\n", nonce,
                       tine_web_app_js);
}

void tine_page_write(const char *nonce, tine_buffer *to)
{
    write_document(nonce, NULL, to);
}

typedef struct {
    tine_viewer *viewer;
    const tine_selection *selection;
    const tine_search_dirs *search;
} exporter;

// `settings` are names and values in turn, and end with NULL.
static tine_error *ask(const exporter *e, const char *view, const char *const *settings,
                       tine_buffer *to)
{
    tine_view_request request = {.search = *e->search};
    tine_error *err = tine_view_request_start(view, &request);
    for (; !err && *settings; settings += 2)
        err = tine_view_request_set(&request, settings[0], settings[1]);
    if (!err && request.view->selects)
        request.selection = *e->selection;
    if (!err)
        err = tine_view_write(e->viewer, &request, to);
    TINE_RELEASE(&request.values);
    return err;
}

// Asks with less and less of the tree open, until all of it is one page.
static tine_error *add_tree(const exporter *e, const char *view, tine_buffer *to)
{
    static const char *const shares[] = {"0.1", "0.3", "1", "3", "10", "30", ""};
    for (size_t i = 0;; i++) {
        TINE_AUTO_BUFFER head = {0};
        tine_error *err = ask(
            e, view, TINE_CHOICES("expand", shares[i], "expand-any", "true", "limit", "0"), &head);
        if (err)
            return err;
        json_auto_t *answer = json_loads(tine_buffer_string(&head), 0, NULL);
        if (!*shares[i] || json_integer_value(json_object_get(answer, "row_count")) <= 10000)
            return ask(e, view,
                       TINE_CHOICES("expand", shares[i], "expand-any", "true", "limit", "10000"),
                       to);
    }
}

static tine_error *add_sources(const exporter *e, tine_buffer *to)
{
    TINE_AUTO_BUFFER text = {0};
    tine_error *err = ask(e, "bottom-up", (const char *const[]){NULL}, &text);
    json_auto_t *answer = json_loads(tine_buffer_string(&text), JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *rows = json_object_get(answer, "rows");
    tine_buffer_puts(to, "{");
    for (size_t i = 0, kept = 0; i < SOURCES_TRIED && kept < SOURCES_KEPT; i++) {
        const char *id = json_string_value(json_object_get(json_array_get(rows, i), "function"));
        if (!id)
            continue;
        text.count = 0;
        if ((err = ask(e, "source", TINE_CHOICES("function", id), &text)))
            return err;
        json_auto_t *source = json_loads(tine_buffer_string(&text), JSON_DECODE_INT_AS_REAL, NULL);
        if (json_array_size(json_object_get(source, "rows")))
            tine_buffer_printf(to, "%s\"%s\": %s", kept++ ? ", " : "", id,
                               tine_buffer_string(&text));
    }
    tine_buffer_puts(to, "}");
    return err;
}

static tine_error *gather(const exporter *e, tine_buffer *to)
{
    static const struct {
        const char *member, *view, *settings[3];
    } parts[] = {
        {"result", "", {0}},
        {"summary", "summary", {0}},
        {"symbols", "symbols", {0}},
        {"flame", "flame", {0}},
        {"flame-inverted", "flame", {"invert", "true"}},
    };
    static const char *const trees[] = {"bottom-up", "top-down"};
    TINE_AUTO_BUFFER described = {0};
    tine_selection_describe(e->selection, &described);
    json_auto_t *selection = tine_json_text(tine_buffer_string(&described));
    TINE_AUTO_FREE char *text = json_dumps(selection, JSON_ENCODE_ANY);
    tine_buffer_printf(to, "{\"selection\": %s", text);
    tine_error *err = NULL;
    for (size_t i = 0; !err && i < TINE_COUNT(parts); i++) {
        tine_buffer_printf(to, ", \"%s\": ", parts[i].member);
        err = ask(e, parts[i].view, parts[i].settings, to);
    }
    for (size_t i = 0; !err && i < TINE_COUNT(trees); i++) {
        tine_buffer_printf(to, ", \"%s\": ", trees[i]);
        err = add_tree(e, trees[i], to);
    }
    tine_buffer_puts(to, ", \"sources\": ");
    if (!err)
        err = add_sources(e, to);
    tine_buffer_puts(to, "}");
    return err;
}

tine_error *tine_page_export(tine_viewer *viewer, const tine_selection *selection,
                             const tine_search_dirs *search, tine_buffer *to)
{
    TINE_AUTO_BUFFER data = {0};
    tine_secret nonce;
    tine_error *err = gather(&(exporter){viewer, selection, search}, &data);
    if (!err && !(err = tine_secret_make(&nonce)))
        write_document(nonce.text, &data, to);
    return err;
}
