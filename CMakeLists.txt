cmake_minimum_required(VERSION 3.25)
project(symres VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# It takes a third of the time, and inlines more.
option(CMAKE_UNITY_BUILD "Compile the files of a layer together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "How many at most")

option(BUILD_TESTING "Build the tests, which need Wine, MinGW and both debuggers" ON)
option(SYMRES_WERROR "Treat compiler warnings as errors" OFF)
option(SYMRES_SANITIZE "Build the program and the tests with ASan and UBSan" OFF)
option(SYMRES_FUZZ "Build the libFuzzer targets; needs clang and SYMRES_SANITIZE" OFF)
option(SYMRES_SHARED_LLVM "Link LLVM's shared library even if the static ones are there" OFF)

# The build tree has the shape of an installation, so the program finds its adapters in either.
set(SYMRES_BIN_DIR bin)
set(SYMRES_LIB_DIR lib/symres)
set(SYMRES_DATA_DIR share/symres)

set(SYMRES_SOURCE_ROOTS core wine-support cli plugin-lldb)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(core)
add_subdirectory(wine-support)
add_subdirectory(cli)
add_subdirectory(gdb-python)
add_subdirectory(plugin-lldb)
symres_require_all_checked()

install(FILES README.md DESTINATION share/doc/symres)
install(DIRECTORY docs DESTINATION share/doc/symres)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
