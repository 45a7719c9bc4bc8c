#pragma once

#include <map>
#include <memory>

#include "core/model/image.hpp"
#include "core/pe/headers.hpp"

namespace symres::pe {

class PeImage final : public Image {
 public:
  static Result<std::unique_ptr<Image>> from_file(Blob file, const Warn& warn);
  // `memory` is the module as a process has it at `base`, each section at its RVA.
  static Result<std::unique_ptr<Image>> from_memory(Blob memory, RuntimeAddress base);

  PeImage(Blob blob, Headers headers, std::optional<RuntimeAddress> loaded_at);

  [[nodiscard]] bool has_section(std::string_view name) const override { return !section(name).empty(); }
  [[nodiscard]] Bytes section(std::string_view name) const override;
  [[nodiscard]] std::optional<OffsetRange> eh_frame() const override;
  [[nodiscard]] bool has_symbol_table() const override { return !headers_.symbols.empty(); }
  void claim_symbol_table(SymbolClaims& claims) const override;
  void claim_loader_tables(SymbolClaims& claims) const override;
  [[nodiscard]] std::vector<Forwarder> forwarders() const override;

  [[nodiscard]] const Headers& headers() const { return headers_; }
  [[nodiscard]] Decoration export_decoration() const;

 private:
  void place_sections();
  void read_codeview_record();
  [[nodiscard]] std::string relocated_contents(const SectionHeader& section) const;

  Headers headers_;
  mutable std::map<std::string, std::string, std::less<>> relocated_sections_;
};

}  // namespace symres::pe
