#pragma once

#include <map>
#include <memory>

#include "core/elf/headers.hpp"

namespace symres::elf {

class ElfImage final : public Image {
 public:
  static Result<std::unique_ptr<Image>> from_file(Blob file, const Warn& warn);
  // Reads an image from `memory`, a copy of the module as a process has it at `base`.
  static Result<std::unique_ptr<Image>> from_memory(const Blob& memory, RuntimeAddress base);

  ElfImage(Blob blob, Headers headers, Warn warn, std::optional<RuntimeAddress> loaded_at);

  [[nodiscard]] bool has_section(std::string_view name) const override;
  [[nodiscard]] Bytes section(std::string_view name) const override;
  [[nodiscard]] std::vector<Bytes> sections_named(std::string_view name) const override;
  [[nodiscard]] bool has_unreadable_sections() const override;
  [[nodiscard]] std::optional<OffsetRange> eh_frame() const override;
  [[nodiscard]] bool has_symbol_table() const override;
  void claim_symbol_table(SymbolClaims& claims) const override;
  void claim_loader_tables(SymbolClaims& claims) const override;
  [[nodiscard]] std::vector<Probe> probes() const override;

  [[nodiscard]] const Headers& headers() const { return headers_; }
  [[nodiscard]] const Section* section_of_type(uint32_t type) const;
  // Returns whether objcopy made the file from a PE, whose base and symbol conventions it then keeps.
  [[nodiscard]] bool is_converted_pe() const;
  [[nodiscard]] uint64_t integer(Bytes bytes, uint64_t offset, unsigned width) const {
    return bytes.integer(offset, width, architecture_.little_endian);
  }

 private:
  void place_unlinked_sections();
  void build_layout();
  [[nodiscard]] ImageBase converted_pe_base() const;
  [[nodiscard]] const Section* find_section(std::string_view name) const;
  [[nodiscard]] Bytes uncompressed(const Section& section) const;

  Headers headers_;
  Warn warn_;
  mutable std::map<const Section*, Blob> decompressed_;
};

}  // namespace symres::elf
