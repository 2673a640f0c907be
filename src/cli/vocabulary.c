#include "cli/vocabulary.h"

#include "analysis/analysis.h"
#include "interchange/export.h"
#include "interchange/import.h"
#include "profile/keys.h"
#include "report/report.h"

static void add(tine_terms *to, const char *word, const char *meaning)
{
    TINE_PUSH(to, ((tine_term){word, meaning}));
}

void tine_vocabulary_add(tine_terms *to, const char *placeholder)
{
    bool is_topic = strcmp(placeholder, "TOPIC") == 0;
    if (is_topic || strcmp(placeholder, "COMMAND") == 0)
        for (const tine_command *const *each = tine_commands; *each; each++)
            add(to, (*each)->name, (*each)->summary);
    if (is_topic || strcmp(placeholder, "ANALYSIS") == 0)
        for (const tine_analysis *const *each = tine_analyses; *each; each++)
            add(to, (*each)->name, (*each)->summary);
    if (is_topic || strcmp(placeholder, "REPORT") == 0)
        for (const tine_report *const *each = tine_reports; *each; each++)
            add(to, (*each)->name, (*each)->summary);
    if (is_topic || strcmp(placeholder, "FORMAT") == 0)
        for (const tine_exporter *const *each = tine_exporters; *each; each++)
            add(to, (*each)->name, (*each)->summary);
    if (strcmp(placeholder, "INPUT") == 0)
        for (const tine_importer *const *each = tine_importers; *each; each++)
            add(to, (*each)->name, (*each)->summary);
    if (strcmp(placeholder, "KEY") == 0)
        for (const tine_key *key = tine_keys; key->name; key++)
            add(to, key->name, key->title);
}
