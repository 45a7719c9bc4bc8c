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

struct ProtonBuild {
  std::string text;
};

// What winedbg's own debug information called the function at a program counter.
struct FunctionName {
  ModuleOffset offset;
  std::string name;
};

// What it means if no call precedes an address.
enum class MissingCall : uint8_t { nothing, doubt, contradiction };

struct ReturnAddress {
  ModuleOffset offset;
  MissingCall missing_call = MissingCall::contradiction;
  bool stepped_back_on_arm = false;
};

// An address that the log itself places in the module.
struct Holds {
  ModuleOffset offset;
};

}  // namespace symres::wine::clue

namespace symres::wine {

using Clue = std::variant<clue::ImageSize, clue::Kind, clue::WineBuild, clue::ProtonBuild, clue::FunctionName,
                          clue::Function, clue::Section, clue::ReturnAddress, clue::Holds>;

struct Finding {
  Agreement agreement = Agreement::cannot_tell;
  std::string contradiction;
  bool is_other_module = false;  // Not another build of it: the file merely shares the name
  bool is_doubt = false;         // The file is refused only if nothing in its code agrees with the log
};

// Whether agreement says something about the file's code, and not only about its outline.
bool concerns_code(const Clue& clue);

// Whether the function, or one inlined there, may be what a log calls `claimed`.
bool may_be_called(const Location& location, std::string_view claimed);

Finding weigh(const Clue& clue, const CandidateFile& file);

}  // namespace symres::wine
