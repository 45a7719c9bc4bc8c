#pragma once

#include <variant>

#include "core/cpu/registers.hpp"
#include "wine-support/crash/crash_cause.hpp"
#include "wine-support/modules/module_files.hpp"

// Most logs carry no ids. A clue is something that a log does say about a module's file.
namespace symres::wine {

// Holds what a log says about the state in which an instruction raised an exception.
struct FaultState {
  enum class Kind : uint8_t { other, access, read, write, division };

  Kind kind = Kind::other;
  std::optional<uint64_t> data_address;
  Registers registers{kX64};  // A 32-bit value fits as well
  std::string disassembly;
  bool is_arm = false;

  // Takes in what the cause of the exception says about the instruction.
  void set_cause(const CrashCause& cause);
};

namespace clue {

// ---- Clues about the file as a whole.

struct ImageSize {
  uint64_t size = 0;
  std::optional<bool> had_dwarf;
};

struct FileType {
  std::optional<Format> format;
  std::optional<bool> builtin;
  unsigned address_size = 0;  // Zero if unknown
};

struct WineBuild {
  std::string text;
};

struct ProtonBuild {
  std::string text;
};

struct Section {
  std::string name;
  OffsetRange range;
};

// The log itself places this offset in the module.
struct ContainsOffset {
  ModuleOffset offset;
};

// Holds the time stamp in a PE's header.
struct TimeStamp {
  uint32_t value = 0;
};

struct BuildId {
  std::string text;
};

// Holds the base that was used to turn a log's link addresses into offsets.
struct LinkBase {
  LinkAddress address;
};

// ---- Clues about the code at `offset`.

// An instruction starts here.
struct InstructionStart {
  ModuleOffset offset;
};

// The instruction here raised an exception. The dialect may still be adding to `state`.
struct Fault {
  ModuleOffset offset;
  std::shared_ptr<const FaultState> state;
  RuntimeAddress base;
};

// Says how much it counts against a file if no call precedes a return address.
enum class MissingCall : uint8_t { nothing, doubt, contradiction };

struct ReturnAddress {
  ModuleOffset offset;
  MissingCall missing_call = MissingCall::contradiction;
  bool stepped_back_on_arm = false;
  bool may_be_stepped_back = false;
};

// Says how a log relates a caller to a callee.
enum class Link : uint8_t {
  possible,      // One of them is only a word on the stack
  top_of_stack,  // The caller is the word that the stack pointer points at
  consecutive,   // They follow each other in a walk that may leave frames out
  adjacent,      // No frame lies between them
};

// The call before `offset` may have led to the code at `callee`, in the same module.
struct Call {
  ModuleOffset offset;
  ModuleOffset callee;
  Link link = Link::adjacent;
};

// The call before `offset` led into another module, whose likeliest file is `file` if that is not null.
struct CallOut {
  ModuleOffset offset;
  std::string module;
  std::shared_ptr<Module> file;
  ModuleOffset callee;
};

// The code here was reached by a call to this export. `is_certain` says that the caller's file is confirmed.
struct CallIn {
  ModuleOffset offset;
  std::string name;
  bool is_certain = false;
};

// A .pdata entry of this size starts here.
struct Function {
  ModuleOffset offset;
  uint64_t size = 0;
};

// Holds winedbg's name for the function here, and the offset's distance from the function's start.
struct FunctionName {
  ModuleOffset offset;
  std::string name;
  uint64_t distance = 0;
  bool is_from_debug_info = false;  // Otherwise it may be merely the nearest export
};

// Holds where symres itself, on the machine that crashed, has found the function here to start. The name is
// empty if its file had only the bounds.
struct FunctionStart {
  ModuleOffset offset;
  std::string name;
  uint64_t distance = 0;
};

}  // namespace clue

using HeaderClue =
    std::variant<clue::ImageSize, clue::FileType, clue::WineBuild, clue::ProtonBuild, clue::Section,
                 clue::ContainsOffset, clue::TimeStamp, clue::BuildId, clue::LinkBase>;
using CodeClue =
    std::variant<clue::InstructionStart, clue::Fault, clue::ReturnAddress, clue::Call, clue::CallOut,
                 clue::CallIn, clue::Function, clue::FunctionName, clue::FunctionStart>;
using Clue = std::variant<HeaderClue, CodeClue>;

// These constants say how unlikely it is that another build agrees with a clue by chance. A strength of N
// stands for about one chance in two to the power of N.
namespace strength {
inline constexpr unsigned kAccessKind = 3;
inline constexpr unsigned kCallBefore = 4;
inline constexpr unsigned kImportedModule = 5;
inline constexpr unsigned kDataAddress = 7;
inline constexpr unsigned kInstructionText = 8;
inline constexpr unsigned kCallTarget = 10;
inline constexpr unsigned kFunctionBounds = 12;
inline constexpr unsigned kFunctionName = 16;
inline constexpr unsigned kIdentity = 32;  // The clue identifies the whole build
}  // namespace strength

// Holds the result of checking one clue against one file.
struct Finding {
  enum class Verdict : uint8_t {
    silent,
    agrees,
    doubtful_callee,  // The file is wrong about the callee, unless the log lacks a frame
    doubtful_frame,   // The file is wrong, unless the log's frame is junk or the image was packed
    doubtful_code,    // The file is wrong, unless other clues confirm this very code
    contradicts,
    other_module,  // The file is not another build of the module, and merely shares its name
  };

  Verdict verdict = Verdict::silent;
  unsigned strength = 0;
  std::string why;

  static Finding agrees(unsigned strength) { return {Verdict::agrees, strength}; }
  static Finding against(Verdict verdict, std::string why) { return {verdict, 0, std::move(why)}; }
  [[nodiscard]] bool is_against() const { return verdict > Verdict::agrees; }
};

}  // namespace symres::wine
