# A cross build links the program only if CMAKE_SYSROOT holds the libraries of the other system.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_SYSROOT)
  set(TINE_COMPILE_ONLY ON)
endif()

# tine_library(NAME HEADERS header... [LIBRARY name...])
#
# Makes the target ext::NAME. A build that only compiles, to keep the code portable, borrows this
# machine's copies of the headers, which are the same on every system, and links nothing.
function(tine_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARY")
  if(TARGET ext::${name})
    return()
  endif()
  add_library(ext::${name} INTERFACE IMPORTED GLOBAL)
  set(advice "is missing; scripts/setup installs what the build needs")

  foreach(header IN LISTS arg_HEADERS)
    string(MAKE_C_IDENTIFIER "TINE_INCLUDE_${header}" folder)
    find_path(${folder} ${header} PATHS /usr/include)
    if(NOT ${folder})
      message(FATAL_ERROR "${header} ${advice}")
    elseif(TINE_COMPILE_ONLY)
      get_filename_component(parent ${PROJECT_BINARY_DIR}/borrowed/${header} DIRECTORY)
      file(COPY ${${folder}}/${header} DESTINATION ${parent})
      target_include_directories(ext::${name} INTERFACE ${PROJECT_BINARY_DIR}/borrowed)
    else()
      target_include_directories(ext::${name} INTERFACE ${${folder}})
    endif()
  endforeach()

  if(arg_LIBRARY AND NOT TINE_COMPILE_ONLY)
    find_library(TINE_LIBRARY_${name} NAMES ${arg_LIBRARY})
    if(NOT TINE_LIBRARY_${name})
      message(FATAL_ERROR "The library ${name} ${advice}")
    endif()
    target_link_libraries(ext::${name} INTERFACE ${TINE_LIBRARY_${name}})
  endif()
endfunction()
