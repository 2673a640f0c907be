find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)

# tine_folder(NAME [USES library...] [LINUX subfolder...] [LINUX_USES library...] [ALSO subfolder...]
#             [WINDOWS subfolder...] [WINDOWS_USES library...])
#
# Makes the library tine_NAME from the C files of the current folder and its ALSO subfolders. These
# are portable. LINUX subfolders are added on Linux; "." there makes the whole folder Linux's.
# WINDOWS subfolders are added on Windows.
function(tine_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINUX;LINUX_USES;ALSO;WINDOWS;WINDOWS_USES")
  set(folders ${arg_ALSO})
  if(NOT "." IN_LIST arg_LINUX)
    list(APPEND folders .)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    list(APPEND folders ${arg_LINUX})
    list(APPEND arg_USES ${arg_LINUX_USES})
  elseif(WIN32)
    list(APPEND folders ${arg_WINDOWS})
    list(APPEND arg_USES ${arg_WINDOWS_USES})
  endif()
  set(sources)
  foreach(folder IN LISTS folders)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.c)
    list(APPEND sources ${found})
  endforeach()

  if(sources)
    add_library(tine_${name} STATIC ${sources})
    target_include_directories(tine_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(tine_${name} PUBLIC ${arg_USES})
  else()
    add_library(tine_${name} INTERFACE)
    target_link_libraries(tine_${name} INTERFACE ${arg_USES})
  endif()
  set_property(GLOBAL APPEND PROPERTY TINE_FOLDERS tine_${name})
endfunction()
