#pragma once

#include "core/process/mapping.hpp"

namespace symres {

// Sets the permissions from a word such as "r-xp", and returns whether it is such a word.
bool read_permissions(std::string_view word, Mapping& mapping);
// Sets the path from the kernel's spelling of it, which also says whether the file was deleted.
void read_mapped_path(std::string_view rest, Mapping& mapping);

// Parses the text of /proc/PID/maps, and skips lines that are not mappings.
std::vector<Mapping> parse_proc_maps(std::string_view text);

}  // namespace symres
