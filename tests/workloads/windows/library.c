// A DLL with one function, called what -DNAME says.
#include "../work.h"

#ifndef NAME
#define NAME in_library
#endif

__declspec(dllexport) void NAME(long rounds);
void NAME(long rounds)
{
    spin(rounds);
}
