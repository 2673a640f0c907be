#include "base/parameter.h"

#include "base/suggest.h"
#include "base/text.h"

#include <strings.h>

// The index of `text`, or -1.
static int find_word(const char *const *words, const char *text)
{
    for (int i = 0; words && words[i]; i++)
        if (strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

static tine_error *parse_flag(const char *label, tine_value *value)
{
    int index =
        find_word(TINE_CHOICES("false", "true", "off", "on", "no", "yes", "0", "1"), value->text);
    if (index < 0)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "%s cannot be '%s'", label, value->text),
            "give true or false");
    value->integer = (uint64_t)index % 2;
    value->text = value->integer ? "true" : "false";
    return NULL;
}

static tine_error *parse_choice(const char *label, tine_value *value)
{
    const char *const *words = value->parameter->choices;
    int index = find_word(words, value->text);
    if (index >= 0) {
        value->integer = (uint64_t)index;
        value->text = words[index];
        return NULL;
    }
    TINE_AUTO_VEC tine_choices choices = {0};
    for (; *words; words++)
        TINE_PUSH(&choices, *words);
    return tine_error_context(tine_suggest("value", value->text, &choices), "%s", label);
}

static tine_error *refuse_amount(const char *label, const tine_value *value)
{
    const tine_parameter *parameter = value->parameter;
    TINE_AUTO_BUFFER wanted = {0};
    tine_buffer_printf(&wanted, "give a %snumber from %.15g",
                       parameter->kind == TINE_PARAMETER_INTEGER ? "whole " : "", parameter->least);
    if (parameter->most > 0)
        tine_buffer_printf(&wanted, " to %.15g", parameter->most);
    else
        tine_buffer_puts(&wanted, " up");
    for (const char *const *word = parameter->choices; word && *word; word++)
        tine_buffer_printf(&wanted, ", or '%s'", *word);
    return tine_error_remedy(tine_error_new(TINE_USAGE, "%s cannot be '%s'", label, value->text),
                             "%s", tine_buffer_string(&wanted));
}

static tine_error *parse_amount(const char *label, tine_value *value)
{
    const tine_parameter *parameter = value->parameter;
    if (find_word(parameter->choices, value->text) >= 0)
        return NULL;
    if (parameter->kind == TINE_PARAMETER_INTEGER) {
        if (!tine_text_to_integer(value->text, &value->integer))
            return refuse_amount(label, value);
        value->number = (double)value->integer;
    } else if (!tine_text_to_number(value->text, &value->number)) {
        return refuse_amount(label, value);
    }
    bool is_over = parameter->most > 0 && value->number > parameter->most;
    return is_over || value->number < parameter->least ? refuse_amount(label, value) : NULL;
}

static tine_error *parse(const char *label, tine_value *value)
{
    switch (value->parameter->kind) {
    case TINE_PARAMETER_FLAG:
        return parse_flag(label, value);
    case TINE_PARAMETER_CHOICE:
        return parse_choice(label, value);
    case TINE_PARAMETER_INTEGER:
    case TINE_PARAMETER_NUMBER:
        return parse_amount(label, value);
    case TINE_PARAMETER_TEXT:
        break;
    }
    if (*value->text)
        return NULL;
    return tine_error_remedy(tine_error_new(TINE_USAGE, "%s cannot be empty", label),
                             "give it a value; a shell variable may be unset");
}

tine_value tine_parameter_default(const tine_parameter *parameter)
{
    tine_value value = {.parameter = parameter, .text = parameter->fallback};
    if (value.text && parse(parameter->name, &value))
        abort(); // The table contradicts itself.
    return value;
}

static bool is_default(const tine_value *value)
{
    tine_value usual = tine_parameter_default(value->parameter);
    if (value->parameter->kind == TINE_PARAMETER_TEXT)
        return usual.text && strcmp(usual.text, value->text) == 0;
    return usual.integer == value->integer && usual.number == value->number;
}

tine_error *tine_parameter_parse(const tine_parameter *parameter, const char *label,
                                 const char *text, tine_value *out)
{
    tine_value value = {.parameter = parameter, .text = text};
    tine_error *err = parse(label, &value);
    if (err)
        return err;
    if (parameter->refusal && !is_default(&value))
        return tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "%s is not available: %s", label, parameter->refusal),
            "leave it out");
    *out = value;
    return NULL;
}
