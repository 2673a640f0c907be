/* Control a collection of the calling program, and mark its tasks, frames and counters.
 *
 * Link with `pkg-config --libs tine`, or with CMake's tine::tine. The marks reach a collection that
 * launched the program or that tine_start() began. With neither, they and tine_pause() and
 * tine_resume() return at once.
 *
 * Any thread may call any function. Names are UTF-8, are copied, and are cut to 255 bytes. Only
 * tine_start() and tine_stop() allocate, fail or change errno. Defining TINE_DISABLED before this
 * header removes every call, and the need for the library. */
#ifndef TINE_H
#define TINE_H

#ifdef TINE_DISABLED

/* A function, so that its value may go unused. */
static __inline int tine_disabled_failure(void)
{
    return -1;
}

#define tine_start(analysis, result, options) \
    ((void)(analysis), (void)(result), (void)(options), tine_disabled_failure())
#define tine_stop() tine_disabled_failure()
#define tine_last_error() "the program was built with TINE_DISABLED"
#define tine_last_result() ""
#define tine_is_collecting() 0
#define tine_pause() ((void)0)
#define tine_resume() ((void)0)
#define tine_name_thread(name) ((void)(name))
#define tine_task_begin(name) ((void)(name))
#define tine_task_end() ((void)0)
#define tine_frame_begin(domain) ((void)(domain))
#define tine_frame_end(domain) ((void)(domain))
#define tine_counter_set(name, value) ((void)(name), (void)(value))
#define tine_counter_add(name, change) ((void)(name), (void)(change))

#else

#ifndef TINE_API
#define TINE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Runs `tine collect ANALYSIS -r RESULT OPTIONS...` on this process, and returns 0 once it samples;
 * or -1. `options` ends with NULL. Any argument may be NULL: for hotspots, the next r@@@{at}, and
 * no options. The program tine is $TINE_PROGRAM, or else the one installed with the library, or
 * else the one on the PATH. */
TINE_API int tine_start(const char *analysis, const char *result, const char *const *options);

/* Ends what tine_start() began, and returns 0 once the result is complete; or -1. A normal exit of
 * the program does the same. */
TINE_API int tine_stop(void);

/* Why the last of those two failed and what to do; and the path of the result of the last start.
 * Both are empty if there is none, and valid until the next start or stop. */
TINE_API const char *tine_last_error(void);
TINE_API const char *tine_last_result(void);

/* Whether a collection listens, paused or not. */
TINE_API int tine_is_collecting(void);

/* These hold for the whole collection, from before they return. They do not nest. */
TINE_API void tine_pause(void);
TINE_API void tine_resume(void);

/* Names the calling thread in the result. The system's name for it stays. */
TINE_API void tine_name_thread(const char *name);

/* A task is a stretch of one thread's work. Tasks nest, and an end ends the innermost. */
TINE_API void tine_task_begin(const char *name);
TINE_API void tine_task_end(void);

/* A frame is one turn of a loop that the whole process takes, and `domain` names the loop. Any
 * thread may end it, and so does the beginning of the domain's next. */
TINE_API void tine_frame_begin(const char *domain);
TINE_API void tine_frame_end(const char *domain);

/* A counter belongs to the process, and is 0 when a collection starts. */
TINE_API void tine_counter_set(const char *name, double value);
TINE_API void tine_counter_add(const char *name, double change);

#ifdef __cplusplus
}
#endif

#endif

#ifdef __cplusplus
namespace tine
{

/* A task that lasts to the end of the scope. */
class task
{
  public:
    explicit task(const char *name)
    {
        tine_task_begin(name);
    }
    ~task()
    {
        tine_task_end();
    }

  private:
    task(const task &);
    task &operator=(const task &);
};

} /* namespace tine */
#endif

#endif
