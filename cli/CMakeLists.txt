symres_layer(cli cli USES wine input protocol LIBRARIES symres_llvm Threads::Threads)
target_include_directories(symres_cli SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_compile_definitions(symres_cli PRIVATE
  SYMRES_VERSION="${PROJECT_VERSION}" SYMRES_LIB_DIR="${SYMRES_LIB_DIR}" SYMRES_DATA_DIR="${SYMRES_DATA_DIR}")

add_executable(symres main.cpp)
target_link_libraries(symres PRIVATE symres_cli)
set_target_properties(symres PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${SYMRES_BIN_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
# Loading libstdc++ and relocating LLVM's x86 tables would take longer than an indexed look-up does.
if(SYMRES_STATIC_LLVM AND NOT SYMRES_SANITIZE)
  target_link_options(symres PRIVATE -static-libstdc++ -static-libgcc)
  if(NOT CMAKE_POSITION_INDEPENDENT_CODE)
    target_link_options(symres PRIVATE -no-pie)
  endif()
endif()
install(TARGETS symres RUNTIME DESTINATION ${SYMRES_BIN_DIR})

# The adapters register commands and their help from this file, without starting an engine.
set(command_list ${PROJECT_BINARY_DIR}/${SYMRES_DATA_DIR}/commands)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${SYMRES_DATA_DIR})
add_custom_command(OUTPUT ${command_list} COMMAND symres engine --describe > ${command_list} DEPENDS symres)
add_custom_target(symres_command_list ALL DEPENDS ${command_list})
install(FILES ${command_list} DESTINATION ${SYMRES_DATA_DIR})
