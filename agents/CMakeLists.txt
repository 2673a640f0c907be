# Libraries that are loaded into a target. tine looks in agents/ beside itself, then in ../lib/tine.
add_library(tine_ompt MODULE ompt.c)
target_include_directories(tine_ompt PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tine_ompt PRIVATE Threads::Threads)
set_target_properties(tine_ompt PROPERTIES C_VISIBILITY_PRESET hidden)
install(TARGETS tine_ompt DESTINATION lib/tine)

add_subdirectory(channel)
add_subdirectory(heap)
add_subdirectory(opencl)
add_subdirectory(itt)
add_subdirectory(api)
