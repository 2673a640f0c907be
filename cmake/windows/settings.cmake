# tine.exe holds all of its libraries, and imports only what Windows has.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/windows-libraries
                OUTPUT_VARIABLE TINE_WINDOWS_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/windows-libraries
             cmake/windows/libraries.mk)

include_directories(SYSTEM ${TINE_WINDOWS_PREFIX}/include)
add_compile_definitions(_WIN32_WINNT=0x0a00 UTF8PROC_STATIC ZYCORE_STATIC_BUILD ZYDIS_STATIC_BUILD)
link_directories(${TINE_WINDOWS_PREFIX}/lib)
# Each thread gets the stack that it would on Linux, which the limits on recursion assume.
add_link_options(-static LINKER:--gc-sections LINKER:--stack,8388608 LINKER:--no-insert-timestamp)

# What tine_library() does here. Headers without a library are the same on every system, and zlib
# comes with the compiler.
function(tine_windows_library name headers libraries)
  if(NOT libraries)
    list(TRANSFORM headers PREPEND /usr/include/)
    file(COPY ${headers} DESTINATION ${PROJECT_BINARY_DIR}/headers)
    target_include_directories(ext::${name} INTERFACE ${PROJECT_BINARY_DIR}/headers)
  else()
    list(GET libraries 0 library)
    target_link_libraries(ext::${name} INTERFACE -l${library})
  endif()
endfunction()
