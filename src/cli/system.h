// What the front end needs of the operating system. The build links one system's implementation.
#ifndef TINE_CLI_SYSTEM_H
#define TINE_CLI_SYSTEM_H

#include "base/memory.h"

// Call first. Changes nothing that a target would inherit.
void tine_system_prepare(void);

bool tine_system_is_terminal(FILE *stream);
// The width of the terminal behind `stream`; 0 if there is none.
size_t tine_system_columns(FILE *stream);

// Whether Ctrl-C was pressed. While a job keeps asking, the first press waits for it to stop in
// good order. At any other time a press ends tine at once.
bool tine_system_poll_interrupt(uint64_t now);
// While this is set, one press is left to the program that feeds our input, so that it can finish.
void tine_system_excuse_interrupt(bool is_excused);
// If Ctrl-C was pressed, ends tine so that a calling script stops too.
void tine_system_pass_interrupt(void);

#endif
