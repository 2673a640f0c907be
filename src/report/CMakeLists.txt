tine_library(utf8proc HEADERS utf8proc.h LIBRARY utf8proc)
tine_folder(report ALSO format source USES tine_analysis ext::utf8proc)
