tine_library(iberty HEADERS libiberty/demangle.h libiberty/libiberty.h libiberty/ansidecl.h
             LIBRARY iberty)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  tine_library(elf HEADERS libelf.h gelf.h LIBRARY elf)
  tine_library(dw HEADERS elfutils/libdw.h dwarf.h LIBRARY dw)
  tine_library(deflate HEADERS libdeflate.h LIBRARY deflate)
  tine_library(lzma HEADERS lzma.h lzma LIBRARY lzma)
  # Loaded only to show AArch64 code.
  tine_library(capstone HEADERS capstone)
  # Loaded only when a server is set, since it brings libcurl.
  tine_library(debuginfod HEADERS elfutils/debuginfod.h)
  # Loaded only to ask a symbol server.
  tine_library(curl HEADERS curl)
  tine_library(md HEADERS md5.h sha1.h sha2.h LIBRARY libmd.a md)
endif()
tine_folder(binary WINDOWS windows WINDOWS_USES bcrypt
            ALSO code pe pdb USES tine_unwind ext::iberty
            LINUX linux code/linux
            LINUX_USES ext::capstone ext::dw ext::elf ext::deflate ext::lzma ext::debuginfod
            ext::curl ext::md ${CMAKE_DL_LIBS})
