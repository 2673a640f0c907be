// fill_trace RESULT: writes intervals as a collector would, until the writer refuses. Prints how
// many it stored, and the error.
#include "trace/writer.h"

int main(int argc, char **argv)
{
    static tine_thread_interval batch[1 << 10];
    TINE_AUTO(tine_writer) writer = NULL;
    if (argc != 2 || tine_writer_create(argv[1], &writer))
        return 1;
    for (size_t stored = 0;; stored += TINE_COUNT(batch)) {
        tine_writer_intervals(writer, batch, TINE_COUNT(batch));
        TINE_AUTO(tine_error) err = tine_writer_flush(writer);
        if (err) {
            printf("%zu\n%s\n%s\n", stored, err->cause, err->remedy);
            return 0;
        }
    }
}
