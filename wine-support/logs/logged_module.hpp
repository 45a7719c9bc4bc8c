#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/resolve/address_space.hpp"
#include "wine-support/logs/clues.hpp"

namespace symres::wine {

// What an address in a log is known to be.
enum class Role : uint8_t {
  instruction,          // A program counter or a function's entry
  return_address,       // Surely, so a file without a call before it is the wrong file
  last_return,          // The same, unless the walk ended here because it had lost its way
  unwound,              // A return address that Wine on ARM has stepped back already
  likely_return,        // Stepped back, but no evidence against a file
  return_after_call,    // A return address if a call precedes it, else an instruction
  return_unless_fault,  // The same, but a return address too where no file can tell
};

// `image` may be null.
FrameAddress frame_address(Role role, const Image* image, RuntimeAddress base, ModuleOffset offset);

// One look-up, shared by every line that repeats the address.
struct Answer {
  Location location;
  bool in_code = false;
  mutable std::string rendered;  // For whoever prints it
};

// A module as a log describes it, and the choice among the files that it could be.
class LoggedModule {
 public:
  // An empty name stands for a module of which only the base is known.
  LoggedModule(std::string name, std::optional<RuntimeAddress> base);

  [[nodiscard]] const std::string& name() const { return request.names.front(); }
  [[nodiscard]] const std::optional<RuntimeAddress>& base() const { return base_; }
  [[nodiscard]] bool is_named(std::string_view logged) const;
  [[nodiscard]] bool is_surely_not_ntdll() const {
    return !name().empty() && !equal_ignoring_case(name(), "ntdll.dll");
  }
  bool has_files(ModuleFiles& files);
  // As far as the log tells.
  [[nodiscard]] bool may_hold(RuntimeAddress address) const;

  void add(Clue clue);
  void set_size(uint64_t size, std::optional<bool> had_dwarf);
  [[nodiscard]] bool has_size() const { return size_.has_value(); }
  // These two ignore repeats, of which a trace has millions.
  void add_function(OffsetRange range);
  void add_address(ModuleOffset offset, Role role);

  // From the file that best fits every clue so far.
  std::shared_ptr<const Answer> answer(ModuleOffset offset, Role role, ModuleFiles& files, NameStyle style);

  FileRequest request;
  std::string logged_as;   // The path in its +loaddll line
  bool is_loaded = false;  // By such a line, and not merely mapped
  bool builtin = false;
  uint64_t first_line = 0;
  bool miss_was_reported = false;

 private:
  struct Contender {
    CandidateFile file;
    uint64_t support = 0;
    bool code_agrees = false;
    Finding refusal;

    [[nodiscard]] bool is_refused() const {
      return refusal.agreement == Agreement::mismatch && !(refusal.is_doubt && code_agrees);
    }
  };

  bool is_new(uint64_t key);
  void weigh_pending(ModuleFiles& files);
  [[nodiscard]] PlacedModule::Opening choose() const;
  [[nodiscard]] Miss explain_no_file() const;
  [[nodiscard]] Answer look_up(ModuleOffset offset, Role role, NameStyle style) const;

  std::optional<RuntimeAddress> base_;
  std::optional<uint64_t> size_;
  std::vector<Clue> pending_;
  std::unordered_set<uint64_t> seen_;
  std::optional<std::vector<Contender>> contenders_;
  PlacedModule::Opening choice_;
  std::unordered_map<uint64_t, std::shared_ptr<const Answer>> answers_;
};

}  // namespace symres::wine
