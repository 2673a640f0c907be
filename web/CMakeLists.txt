# Bundles the browser app with esbuild. Types are checked by scripts/lint, so a build needs no npm.
find_program(TINE_ESBUILD esbuild REQUIRED)
find_path(TINE_NODE_MODULES react-dom/client.js PATHS /usr/share/nodejs /usr/lib/node_modules
          DOC "The folder that holds react and react-dom, version 18" REQUIRED
          NO_CMAKE_FIND_ROOT_PATH)

set(bundle ${CMAKE_CURRENT_BINARY_DIR}/app.js ${CMAKE_CURRENT_BINARY_DIR}/app.css)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(
  OUTPUT ${bundle}
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${TINE_NODE_MODULES}
          ${TINE_ESBUILD} app=src/main.tsx --outdir=${CMAKE_CURRENT_BINARY_DIR} --bundle --minify
          --target=es2020 --jsx=automatic --log-level=warning
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${sources} tsconfig.json
  COMMENT "Bundling the browser app"
  VERBATIM)
add_custom_target(tine_web ALL DEPENDS ${bundle})
