# Built as released software is, whatever the preset: optimised, and without frame pointers.
add_executable(matrix matrix/main.c matrix/multiply.c)
target_compile_options(matrix PRIVATE -O3 -g -fomit-frame-pointer)
target_link_libraries(matrix PRIVATE Threads::Threads)
