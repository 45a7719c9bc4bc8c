#pragma once

#include <string>

#include "core/base/result.hpp"

namespace symres::net {

// Writes the one file of a CAB archive to `target`. It loads libmspack. An error gives the cause without the
// path.
Result<void> unpack_cabinet(const std::string& cabinet, const std::string& target);

}  // namespace symres::net
