tine_folder(session LINUX linux USES tine_interchange)
# The self-check looks for its workload by name, which must survive a strip.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(tine_session INTERFACE "LINKER:--export-dynamic-symbol=tine_workload_*")
endif()
