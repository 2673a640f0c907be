#include "remote/stages.h"

#include <string.h>

enum {
    SSH_FAILED = 255
};

// The first that matches counts. OpenSSH translates none of its messages.
static const struct {
    const char *signs[3];
    const char *stage, *fault, *remedy;
    enum tine_code code;
    bool shows_trial; // The remedy ends with a command that tries ssh alone.
} stages[] = {
    {{"Could not resolve hostname"},
     "name lookup",
     "has no address that this machine can find",
     "check the spelling, or give its IP address, or a HostName in ~/.ssh/config",
     TINE_NOT_FOUND,
     false},
    {{"Connection refused"},
     "connection refused",
     "has no ssh server on that port",
     "start sshd there, or give its port as ssh:USER@HOST:PORT",
     TINE_FAILED,
     false},
    {{"timed out"},
     "connection timed out",
     "does not answer: it is down, or a firewall drops that port",
     "try another port, as in ssh:USER@HOST:443, or a ProxyJump in ~/.ssh/config; "
     "-target-timeout waits longer",
     TINE_FAILED,
     false},
    {{"No route to host", "Network is unreachable"},
     "no route",
     "is on a network that this machine cannot reach",
     "check the address, and any VPN or ProxyJump that it needs",
     TINE_FAILED,
     false},
    {{"HOST IDENTIFICATION HAS CHANGED"},
     "host key",
     "shows another key than it did before: it was set up anew, or someone is in between",
     "only if its owner confirms the new key, remove the old one with ssh-keygen -R, and run",
     TINE_DENIED,
     true},
    {{"Host key verification failed"},
     "host key",
     "has a key that you have not accepted",
     "check its fingerprint and accept it once, in a terminal",
     TINE_DENIED,
     true},
    {{"Permission denied (", "Too many authentication failures"},
     "login",
     "did not let you in",
     "check the user's name, and install your key with ssh-copy-id or load it with ssh-add; "
     "ssh asks for a password only in a terminal. To see what it tries",
     TINE_DENIED,
     true},
    {{"_exchange_identification", "Unable to negotiate", "Connection closed by"},
     "handshake",
     "answered, but not as an ssh server that will talk to this client",
     "check the port. To see the exchange",
     TINE_FAILED,
     true},
};

tine_error *tine_stage_explain(const tine_address *address, int status, const char *said)
{
    const char *host = tine_address_host(address);
    TINE_AUTO_FREE char *trial =
        address->port ? tine_format("ssh -v -p %u %s uname", address->port, address->destination)
                      : tine_format("ssh -v %s uname", address->destination);
    for (size_t i = 0; status == SSH_FAILED && i < TINE_COUNT(stages); i++) {
        for (size_t j = 0; j < TINE_COUNT(stages[i].signs) && stages[i].signs[j]; j++) {
            if (!strstr(said, stages[i].signs[j]))
                continue;
            tine_error *err =
                tine_error_new(stages[i].code, "%s: %s %s", stages[i].stage, host, stages[i].fault);
            return stages[i].shows_trial ? tine_error_remedy(err, "%s: %s", stages[i].remedy, trial)
                                         : tine_error_remedy(err, "%s", stages[i].remedy);
        }
    }
    if (status == SSH_FAILED || status < 0)
        return tine_error_remedy(tine_error_new(TINE_FAILED, "ssh could not connect to %s", host),
                                 "to see why: %s", trial);
    return tine_error_remedy(
        tine_error_new(TINE_UNSUPPORTED,
                       "shell: the login on %s ended with status %d, and ran no sh", host, status),
        "tine needs a Linux account that may run commands, so that this works: %s", trial);
}
