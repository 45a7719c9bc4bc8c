#include "core/locate/open_image.hpp"

#include <set>

#include "core/breakpad/sym_image.hpp"
#include "core/elf/elf_image.hpp"
#include "core/pdb/pdb_image.hpp"
#include "core/pe/pe_image.hpp"

namespace symres {

Result<std::unique_ptr<Image>> read_image(const Blob& file, const Warn& warn) {
  const Bytes bytes = file.bytes();
  if (bytes.empty()) return fail("the file is empty");
  if (elf::has_magic(bytes)) return elf::ElfImage::from_file(file, warn);
  if (pe::has_magic(bytes)) return pe::PeImage::from_file(file, warn);
  if (pdb::PdbImage::has_magic(bytes)) return pdb::PdbImage::from_file(file);
  if (breakpad::SymImage::has_magic(bytes)) return breakpad::SymImage::from_file(file);
  if (bytes.starts_with("BSJB")) return fail("it is a portable PDB, which describes .NET code only");
  if (bytes.starts_with("#!")) return fail("it is a script, not a PE, ELF or PDB file");
  return fail("it is not a PE, ELF or PDB file");
}

Result<std::unique_ptr<Image>> open_image(const std::string& path, const Warn& warn) {
  return Blob::map(path).and_then([&](const Blob& file) { return read_image(file, warn); });
}

Result<std::unique_ptr<Image>> read_loaded_image(const Blob& memory, RuntimeAddress base) {
  if (elf::has_magic(memory.bytes())) return elf::ElfImage::from_memory(memory, base);
  if (memory.bytes().starts_with("MZ")) return pe::PeImage::from_memory(memory, base);
  return fail("there is no PE or ELF header at {}", hex(base.value));
}

Warn warn_about(const std::string& path, Warn warn) {
  return [path, warn = std::move(warn),
          said = std::make_shared<std::set<std::string>>()](const std::string& cause) {
    if (said->insert(cause).second) warn(fmt::format("{}: {}", path, cause));
  };
}

}  // namespace symres
