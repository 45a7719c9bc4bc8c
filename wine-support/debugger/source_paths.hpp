#pragma once

#include <map>

#include "wine-support/install/prefix.hpp"

namespace symres::wine {

// Rules that lead a debugger from Windows paths, written with slashes, to those of the files that the
// prefix's drives reach. Each maps a folder, or one file whose name differs in case.
std::map<std::string, std::string> source_substitutions(const std::vector<std::string>& files,
                                                        const Prefix& prefix);

}  // namespace symres::wine
