tine_folder(view USES tine_report)
if(NOT TINE_COMPILE_ONLY OR TINE_STATIC)
  set(bundle ${PROJECT_BINARY_DIR}/web/app.js ${PROJECT_BINARY_DIR}/web/app.css)
  add_custom_command(
    OUTPUT web.c
    COMMAND ${CMAKE_COMMAND} "-DFILES=${bundle}" -DOUTPUT=web.c
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS tine_web ${bundle} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    COMMENT "Embedding the browser app"
    VERBATIM)
  target_sources(tine_view PRIVATE web.c)
endif()
