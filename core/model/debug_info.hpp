#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "core/model/frame_data.hpp"
#include "core/model/image.hpp"
#include "core/model/unit_table.hpp"

namespace symres {

// From an offset to its chain of source frames. A format says which unit holds an offset and how to
// read one unit; a unit is read on its first hit, once.
class DebugInfo {
 public:
  DebugInfo() = default;
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  virtual ~DebugInfo() = default;

  [[nodiscard]] virtual Source source() const = 0;

  DebugAnswer look_up(ModuleOffset offset);
  // Reads every unit.
  std::vector<DebugFunction> functions();
  // Reads every unit and keeps none. Each comes with a test for the offsets that it, and no other, answers
  // for, and with the share of the units that is done.
  using Holds = std::function<bool(ModuleOffset)>;
  void for_each_unit(const std::function<void(const UnitTable&, const Holds&, double)>& visit);

  // Symbols and bounds that the format keeps outside its units.
  virtual void claim_symbols(SymbolClaims& /*claims*/) {}
  // Variables, which can cost as much as reading every unit.
  virtual void claim_variables(SymbolClaims& /*claims*/) {}
  virtual std::vector<FrameData> frame_data() { return {}; }

 protected:
  using UnitId = uint64_t;
  using UnitRanges = std::vector<RangeMap<UnitId>::Entry>;

  virtual UnitRanges read_unit_ranges() = 0;
  virtual UnitContents read_unit(UnitId unit) = 0;

 private:
  const RangeMap<UnitId>& unit_map();
  const UnitTable& table_of(UnitId unit);

  std::optional<RangeMap<UnitId>> unit_at_;
  std::map<UnitId, UnitTable> tables_;
};

// A file of a format of its own that describes a module and holds none of it.
class DebugOnlyImage : public Image {
 public:
  [[nodiscard]] virtual Source source() const = 0;
  // `layout` is that of the module, and must outlive the result.
  [[nodiscard]] virtual std::unique_ptr<DebugInfo> open_debug_info(const Layout& layout, Warn warn) const = 0;

  [[nodiscard]] bool has_section(std::string_view /*name*/) const final { return false; }
  [[nodiscard]] Bytes section(std::string_view /*name*/) const final { return {}; }
  [[nodiscard]] bool has_symbol_table() const final { return false; }
  void claim_symbol_table(SymbolClaims& /*claims*/) const final {}
  void claim_loader_tables(SymbolClaims& /*claims*/) const final {}

 protected:
  using Image::Image;
};

// Whether it is one of those, and of that format.
bool is_debug_only(const Image& image, Source format);

}  // namespace symres
