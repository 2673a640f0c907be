#include "collect/linux/ompt.h"

#include "collect/agents/offer.h"
#include "collect/ompt_log.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

struct tine_ompt {
    int fd;
};

tine_error *tine_ompt_offer(tine_progress *progress, tine_ompt **out)
{
    TINE_AUTO_FREE char *agent = NULL;
    tine_error *err = tine_agent_find("ompt", "analyze-openmp", &agent);
    // A runtime takes the first tool that accepts, and the user's own must still be that one.
    if (err || (err = tine_agent_offer("OMP_TOOL_LIBRARIES", agent, TINE_AGENT_LAST)))
        return err;
    int fd = memfd_create(TINE_OMPT_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    sighandler_t targets_own = signal(SIGXFSZ, SIG_IGN);
    bool is_sized = fd >= 0 && ftruncate(fd, sizeof(tine_ompt_log)) == 0;
    signal(SIGXFSZ, targets_own);
    if (!is_sized || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0) {
        err = tine_error_os(errno, "cannot make memory to share with the OpenMP agent");
        if (fd >= 0)
            close(fd);
        return err;
    }
    TINE_AUTO_FREE char *path = tine_format("/proc/%d/fd/%d", getpid(), fd);
    setenv(TINE_OMPT_VARIABLE, path, true);
    tine_progress_notice(progress,
                         "analyze-openmp: an OpenMP runtime with OMPT will load %s into the target",
                         agent);
    *out = TINE_NEW(tine_ompt);
    (*out)->fd = fd;
    return NULL;
}

void tine_ompt_free(tine_ompt *ompt)
{
    if (ompt)
        close(ompt->fd);
    free(ompt);
}

// The target wrote `slot`, so any of it may be nonsense.
static void record_slot(const tine_job *job, const tine_ompt_slot *slot)
{
    const tine_code_module *module;
    for (size_t i = 0; slot->instances && (module = tine_modules_at(job->modules, i)); i++) {
        if (!module->id.index || strncmp(module->record.path, slot->path, sizeof slot->path) != 0)
            continue;
        tine_writer_frame(job->writer, (tine_frame){slot->offset, module->id, TINE_FRAME_RETURN});
        tine_writer_region(job->writer,
                           &(tine_timed_region){
                               .pid = slot->pid,
                               .module = module->id,
                               .offset = slot->offset,
                               .threads = slot->threads,
                               .instances = slot->instances,
                               .elapsed = slot->elapsed,
                               .imbalance = slot->elapsed - TINE_MIN(slot->busy, slot->elapsed),
                           });
        return;
    }
}

void tine_ompt_record(const tine_ompt *ompt, const tine_job *job)
{
    uint32_t starts = 0, used = 0;
    if (!ompt || pread(ompt->fd, &starts, sizeof starts, offsetof(tine_ompt_log, starts)) < 0 ||
        pread(ompt->fd, &used, sizeof used, offsetof(tine_ompt_log, used)) < 0)
        return;
    tine_ompt_slot slot;
    for (size_t i = 0; i < TINE_MIN(used, TINE_OMPT_SLOTS); i++)
        if (pread(ompt->fd, &slot, sizeof slot,
                  (off_t)(offsetof(tine_ompt_log, slots) + i * sizeof slot)) == sizeof slot)
            record_slot(job, &slot);
    if (!starts) {
        tine_job_note(job,
                      "no OpenMP runtime loaded the agent: libgomp has no OMPT. Regions come from "
                      "samples, so their instances are not counted",
                      "for counts, link the program with LLVM's libomp, which runs GCC's code too");
    } else if (used > TINE_OMPT_SLOTS) {
        TINE_AUTO_FREE char *text =
            tine_format("the OpenMP agent has room for %d regions, and the rest come from samples",
                        TINE_OMPT_SLOTS);
        tine_job_note(job, text, NULL);
    }
}
