// A library whose one busy function is named by -DNAME.
#include "work.h"

#ifndef NAME
#define NAME plugin_work
#endif

double run(double seconds);

OWN_FRAME static double NAME(double seconds)
{
    return spin_for(seconds);
}

OWN_FRAME double run(double seconds)
{
    return NAME(seconds);
}
