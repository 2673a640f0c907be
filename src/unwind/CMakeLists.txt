tine_library(dwarf_constants HEADERS dwarf.h)
tine_library(zydis HEADERS Zydis Zycore LIBRARY Zydis)
tine_folder(unwind USES tine_trace ext::zydis ext::dwarf_constants)
