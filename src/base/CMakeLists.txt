tine_library(xxhash HEADERS xxhash.h)
tine_library(jansson HEADERS jansson.h jansson_config.h LIBRARY jansson)
tine_folder(base ALSO os LINUX os/posix USES ext::xxhash ext::jansson Threads::Threads m
            WINDOWS os/windows WINDOWS_USES bcrypt)
