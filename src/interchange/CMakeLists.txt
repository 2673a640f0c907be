tine_library(sqlite HEADERS sqlite3.h LIBRARY sqlite3)
tine_folder(interchange ALSO etl export import LINUX perf USES tine_view ext::sqlite)
