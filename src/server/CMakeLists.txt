if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Loaded only to serve, since it brings GnuTLS.
  tine_library(microhttpd HEADERS microhttpd.h)
endif()
tine_folder(server USES tine_session LINUX linux LINUX_USES ext::microhttpd ${CMAKE_DL_LIBS})
