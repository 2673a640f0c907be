cmake_minimum_required(VERSION 3.21)
project(tine VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(TINE_WERROR "Treat warnings as errors" OFF)
option(TINE_TESTS "Build the tests" OFF)
option(TINE_FUZZ "Build the fuzz targets, which need clang" OFF)
option(TINE_STATIC "Also build the static collector, whose libraries apt fetches" OFF)
set(TINE_COLLECTORS ${PROJECT_BINARY_DIR}/collectors CACHE PATH "Where static collectors go")
set(TINE_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")

include(GNUInstallDirs)
include(cmake/folders.cmake)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 TINE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes $<$<BOOL:${TINE_WERROR}>:-Werror>)

# Samples are there to be profiled and agents run in a target, so both come before instrumentation.
if(NOT CMAKE_CROSSCOMPILING AND NOT TINE_FUZZ)
  add_subdirectory(samples)
  add_subdirectory(agents)
elseif(WIN32)
  add_subdirectory(agents/channel)
  add_subdirectory(agents/api)
endif()

if(TINE_SANITIZE)
  add_compile_options(-fsanitize=${TINE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TINE_SANITIZE})
endif()
if(TINE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

add_subdirectory(web)

# Each folder depends only on those before it.
foreach(folder base trace pmu unwind binary collect profile analysis report view interchange session remote
               server cli)
  add_subdirectory(src/${folder})
endforeach()
include(cmake/collector.cmake)

if(NOT CMAKE_CROSSCOMPILING AND NOT TINE_FUZZ)
  add_subdirectory(packaging)
endif()

if(TINE_TESTS OR TINE_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
