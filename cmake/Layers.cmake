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

# symres_check_includes(FOLDER [USES layer...])
#
# Fails if a source in FOLDER includes a header of the project that is neither in FOLDER nor in a layer that it
# uses, directly or through another. A subfolder is a layer of its own. Sets `sources` and `visible` for the caller.
function(symres_check_includes folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.[ch]pp")
  set(visible ${folder})
  foreach(used IN LISTS arg_USES)
    if(NOT TARGET symres_${used})
      message(FATAL_ERROR "${folder} uses the layer ${used}, which is not declared before it")
    endif()
    get_target_property(folders symres_${used} SYMRES_VISIBLE_FOLDERS)
    list(APPEND visible ${folders})
  endforeach()
  list(REMOVE_DUPLICATES visible)

  list(JOIN visible "|" allowed)
  list(JOIN SYMRES_SOURCE_ROOTS "|" roots)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes REGEX "^[ \t]*#[ \t]*include[ \t]*(\"|<(${roots}|tests|\\.\\.?)/)")
    list(FILTER includes EXCLUDE REGEX "\"(${allowed})/[^/]+\"")
    if(includes)
      message(FATAL_ERROR "${source} reaches outside the layers that ${folder} uses: ${includes}")
    endif()
  endforeach()
  set_property(GLOBAL APPEND PROPERTY SYMRES_CHECKED_SOURCES ${sources})
  set(sources ${sources} PARENT_SCOPE)
  set(visible ${visible} PARENT_SCOPE)
endfunction()

# symres_layer(NAME FOLDER [USES layer...] [LIBRARIES library...])
#
# Makes the library symres_NAME from the sources in FOLDER, and checks their includes. LIBRARIES are private, so
# LLVM's headers reach only the layers that name it.
function(symres_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "USES;LIBRARIES")
  symres_check_includes(${folder} USES ${arg_USES})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES PREPEND symres_)
  add_library(symres_${name} STATIC ${sources})
  set_target_properties(symres_${name} PROPERTIES SYMRES_VISIBLE_FOLDERS "${visible}")
  target_link_libraries(symres_${name} PUBLIC symres_options ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()

# Fails if any source of the product lies in a folder that is no layer.
function(symres_require_all_checked)
  list(TRANSFORM SYMRES_SOURCE_ROOTS REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.[ch]pp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  get_property(checked GLOBAL PROPERTY SYMRES_CHECKED_SOURCES)
  list(REMOVE_ITEM sources ${checked})
  if(sources)
    message(FATAL_ERROR "These files are in no layer; declare their folder with symres_layer(): ${sources}")
  endif()
endfunction()
