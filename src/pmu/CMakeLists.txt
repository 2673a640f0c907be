tine_library(pfm HEADERS perfmon/pfmlib.h)
tine_folder(pmu WINDOWS windows ALSO families LINUX linux USES tine_base m
            LINUX_USES ext::pfm ${CMAKE_DL_LIBS})
