#pragma once

#include <map>

#include "core/elf/elf_image.hpp"

namespace symres::elf {

// Holds the tables that the dynamic loader uses. They are found through sections or, without those, through
// PT_DYNAMIC.
struct DynamicTables {
  std::vector<SymbolRecord> symbols;
  Bytes strings;
  Bytes version_indexes;
  std::map<uint16_t, std::string_view> version_names;
  std::vector<RelocationRecord> relocations;
  std::optional<ModuleOffset> plt_got;
};

DynamicTables read_dynamic_tables(const ElfImage& image);

}  // namespace symres::elf
