// A named value that a user may set: an option of a command, or a knob of an analysis. One row
// gives its checks, its default and its help.
#ifndef TINE_BASE_PARAMETER_H
#define TINE_BASE_PARAMETER_H

#include "base/error.h"

enum tine_parameter_kind {
    TINE_PARAMETER_FLAG, // true or false. As an option it takes no value, and has a -no- form.
    TINE_PARAMETER_TEXT,
    TINE_PARAMETER_INTEGER, // Never negative.
    TINE_PARAMETER_NUMBER,  // Never negative.
    TINE_PARAMETER_CHOICE,  // One of `choices`, in any letter case.
};

// A table of these ends with a row that has no name.
typedef struct {
    const char *name;
    char letter; // A second name: 'r' for -r.
    enum tine_parameter_kind kind;
    const char *placeholder; // Stands for the value in help: "DIR".
    const char *help;        // A phrase, without a full stop.
    const char *fallback;    // The default, as a user would type it. May be NULL.
    // Ends with NULL. For a number or an integer, words that stand for 0, such as "unlimited".
    const char *const *choices;
    double least, most; // For a number or an integer. A `most` of 0 sets no bound.

    // For what VTune has and tine does not. Either keeps the row out of the ordinary help.
    const char *needless; // Why it cannot matter here: it is accepted, with this as a note.
    const char *refusal;  // Why any value but the default is an error.
} tine_parameter;

#define TINE_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const tine_parameter *parameter;
    const char *text; // As typed, or a choice as the table spells it. NULL if there is no value.
    uint64_t integer; // Also 1 for a true flag, and the index of a choice.
    double number;
} tine_value;

// Checks `text`, which *out borrows. An error calls the parameter `label`.
tine_error *tine_parameter_parse(const tine_parameter *parameter, const char *label,
                                 const char *text, tine_value *out);

// The default; all zeros if there is none.
tine_value tine_parameter_default(const tine_parameter *parameter);

#endif
