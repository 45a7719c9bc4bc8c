add_library(symres_warnings INTERFACE)
target_include_directories(symres_warnings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(symres_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  -ffunction-sections -fdata-sections
  $<$<BOOL:${SYMRES_WERROR}>:-Werror>
  # GCC 12 raises these on correct uses of std::string and std::optional.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
  # Clang raises this one inside the std::stable_sort of libstdc++ 12.
  $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
target_link_options(symres_warnings INTERFACE LINKER:--gc-sections LINKER:--as-needed)

# For all but the LLDB plugin, which runs inside a program that has no sanitizer runtime.
add_library(symres_options INTERFACE)
target_link_libraries(symres_options INTERFACE symres_warnings)
if(SYMRES_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(symres_options INTERFACE ${sanitizers} -D_GLIBCXX_ASSERTIONS)
  target_link_options(symres_options INTERFACE ${sanitizers})
endif()
if(SYMRES_FUZZ)
  target_compile_options(symres_options INTERFACE -fsanitize=fuzzer-no-link)
endif()

# symres_layer(NAME FOLDER [USES layer...] [LIBRARIES library...])
#
# Makes the library symres_NAME from the sources under FOLDER. Configuring fails if one of them
# includes a header of a layer that it does not use, directly or through another, so dependencies
# point one way. LIBRARIES are private: LLVM's headers reach only the layers that name it.
function(symres_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.[ch]pp")
  set(visible ${folder})
  foreach(used IN LISTS arg_USES)
    get_target_property(folders symres_${used} SYMRES_VISIBLE_FOLDERS)
    list(APPEND visible ${folders})
  endforeach()
  list(REMOVE_DUPLICATES visible)

  list(JOIN visible "|" pattern)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes REGEX "^#include \"")
    list(FILTER includes EXCLUDE REGEX "\"(${pattern})/")
    if(includes)
      message(FATAL_ERROR "${source} reaches outside the layers that ${name} uses: ${includes}")
    endif()
  endforeach()

  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES PREPEND symres_)
  add_library(symres_${name} STATIC ${sources})
  set_target_properties(symres_${name} PROPERTIES SYMRES_VISIBLE_FOLDERS "${visible}")
  target_link_libraries(symres_${name} PUBLIC symres_options ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()
