// Ctrl-C, Ctrl-Break and the closing of the console, for as long as a collection or the server
// answers them. Every process on the console is told of these, so a launched target has them
// already.
#ifndef TINE_COLLECT_WINDOWS_INTERRUPTS_H
#define TINE_COLLECT_WINDOWS_INTERRUPTS_H

#include "base/os/windows/api.h"

void tine_interrupts_take(void);
void tine_interrupts_give_back(void);

// Is signalled once for each.
HANDLE tine_interrupts_event(void);
// Whether Windows will end this process within seconds.
bool tine_interrupts_are_final(void);

#endif
