// Rows for the views' tables of parameters.
#ifndef TINE_VIEW_PARAMETERS_H
#define TINE_VIEW_PARAMETERS_H

#include "base/parameter.h"

// clang-format off
#define TINE_TAKES_FLAG(title) {.name = (title)}
#define TINE_TAKES_TEXT(title) {.name = (title), .kind = TINE_PARAMETER_TEXT}
#define TINE_TAKES_CHOICE(title, ...) \
    {.name = (title), .kind = TINE_PARAMETER_CHOICE, .choices = TINE_CHOICES(__VA_ARGS__)}
#define TINE_TAKES_INTEGER(title, usual, highest) \
    {.name = (title), .kind = TINE_PARAMETER_INTEGER, .fallback = #usual, .most = (highest)}
#define TINE_TAKES_NUMBER(title, usual, highest) \
    {.name = (title), .kind = TINE_PARAMETER_NUMBER, .fallback = (usual), .most = (highest)}

#define TINE_TAKES_FORMAT TINE_TAKES_CHOICE("format", "json", "csv")
// What tables take on the command line too.
#define TINE_TAKES_TABLE \
    TINE_TAKES_TEXT("group-by"), TINE_TAKES_TEXT("sort-asc"), TINE_TAKES_TEXT("sort-desc"), \
    TINE_TAKES_CHOICE("show-as", "values", "samples", "percent"), TINE_TAKES_FORMAT
// clang-format on

#endif
