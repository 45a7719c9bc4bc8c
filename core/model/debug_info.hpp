#pragma once

#include <memory>

#include "core/model/declarations.hpp"
#include "core/model/frame_data.hpp"
#include "core/model/image.hpp"
#include "core/model/unit_contents.hpp"

namespace symres {

// Reads one format of debug information: it says which unit holds an offset, and reads one unit. Threads may
// call it at the same time.
class DebugInfo {
 public:
  using UnitId = uint64_t;

  DebugInfo() = default;
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  virtual ~DebugInfo() = default;

  [[nodiscard]] virtual Source source() const = 0;
  // Returns which unit holds each range of offsets.
  RangeMap<UnitId> read_unit_map();
  virtual UnitContents read_unit(UnitId unit) = 0;
  // Returns whether read_part_of_unit() is quicker than read_unit().
  [[nodiscard]] virtual bool reads_parts() const { return false; }
  // Reads as much of a unit as gives the same answers at these offsets, which are in order.
  virtual UnitContents read_part_of_unit(UnitId unit, std::span<const ModuleOffset> /*offsets*/) {
    return read_unit(unit);
  }

  // Adds the symbols and bounds that the format keeps outside its units.
  virtual void claim_symbols(SymbolClaims& /*claims*/) {}
  // Adds the variables, which can cost as much as reading every unit.
  virtual void claim_variables(SymbolClaims& /*claims*/) {}
  virtual std::vector<FrameData> frame_data() { return {}; }
  // These give the rules that stand in for an image's own. They come in groups, each of which is read at
  // once.
  virtual RangeMap<UnitId> read_rule_groups() { return {}; }
  virtual std::vector<PostfixRules> read_rules(UnitId /*group*/) { return {}; }
  // Opens the types and variables, or returns null if the reader gives none. `image` holds the module's code.
  // It and this object must outlive the result.
  virtual std::unique_ptr<Declarations> open_declarations(const Image& /*image*/) { return nullptr; }

 protected:
  using UnitRanges = std::vector<RangeMap<UnitId>::Entry>;
  virtual UnitRanges read_unit_ranges() = 0;
};

// Represents a file in a debug format of its own, which describes a module and holds none of its contents.
class DebugOnlyImage : public Image {
 public:
  [[nodiscard]] virtual Source source() const = 0;
  // Opens the file's debug information. `layout` is that of the module, and must outlive the result.
  [[nodiscard]] virtual std::unique_ptr<DebugInfo> open_debug_info(const Layout& layout, Warn warn) const = 0;

  [[nodiscard]] bool has_section(std::string_view /*name*/) const final { return false; }
  [[nodiscard]] Bytes section(std::string_view /*name*/) const final { return {}; }
  [[nodiscard]] bool has_symbol_table() const final { return false; }
  void claim_symbol_table(SymbolClaims& /*claims*/) const final {}
  void claim_loader_tables(SymbolClaims& /*claims*/) const final {}

 protected:
  using Image::Image;
};

// Returns whether `image` is a DebugOnlyImage of the given format.
bool is_debug_only(const Image& image, Source format);

}  // namespace symres
