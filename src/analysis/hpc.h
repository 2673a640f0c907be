// What the hpc-performance analysis finds in a result's loops.
#ifndef TINE_ANALYSIS_HPC_H
#define TINE_ANALYSIS_HPC_H

#include "analysis/findings.h"

#define TINE_HPC "hpc-performance"

// Appends one for the hottest loop with each fault: scalar, partly scalar, or built for old CPUs.
void tine_findings_of_vectors(const tine_result *result, tine_findings *to);

#endif
