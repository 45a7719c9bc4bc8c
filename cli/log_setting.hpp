#pragma once

#include "cli/target.hpp"
#include "wine-support/logs/explainer.hpp"
#include "wine-support/profiles/profile.hpp"

namespace symres::cli {

// Where the files of a log's modules are looked for, and what the user says was loaded.
class LogSetting {
 public:
  LogSetting(const Options& options, Session& session);

  wine::ModuleFiles& files() { return files_; }
  wine::Explainer& explainer() { return explainer_; }
  // For one log.
  wine::Profile new_profile();
  [[nodiscard]] bool has_failure() const { return target_.failure.has_value(); }

 private:
  const Options& options_;
  Session& session_;
  Target target_;
  wine::ModuleFiles files_;
  wine::Explainer explainer_;
};

}  // namespace symres::cli
