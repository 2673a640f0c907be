tine_library(opencl HEADERS CL)
tine_folder(session LINUX linux WINDOWS windows USES tine_interchange
            LINUX_USES ext::opencl)
# The self-check looks for its workload by name, which must survive a strip.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(tine_session INTERFACE "LINKER:--export-dynamic-symbol=tine_workload_*")
elseif(WIN32)
  target_link_options(tine_session INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/windows/exports.def)
endif()
