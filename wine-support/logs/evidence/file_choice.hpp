#pragma once

#include <deque>

#include "core/resolve/address_space.hpp"
#include "wine-support/logs/evidence/file_evidence.hpp"
#include "wine-support/logs/evidence/installation_evidence.hpp"

namespace symres::wine {

// Chooses among the files that a module in a log could be, and says for each address whether the chosen file
// may name it.
class FileChoice {
 public:
  // Starts with no clues. `name` is what the log calls the module, and is empty if it gives only the base.
  FileChoice(std::string name, std::vector<CandidateFile> files, InstallationEvidence& installations);

  // Checks the clues against the files. `is_builtin` says that the log marks the module as Wine's own.
  void add(const std::vector<Clue>& clues, bool is_builtin);
  // Returns the file that fits best so far, confirmed or not, or why there is none.
  tl::expected<FileEvidence*, Miss> best();
  // Returns the file that may name `offset`, or why there is none.
  PlacedModule::Opening open_for(ModuleOffset offset, bool may_be_return, const ModuleFiles& files);
  // Returns a warning if a file that the user named was refused, or is used although its size differs.
  std::string warning_for_user();

 private:
  std::optional<Finding> refusal_of(FileEvidence& evidence);
  Miss explain_no_file();
  bool is_confirmed_builtin(const FileEvidence& evidence, const ModuleFiles& files);

  std::string name_;
  std::deque<FileEvidence> candidates_;
  InstallationEvidence& installations_;
  bool is_builtin_;
};

}  // namespace symres::wine
