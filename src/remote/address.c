#include "remote/address.h"

#include "base/text.h"

#define SCHEME "ssh:"
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+"

static tine_error *refuse(const char *text, const char *fault)
{
    return tine_error_remedy(tine_error_new(TINE_USAGE, "-target-system '%s': %s", text, fault),
                             "write ssh:USER@HOST or ssh:USER@HOST:PORT, or name a Host of "
                             "~/.ssh/config as ssh:NAME");
}

tine_error *tine_address_parse(const char *text, tine_address *out)
{
    if (!tine_text_starts_with(text, SCHEME))
        return refuse(text, "tine reaches other machines only through ssh");
    const char *user = text + strlen(SCHEME);
    user += tine_text_starts_with(user, "//") ? 2 : 0;
    const char *at = strrchr(user, '@'), *host = at ? at + 1 : user;
    size_t user_size = (size_t)(host - user);
    if (at && memchr(user, ':', user_size))
        return refuse(SCHEME "...", "tine takes no password; ssh asks for one if it needs it");
    if (at && (at == user || *user == '-' || strspn(user, PLAIN "@") < user_size))
        return refuse(text, "that is no user's name");

    bool is_bracketed = *host == '[';
    host += is_bracketed;
    size_t host_size = strspn(host, is_bracketed ? PLAIN ":%" : PLAIN);
    const char *rest = host + host_size;
    if (!host_size || *host == '-' || (is_bracketed && *rest++ != ']') || (*rest && *rest != ':') ||
        user_size + host_size > TINE_DESTINATION_LIMIT)
        return refuse(text, "that is no host's name");
    uint64_t port = 0;
    if (*rest && (!tine_text_to_integer(rest + 1, &port) || !port || port > UINT16_MAX))
        return refuse(text, "a port is from 1 to 65535, and an IPv6 address goes in brackets");

    *out = (tine_address){.port = (uint16_t)port};
    memcpy(out->destination, user, user_size);
    memcpy(out->destination + user_size, host, host_size);
    return NULL;
}

const char *tine_address_host(const tine_address *address)
{
    const char *at = strrchr(address->destination, '@');
    return at ? at + 1 : address->destination;
}
