// The browser app as one HTML document.
#ifndef TINE_VIEW_PAGE_H
#define TINE_VIEW_PAGE_H

#include "view/view.h"

// The Content-Security-Policy of a document that was written with `nonce`, for the caller to free.
// `source` is what it may connect to: 'self' or 'none', with the quotes.
char *tine_page_policy(const char *nonce, const char *source);

// Appends the page that talks to a server.
void tine_page_write(const char *nonce, tine_buffer *to);

// Appends a page that holds its own data, and needs no server.
tine_error *tine_page_export(tine_viewer *viewer, const tine_selection *selection,
                             const tine_search_dirs *search, tine_buffer *to);

#endif
