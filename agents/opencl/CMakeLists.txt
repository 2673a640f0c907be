tine_library(opencl HEADERS CL)
tine_library(xxhash HEADERS xxhash.h)
add_library(tine_opencl MODULE commands.c enqueue.c layer.c programs.c queues.c)
target_link_libraries(tine_opencl PRIVATE tine_channel ext::opencl ext::xxhash)
target_compile_options(tine_opencl PRIVATE -O2 -fasynchronous-unwind-tables)
# The loader exports the same names, and the table for it must hold these functions, not its own.
target_link_options(tine_opencl PRIVATE LINKER:-Bsymbolic)
set_target_properties(tine_opencl PROPERTIES C_VISIBILITY_PRESET hidden
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/agents)
install(TARGETS tine_opencl DESTINATION lib/tine)
