if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Loaded only to serve, since it brings GnuTLS.
  tine_library(microhttpd HEADERS microhttpd.h)
elseif(WIN32)
  tine_library(microhttpd HEADERS microhttpd.h LIBRARY microhttpd)
endif()
tine_folder(server USES tine_session LINUX linux LINUX_USES ext::microhttpd ${CMAKE_DL_LIBS}
            WINDOWS windows WINDOWS_USES ext::microhttpd ws2_32)
