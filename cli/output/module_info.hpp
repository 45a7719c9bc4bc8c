#pragma once

#include "core/resolve/module.hpp"

namespace symres::cli {

// These describe a module: its identity, its symbol sources, and every place that was searched for its debug
// file.
std::string module_info_text(Module& module, bool verbose);
std::string module_info_json(Module& module);

// Describes a file of bare ELF notes, such as /sys/kernel/notes, which is no image but identifies one.
std::string notes_info(const std::string& path, const Identity& identity, bool as_json);

}  // namespace symres::cli
