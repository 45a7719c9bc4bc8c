#pragma once

#include <optional>

#include "core/net/transfer.hpp"

// The servers in $DEBUGINFOD_URLS, through libdebuginfod, whose cache GDB uses too.
namespace symres::net::debuginfod {

enum class Artifact : uint8_t { debuginfo, executable };

// Where that cache keeps it. An empty file there is a miss that is remembered.
std::string cached_path(const std::string& build_id, Artifact artifact);
bool is_known_to_be_missing(const std::string& build_id, Artifact artifact);

// When it is received, `path` is set. It loads the library.
Reply fetch(const std::string& build_id, Artifact artifact, Transfer& transfer, std::string& path);

}  // namespace symres::net::debuginfod
