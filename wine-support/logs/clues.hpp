#pragma once

#include <variant>

#include "wine-support/files/module_files.hpp"

// Logs carry no ids. These are the things that they do say about a module's file.
namespace symres::wine::clue {

struct ImageSize {
  uint64_t size = 0;
  std::optional<bool> had_dwarf;
};

struct Kind {
  std::optional<Format> format;
  std::optional<bool> builtin;
  unsigned address_size = 0;  // Zero if unknown
  std::optional<bool> arm;
};

struct WineBuild {
  std::string text;
};

// An entry of .pdata.
struct Function {
  OffsetRange range;
};

struct Section {
  std::string name;
  OffsetRange range;
};

struct ReturnAddress {
  ModuleOffset offset;
  bool certain = true;  // If not, a missing call proves nothing
  bool stepped_back_on_arm = false;
};

// An address that the log itself places in the module.
struct Holds {
  ModuleOffset offset;
};

}  // namespace symres::wine::clue

namespace symres::wine {

using Clue = std::variant<clue::ImageSize, clue::Kind, clue::WineBuild, clue::Function, clue::Section,
                          clue::ReturnAddress, clue::Holds>;

struct Finding {
  Agreement agreement = Agreement::cannot_tell;
  std::string contradiction;
  bool is_other_module = false;  // Not another build of it: the file merely shares the name
};

Finding weigh(const Clue& clue, const CandidateFile& file);

}  // namespace symres::wine
