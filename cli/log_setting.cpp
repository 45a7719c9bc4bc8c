#include "cli/log_setting.hpp"

namespace symres::cli {
namespace {

// A log is of some other run, so a debugger's process counts only if asked for.
Target target_if_named(const Options& options, Session& session) {
  if (!options.names_target()) return {};
  auto target = open_target(options, session);
  return target ? std::move(*target) : Target();
}

std::vector<std::string> files_of(const Target& target) {
  std::vector<std::string> paths;
  for (const PlacedModule& module : target.space.modules()) {
    if (!module.description().path.empty()) paths.push_back(module.description().path);
  }
  return paths;
}

}  // namespace

LogSetting::LogSetting(const Options& options, Session& session)
    : options_(options),
      session_(session),
      target_(target_if_named(options, session)),
      files_(session.modules(), files_of(target_), options.prefix, options.wine),
      explainer_(files_, target_.space, target_.process != nullptr, options.name_style()) {
  if (!options.prefix.empty() && !is_folder(options.prefix))
    session.console().warn(options.prefix + ": the prefix is not a folder");
}

wine::Profile LogSetting::new_profile() {
  return {session_.modules(),
          target_.space,
          target_.process != nullptr,
          {options_.kallsyms, options_.vmlinux},
          options_.name_style()};
}

}  // namespace symres::cli
