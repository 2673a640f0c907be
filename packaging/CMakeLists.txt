# What is installed besides the program and its libraries.
add_custom_command(OUTPUT tine.1 COMMAND tine manual > tine.1 DEPENDS tine)
add_custom_target(manual ALL DEPENDS tine.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tine.1 DESTINATION share/man/man1)

install(FILES completion/tine.bash DESTINATION share/bash-completion/completions RENAME tine)
install(FILES completion/tine.zsh DESTINATION share/zsh/site-functions RENAME _tine)
install(FILES completion/tine.fish DESTINATION share/fish/vendor_completions.d)

install(FILES ../README.md ../LICENSE DESTINATION share/doc/tine)
install(DIRECTORY ../docs DESTINATION share/doc/tine)
install(DIRECTORY ../editors DESTINATION share/tine)

install(DIRECTORY ${PROJECT_BINARY_DIR}/samples DESTINATION lib/tine USE_SOURCE_PERMISSIONS
        REGEX "/(CMakeFiles|Makefile|cmake_install.cmake)$" EXCLUDE)
install(DIRECTORY ../samples/ DESTINATION lib/tine/samples/source USE_SOURCE_PERMISSIONS)
