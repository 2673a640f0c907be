// The public headers, as the library itself sees them.
#ifndef TINE_AGENTS_API_EXPORTED_H
#define TINE_AGENTS_API_EXPORTED_H

#ifdef _WIN32
#define TINE_API __declspec(dllexport)
#else
#define TINE_API __attribute__((visibility("default")))
#endif

#include <VtuneApi.h>
#include <tine.h>

#endif
