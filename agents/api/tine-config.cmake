include(${CMAKE_CURRENT_LIST_DIR}/tine-targets.cmake)
