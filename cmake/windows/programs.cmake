# What makes tine.exe a Windows program, and its guard.
target_sources(tine PRIVATE src/cli/windows/system.c src/cli/windows/tine.rc)
set_property(SOURCE src/cli/windows/tine.rc TARGET_DIRECTORY tine PROPERTY OBJECT_DEPENDS
             ${PROJECT_SOURCE_DIR}/src/cli/windows/tine.manifest)
add_executable(tine-guard src/cli/guard/main.c)
target_link_libraries(tine-guard PRIVATE tine_base)
target_link_options(tine-guard PRIVATE -municode)
install(TARGETS tine-guard)
