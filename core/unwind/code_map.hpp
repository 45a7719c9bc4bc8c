#pragma once

#include <unordered_map>

#include "core/model/process.hpp"
#include "core/resolve/address_space.hpp"
#include "core/unwind/module_rules.hpp"

namespace symres::unwind {

// What is at a code address.
struct Site {
  RuntimeAddress address;
  const PlacedModule* placed = nullptr;  // Null outside every module, as in JIT code
  Module* module = nullptr;              // Null also if its code is not to be had
  ModuleRules* tables = nullptr;         // Null also for a machine that cannot be unwound
  bool is_code = false;

  [[nodiscard]] ModuleOffset offset() const { return placed->offset_of(address); }
  [[nodiscard]] bool is_in(Format format) const {
    return placed != nullptr && placed->description().format == format;
  }
  [[nodiscard]] bool is_in(std::string_view name) const {
    return placed != nullptr && equal_ignoring_case(placed->description().name, name);
  }
};

// How well a word fits as the return address of a function. From the worst to the best.
enum class Fit : uint8_t {
  none,        // No call comes before it
  unchecked,   // It is in a module whose code cannot be read
  other_call,  // That call is of another function, though tail calls can lead anywhere
  possible,
};

// The code of one process, as a stack walk sees it. It remembers every answer.
class CodeMap {
 public:
  // All of these must outlive it.
  CodeMap(const AddressSpace& space, Process& process, RulesCache& tables);

  [[nodiscard]] Process& process() const { return process_; }
  [[nodiscard]] const std::vector<Mapping>& mappings() const { return mappings_; }

  Site site_at(RuntimeAddress address);
  // Null if no table covers it.
  const FrameRules* rules_at(RuntimeAddress address, bool starts_instruction);
  // Nothing if unknown.
  std::optional<RuntimeAddress> function_entry(const Site& site);
  std::string code_at(RuntimeAddress address, uint64_t size);

  // Whether any call comes before it; never `other_call`.
  Fit fit(RuntimeAddress return_address, bool wide);
  Fit fit(RuntimeAddress return_address, bool wide, const Site& callee);

 private:
  struct Call {
    Fit fit = Fit::none;
    std::optional<RuntimeAddress> target;
  };

  const Call& call_before(RuntimeAddress address, bool wide);
  bool may_lead_to(RuntimeAddress target, const Site& callee, bool wide);

  Process& process_;
  RulesCache& tables_;
  std::vector<Mapping> mappings_;
  RangeMap<const PlacedModule*, RuntimeAddress> module_at_;
  std::array<std::unordered_map<uint64_t, std::optional<FrameRules>>, 2> rules_;
  std::unordered_map<uint64_t, Call> calls_;
};

}  // namespace symres::unwind
