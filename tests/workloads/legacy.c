// A program for the legacy sampling API, in the common part of C and C++.
// Arguments: the type of sampling, the limit on samples, the interval, and the CPUs.
#include "work.h"

#include <VtuneApi.h>
#include <string.h>

static VTUNE_EVENT events[] = {
    {1000000, 0, 0, 0, "CPU_CLK_UNHALTED.CORE"},
    {1000000, 0, 0, 0, "INST_RETIRED.ANY"},
    {1000, 0, 0, 1, "NO_SUCH.EVENT"},
    {1000, 0, 0, 1, "a,b:{c}"},
    {10, 0, 0, 0, "page-faults"},
    {1000, 0, 0, 1, "task-clock"},
};

// clang-format off
static VTUNE_SAMPLING_PARAMS params = {
    sizeof(VTUNE_SAMPLING_PARAMS), sizeof(VTUNE_EVENT), 0, 0, 1, 0, 4096, 40, 1, 6, events,
    "results.tb5", 0, 1, ""};
// clang-format on

static OWN_FRAME void unwanted(void)
{
    spin(30000000);
}

static OWN_FRAME double wanted(void)
{
    static volatile char pages[2000][4096];
    for (int i = 0; i < 2000; i++)
        pages[i][0] = (char)i;
    __asm__ volatile("" : : "r"(pages));
    return spin_for(0.2);
}

int main(int argc, char **argv)
{
    params.samplingType = (U32)argument(argc, argv, 1, 1);
    params.maxSamples = (U32)argument(argc, argv, 2, 0);
    params.fSamplingInterval = (float)argument(argc, argv, 3, 40);
    params.cpu_mask = argc > 4 ? argv[4] : "";
    VTPause();
    VTResume();
    U32 status = VTStartSampling(&params);
    if (status && status != VTAPI_MULTIPLE_RUNS)
        return (int)status;
    VTNameThread("old timer");
    unwanted();
    VTResumeSampling();
    printf("wanted %f\n", wanted());
    VTPauseSampling();
    unwanted();
    for (U32 i = 0; i < params.nEvents; i++)
        printf("%s %u\n", events[i].name, events[i].status & 1);
    status = VTStopSampling(1);
    return (int)(status ? status : VTBindSamplingResults(params.tb5Filename));
}
