#pragma once

#include "core/pe/imports.hpp"
#include "wine-support/logs/evidence/clues.hpp"

namespace symres::wine {

// This is how far a small edit moves code.
inline constexpr int64_t kLongestSmallShift = 256;

// Checks clues against one file's code.
class CodeChecks {
 public:
  explicit CodeChecks(Module& module) : module_(&module) {}

  [[nodiscard]] Finding check(const CodeClue& clue);
  // Whether the clue would agree as well as `finding` if the code from position_of(clue) on lay `shift` bytes
  // further on. If so, the clue cannot tell this file from a build in which that code has moved.
  bool agrees_when_shifted(const CodeClue& clue, const Finding& finding, int64_t shift);
  // Returns the import that the call before `offset` goes to, or null.
  const pe::Import* import_called_before(ModuleOffset offset);

 private:
  Finding check(const clue::InstructionStart& logged);
  Finding check(const clue::Fault& logged);
  Finding check(const clue::ReturnAddress& logged);
  Finding check(const clue::Call& logged);
  Finding check(const clue::CallOut& logged);
  Finding check(const clue::CallIn& logged);
  Finding check(const clue::Function& logged);
  Finding check(const clue::FunctionName& logged);
  Finding check(const clue::FunctionStart& logged);
  [[nodiscard]] const Image& image() const { return module_->image(); }

  Module* module_;
  StringPool strings_;
  std::optional<std::map<ModuleOffset, pe::Import>> imports_;
};

// Returns the highest offset that the clue is about.
ModuleOffset position_of(const CodeClue& clue);

// Whether the function, or one inlined there, may be what a log calls `claimed`.
bool may_be_called(const Location& location, std::string_view claimed);

}  // namespace symres::wine
