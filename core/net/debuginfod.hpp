#pragma once

#include <optional>

#include "core/net/transfer.hpp"

// These functions reach the servers in $DEBUGINFOD_URLS through libdebuginfod, whose cache GDB uses too.
namespace symres::net::debuginfod {

enum class Artifact : uint8_t { debuginfo, executable };

// Returns where libdebuginfod's cache keeps an artifact. An empty file there records an earlier miss.
std::string cached_path(const std::string& build_id, Artifact artifact);
bool is_known_to_be_missing(const std::string& build_id, Artifact artifact);

// Downloads an artifact, and sets `path` if it is received. It loads libdebuginfod.
Reply fetch(const std::string& build_id, Artifact artifact, Transfer& transfer, std::string& path);

}  // namespace symres::net::debuginfod
