#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace symres::companion {

// Writes a little-endian x86 or x86-64 shared object, for debuggers to read and for nobody to load.
class ElfWriter {
 public:
  explicit ElfWriter(bool wide) : wide_(wide) {}

  // `contents` must outlive the writer, and is empty or of that size.
  void add_loaded(std::string name, uint64_t address, uint64_t size, Bytes contents, bool executable);
  // Appends to the section of that name, if there is one.
  void add(std::string name, std::string contents);
  [[nodiscard]] uint64_t size_of(std::string_view name) const;

  struct Symbol {
    std::string name;
    uint64_t address = 0;
    uint64_t size = 0;
    bool is_function = true;
    bool is_global = true;
  };
  // After the loaded sections. Symbols outside them are left out.
  void add_symbols(std::vector<Symbol> symbols);

  [[nodiscard]] std::string finish() const;

 private:
  struct Section {
    std::string name;
    uint32_t type = 0;
    uint64_t flags = 0;
    uint64_t address = 0;
    uint64_t size = 0;
    Bytes borrowed;
    std::string owned;
    uint32_t link = 0;
    uint32_t info = 0;
    uint64_t entry_size = 0;
  };

  template <typename Elf>
  [[nodiscard]] std::string write() const;

  bool wide_;
  std::vector<Section> sections_;
};

// A copy of an ELF file of that width with one more section. Empty if it has no section table.
std::string with_section(Bytes file, bool wide, std::string_view name, std::string_view contents);

// Cuts the symbols at these addresses down to these sizes.
void limit_symbols(std::string& file, bool wide, const std::map<uint64_t, uint64_t>& sizes);

}  // namespace symres::companion
