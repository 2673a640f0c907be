add_library(tine_itt MODULE collector.c handles.c jit.c)
target_compile_options(tine_itt PRIVATE -O2)
target_link_libraries(tine_itt PRIVATE tine_channel)
set_target_properties(tine_itt PROPERTIES C_VISIBILITY_PRESET hidden
                                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/agents)
install(TARGETS tine_itt DESTINATION lib/tine)
