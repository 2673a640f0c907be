# The collector that is copied to other machines: the objects of tine, linked with no shared library.
# Builds for several processors fill one folder, TINE_COLLECTORS, and each installs all that is there.
file(MAKE_DIRECTORY ${TINE_COLLECTORS})
if(NOT TINE_COLLECTORS STREQUAL ${PROJECT_BINARY_DIR}/collectors)
  file(CREATE_LINK ${TINE_COLLECTORS} ${PROJECT_BINARY_DIR}/collectors SYMBOLIC)
endif()
install(DIRECTORY ${TINE_COLLECTORS}/ DESTINATION lib/tine/collectors USE_SOURCE_PERMISSIONS)
if(NOT TINE_STATIC)
  return()
endif()

execute_process(
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/static-libraries ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_C_COMPILER}
  OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(WARNING "The static collector is left out, since apt could not fetch its libraries. "
                  "-target-system will work only on machines that can run this build of tine.")
  return()
endif()

file(GLOB archives ${prefix}/*.a)
get_property(folders GLOBAL PROPERTY TINE_FOLDERS)
foreach(folder IN LISTS folders)
  get_target_property(type ${folder} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    list(PREPEND archives $<TARGET_FILE:${folder}>)
  endif()
endforeach()

set(home ${TINE_COLLECTORS}/${CMAKE_SYSTEM_PROCESSOR})
add_executable(tine_static src/cli/main/main.c src/cli/main/static.c)
add_dependencies(tine_static ${folders})
target_include_directories(tine_static PRIVATE $<TARGET_PROPERTY:tine_cli,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(tine_static PRIVATE -static -Wl,--start-group ${archives} m -Wl,--end-group)
target_link_options(tine_static PRIVATE LINKER:--strip-debug,--wrap=dlopen,--wrap=dlerror)
set_target_properties(tine_static PROPERTIES OUTPUT_NAME tine RUNTIME_OUTPUT_DIRECTORY ${home})

if(CMAKE_CROSSCOMPILING)
  add_subdirectory(agents EXCLUDE_FROM_ALL)
endif()
get_property(agents DIRECTORY agents PROPERTY BUILDSYSTEM_TARGETS)
get_property(folders DIRECTORY agents PROPERTY SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  get_property(more DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  list(APPEND agents ${more})
endforeach()
set(copies)
foreach(agent IN LISTS agents)
  get_target_property(type ${agent} TYPE)
  if(type STREQUAL MODULE_LIBRARY)
    list(APPEND copies ${home}/agents/lib${agent}.so)
    add_custom_command(OUTPUT ${home}/agents/lib${agent}.so DEPENDS ${agent} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -E make_directory ${home}/agents
                       COMMAND ${CMAKE_STRIP} -g -o ${home}/agents/lib${agent}.so $<TARGET_FILE:${agent}>)
  endif()
endforeach()
add_custom_target(tine_static_agents DEPENDS ${copies})
add_dependencies(tine_static tine_static_agents)
