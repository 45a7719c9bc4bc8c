#pragma once

#include <map>

#include "wine-support/install/prefix.hpp"

namespace symres::wine {

// Returns a debugger's substitution rules from Windows paths, written with slashes, to the files on the
// prefix's drives. Each rule maps a folder, or one file whose name differs in case.
std::map<std::string, std::string> source_substitutions(const std::vector<std::string>& files,
                                                        const Prefix& prefix);

}  // namespace symres::wine
