// The options that shape a table, which `report` and `compare` share.
#ifndef TINE_CLI_REPORT_OPTIONS_H
#define TINE_CLI_REPORT_OPTIONS_H

#include "cli/console.h"
#include "cli/groups.h"
#include "report/report.h"

extern const tine_parameter tine_table_options[], tine_report_knobs[];

// Fills a zeroed request from those, the filters and the modes. The request writes to `output`,
// which is zeroed: pass a `to` of NULL, and end with tine_cli_finish_report().
tine_error *tine_cli_report_request(tine_cli *cli, tine_output *output,
                                    tine_report_request *request);
// Returns `err` if there is one, or else any failure to write.
tine_error *tine_cli_finish_report(tine_output *output, tine_error *err);

// Lists the knobs, for a command's help.
void tine_cli_explain_report_knobs(tine_buffer *to);

#endif
