#include "wine-support/modules/debug_file_advice.hpp"

#include "core/base/text.hpp"
#include "wine-support/install/installation.hpp"

namespace symres::wine {

std::string debug_file_advice(const Image& image) {
  if (is_builtin(image.file()))
    return "install Wine's debug symbols, or pass an unstripped build of it with -s";
  if (const std::string& pdb = image.debug_links().pdb_path; !pdb.empty())
    return fmt::format(
        "pass the folder of {} with -s DIR, or a symbol server with -s 'srv*URL' or -s microsoft",
        base_name(pdb));
  if (image.format() == Format::elf)
    return "install its debug package, or name your distribution's server in DEBUGINFOD_URLS";
  return "pass its debug file or an unstripped build of it with -s";
}

}  // namespace symres::wine
