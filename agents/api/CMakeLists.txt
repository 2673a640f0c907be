# libtine serves <tine.h> and <VtuneApi.h>. libVtuneApi is another name for it.
include(CMakePackageConfigHelpers)

if(WIN32)
  set(system windows)
else()
  set(system linux)
endif()
add_library(tine_api SHARED marks.c session.c legacy.c ${system}/process.c)
target_include_directories(tine_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:include>)
target_compile_options(tine_api PRIVATE -O2)
target_link_libraries(tine_api PRIVATE tine_channel)
set_target_properties(tine_api PROPERTIES
  OUTPUT_NAME tine EXPORT_NAME tine SOVERSION 0 C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/agents
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS tine_api EXPORT tine DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION include)
if(WIN32)
  target_link_options(tine_api PRIVATE -static)
  install(FILES $<TARGET_LINKER_FILE:tine_api> DESTINATION lib RENAME libVtuneApi.dll.a)
else()
  file(CREATE_LINK libtine.so.0 ${PROJECT_BINARY_DIR}/agents/libVtuneApi.so SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/agents/libVtuneApi.so DESTINATION lib)
  # A program then runs wherever tine is installed.
  set(pkg_config_path " -Wl,-rpath,\${libdir}")
endif()

configure_file(tine.pc.in tine.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tine.pc DESTINATION lib/pkgconfig)
write_basic_package_version_file(tine-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT tine NAMESPACE tine:: FILE tine-targets.cmake DESTINATION lib/cmake/tine)
install(FILES tine-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tine-config-version.cmake
        DESTINATION lib/cmake/tine)
