tine_library(elf HEADERS libelf.h gelf.h elf.h LIBRARY elf)
tine_folder(collect ALSO agents etw pe LINUX linux record perf suspend waits agents/linux
            USES tine_binary tine_pmu LINUX_USES ext::elf ${CMAKE_DL_LIBS}
            WINDOWS windows agents/windows etw/windows WINDOWS_USES ntdll)
