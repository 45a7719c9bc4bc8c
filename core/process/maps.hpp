#pragma once

#include "core/model/process.hpp"

namespace symres {

// Sets the path from the kernel's spelling of it, which also says whether the file was deleted.
void read_mapped_path(std::string_view rest, Mapping& mapping);

// The text of /proc/PID/maps. Lines that are not mappings are passed over.
std::vector<Mapping> parse_proc_maps(std::string_view text);

// What GDB's `info proc mappings` prints, with or without its column of permissions.
std::vector<Mapping> parse_gdb_mappings(std::string_view text);

}  // namespace symres
