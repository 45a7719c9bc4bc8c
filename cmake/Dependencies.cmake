# Distributions install LLVM versions side by side, and the one that CMake finds first may be too old.
if(NOT LLVM_DIR)
  foreach(version RANGE 19 30)
    if(EXISTS "/usr/lib/llvm-${version}/include/llvm/Config/llvm-config.h")
      set(LLVM_DIR "/usr/lib/llvm-${version}/lib/cmake/llvm" CACHE PATH "Folder of LLVMConfig.cmake" FORCE)
      break()
    endif()
  endforeach()
endif()
find_package(LLVM REQUIRED CONFIG)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "symres needs LLVM 19 or newer, and found ${LLVM_VERSION}. Install llvm-19-dev or set LLVM_DIR.")
endif()

add_library(symres_llvm INTERFACE)
target_include_directories(symres_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
# The static components start in 2 ms, and the shared library in 28.
if(NOT SYMRES_SHARED_LLVM AND EXISTS "${LLVM_LIBRARY_DIR}/libLLVMDebugInfoDWARF.a")
  target_link_libraries(symres_llvm INTERFACE
    LLVMDebugInfoDWARF LLVMDebugInfoCodeView LLVMDemangle LLVMX86Disassembler LLVMX86Desc LLVMX86Info)
else()
  target_link_libraries(symres_llvm INTERFACE LLVM)
endif()

find_package(fmt REQUIRED CONFIG)
find_package(LibLZMA REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_path(TL_EXPECTED_INCLUDE_DIR tl/expected.hpp REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(LLDB_INCLUDE_DIR lldb/API/SBDebugger.h HINTS ${LLVM_INCLUDE_DIRS})

find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
find_path(MSPACK_INCLUDE_DIR mspack.h REQUIRED)
find_path(DEBUGINFOD_INCLUDE_DIR elfutils/debuginfod.h REQUIRED)
add_library(symres_network_headers INTERFACE)
target_include_directories(symres_network_headers SYSTEM INTERFACE
  ${CURL_INCLUDE_DIR} ${MSPACK_INCLUDE_DIR} ${DEBUGINFOD_INCLUDE_DIR})
