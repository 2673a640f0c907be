tine_library(zstd HEADERS zstd.h zstd_errors.h LIBRARY zstd)
tine_library(zlib HEADERS zlib.h zconf.h LIBRARY z)
tine_folder(trace USES tine_base ext::zstd ext::zlib)
