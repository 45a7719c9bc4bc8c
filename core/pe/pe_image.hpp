#pragma once

#include <map>
#include <memory>

#include "core/model/image.hpp"
#include "core/pe/headers.hpp"
#include "core/pe/hybrid.hpp"

namespace symres::pe {

class PeImage final : public Image {
 public:
  static Result<std::unique_ptr<Image>> from_file(Blob file, const Warn& warn);
  // Reads an image from `memory`, a copy of the module as a process has it at `base`, with each section at
  // its RVA.
  static Result<std::unique_ptr<Image>> from_memory(Blob memory, RuntimeAddress base);

  PeImage(Blob blob, Headers headers, std::optional<RuntimeAddress> loaded_at, Warn warn);

  [[nodiscard]] Machine machine_at(ModuleOffset offset) const override;
  [[nodiscard]] bool is_hybrid() const override { return !hybrid_.machines.entries().empty(); }
  [[nodiscard]] bool has_section(std::string_view name) const override;
  [[nodiscard]] bool has_unreadable_sections() const override;
  [[nodiscard]] Bytes section(std::string_view name) const override;
  [[nodiscard]] std::optional<OffsetRange> eh_frame() const override;
  [[nodiscard]] bool has_symbol_table() const override { return !headers_.symbols.empty(); }
  void claim_symbol_table(SymbolClaims& claims) const override;
  void claim_loader_tables(SymbolClaims& claims) const override;
  [[nodiscard]] std::vector<Forwarder> forwarders() const override;
  [[nodiscard]] std::optional<TlsDirectory> tls_directory() const override;

  [[nodiscard]] const Headers& headers() const { return headers_; }
  [[nodiscard]] const HybridCode& hybrid_code() const { return hybrid_; }
  [[nodiscard]] Decoration export_decoration() const;

 private:
  void place_sections();
  void read_codeview_record();
  void report_nameless_debug_sections() const;
  [[nodiscard]] const SectionHeader* find_section(std::string_view name) const;
  [[nodiscard]] std::string relocated_contents(const SectionHeader& section, Bytes original) const;

  Headers headers_;
  HybridCode hybrid_;
  Warn warn_;
  mutable std::map<const SectionHeader*, Blob> prepared_sections_;  // Decompressed or relocated
};

}  // namespace symres::pe
