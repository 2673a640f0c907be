# Run with -P. Writes the file OUTPUT, which defines the text of each of FILES: app.js as
# tine_web_app_js.
set(code "")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER "tine_web_${name}" name)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND code "const char ${name}[] = \"${bytes}\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}")
