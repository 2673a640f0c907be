# An agent links tine_channel.
add_library(tine_channel STATIC agent.c annotate.c)
target_include_directories(tine_channel PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/agents)
target_compile_options(tine_channel PRIVATE -O2 -ffunction-sections -fasynchronous-unwind-tables)
set_target_properties(tine_channel PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

if(WIN32)
  target_sources(tine_channel PRIVATE windows/system.c)
  target_link_libraries(tine_channel PUBLIC ntdll)
  return()
endif()

# It takes only what it uses of the unwinder's sources, which leaves out all that allocates.
set(unwind ${PROJECT_SOURCE_DIR}/src/unwind)
target_sources(tine_channel PRIVATE linux/system.c linux/stack.c ${unwind}/cfi.c
                                    ${unwind}/cfi_program.c ${unwind}/expression.c)
# Threads and forks call back into an agent, so dlclose must leave it in place.
target_link_options(tine_channel INTERFACE LINKER:--gc-sections,-z,nodelete,-z,now,-z,defs)
target_link_libraries(tine_channel PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
