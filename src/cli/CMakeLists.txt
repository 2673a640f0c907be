# One line for each file of commands/, so that adding a command touches nothing else.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/commands commands/*.c)
list(TRANSFORM commands REPLACE "(.*)\\.c" "COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT command_list.h CONTENT "${commands}\n")

tine_folder(cli ALSO commands LINUX posix WINDOWS windows USES tine_server tine_remote)
target_include_directories(tine_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(TINE_COMPILE_ONLY OR TINE_FUZZ)
  add_library(tine_main OBJECT main/main.c)
  target_link_libraries(tine_main PRIVATE tine_cli)
  return()
endif()

add_executable(tine main/main.c)
target_link_libraries(tine PRIVATE tine_cli)
set_target_properties(tine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS tine)

if(WIN32)
  enable_language(RC)
  target_sources(tine PRIVATE windows/tine.rc)
  set_property(SOURCE windows/tine.rc PROPERTY OBJECT_DEPENDS
               ${CMAKE_CURRENT_SOURCE_DIR}/windows/tine.manifest)
  add_executable(tine-guard guard/main.c)
  target_link_libraries(tine-guard PRIVATE tine_collect)
  target_link_options(tine-guard PRIVATE -municode)
  set_target_properties(tine-guard PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS tine-guard)
endif()
