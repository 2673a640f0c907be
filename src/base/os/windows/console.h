// tine writes UTF-8 and escape sequences. The settings for those belong to the console, which a
// target and the shell share.
#ifndef TINE_BASE_OS_WINDOWS_CONSOLE_H
#define TINE_BASE_OS_WINDOWS_CONSOLE_H

// Any thread may call these, any number of times.
void tine_console_borrow(void);
void tine_console_give_back(void);

#endif
