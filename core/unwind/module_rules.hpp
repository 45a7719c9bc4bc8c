#pragma once

#include "core/dwarf/frame_table.hpp"
#include "core/resolve/module.hpp"
#include "core/unwind/frameless_rules.hpp"
#include "core/unwind/pdata_rules.hpp"
#include "core/unwind/stand_in_rules.hpp"

namespace symres::unwind {

// Looks up rules in every unwind table of one x86 or x86-64 module. The tables are asked in this order, and
// each is read when first asked: .pdata, .eh_frame, .debug_frame, the frame data of a PDB or a Breakpad file,
// and the StandInRules.
class ModuleRules {
 public:
  // Prepares to read the tables of `module`, which must outlive this object. cpu_of() must know its CPU.
  explicit ModuleRules(Module& module);

  // Returns the rules at `offset`, or nothing if no table covers it. `starts_instruction` is false for an
  // offset inside a call.
  std::optional<FrameRules> at(ModuleOffset offset, bool starts_instruction);
  // Returns whether `offset` is in x64 code without a .pdata entry. By Windows' rule, such code leaves the
  // stack pointer alone.
  [[nodiscard]] bool is_leaf(ModuleOffset offset) const;
  FrameDepths& depths() { return depths_; }

  using Visit = std::function<void(const FunctionRules&)>;
  // Says how much is added to the tables of an x86 module.
  enum class Coverage : uint8_t {
    as_recorded,
    without_searches,  // without_searches() replaces the rules of a function whose rules all search the stack
    all_code,          // Each function gets one set of rules for all its instructions, and no code has none
  };

  // Calls `visit` with all of the module's rules, for ranges that do not overlap. `preferred` rules take the
  // place of those that they overlap.
  void for_each(std::span<const FunctionRules> preferred, const Visit& visit,
                Coverage coverage = Coverage::as_recorded);

 private:
  struct CfiIndex {
    dwarf::FrameTable table;
    RangeMap<const dwarf::Fde*> record_at;

    void build();
  };

  const CfiIndex& eh_frame();
  const CfiIndex& debug_frame();
  const RangeMap<const FrameData*>& frame_data();
  StandInRules& stand_ins();
  void for_each_frameless_function(const Visit& visit);
  void cover_remaining_code(const std::map<ModuleOffset, ModuleOffset>& taken, const Visit& visit);

  Module& module_;
  const Cpu& cpu_;
  PdataRules pdata_;
  FrameDepths depths_{module_};
  std::optional<CfiIndex> eh_frame_;
  std::optional<CfiIndex> debug_frame_;
  std::vector<FrameData> frames_;
  std::optional<RangeMap<const FrameData*>> frame_at_;
  std::optional<StandInRules> stand_ins_;
};

// Keeps each module's tables for as long as the module lives.
class RulesCache {
 public:
  ModuleRules& of(const std::shared_ptr<Module>& module);

 private:
  std::map<std::weak_ptr<Module>, ModuleRules, std::owner_less<>> kept_;
};

}  // namespace symres::unwind
