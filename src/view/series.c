#include "view/series.h"

#include "profile/series.h"

#include <math.h>

void tine_put_series(tine_view_job *job, const tine_bins *bins)
{
    tine_printer *printer = &job->printer;
    TINE_AUTO_SERIES list = {0};
    tine_series_of_result(job->report.result, &list);
    tine_json_member(printer, "series");
    tine_json_open(printer, '[');
    TINE_EACH (series, &list) {
        tine_json_open(printer, '{');
        tine_json_pair(printer, "title", TINE_TEXT(series->title));
        tine_json_flag(printer, "is_rate", series->is_rate);
        tine_json_member(printer, "values");
        tine_json_open(printer, '[');
        TINE_AUTO_FREE double *values =
            tine_series_bins(series, bins->begin, bins->end, bins->bin_count);
        for (size_t i = 0; i < bins->bin_count; i++)
            tine_json_value(printer, isnan(values[i]) ? TINE_EMPTY : TINE_NUMBER(round(values[i])));
        tine_json_close(printer, ']');
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
}
