add_library(tine_heap MODULE allocator.c ledger.c pages.c)
target_link_libraries(tine_heap PRIVATE tine_channel)
# It runs in each malloc, so it is optimised whatever the preset.
target_compile_options(tine_heap PRIVATE -O2 -fno-builtin -fno-plt -fasynchronous-unwind-tables)
set_target_properties(tine_heap PROPERTIES C_VISIBILITY_PRESET hidden
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/agents)
install(TARGETS tine_heap DESTINATION lib/tine)
