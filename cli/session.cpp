#include "cli/session.hpp"

namespace symres::cli {
namespace {

// Entries are separated by ';', as on Windows, or by ':' where that does not break a path.
void add_places(std::string_view list, std::vector<std::string>& places) {
  for (const std::string_view entry : split(list, ";")) {
    for (const std::string_view place : split(entry, path_exists(std::string(entry)) ? "" : ":"))
      places.emplace_back(place);
  }
}

}  // namespace

Session::Session(Console& console, Debugger* debugger)
    : console_(console),
      debugger_(debugger),
      modules_([&console](const std::string& text) { console.warn(text); }) {}

void Session::take_settings(std::string_view settings) {
  for (const std::string_view entry : split(settings, {"\0", 1})) {
    const size_t sign = entry.find('=');
    settings_[std::string(entry.substr(0, sign))] = entry.substr(sign + 1);
  }
}

std::string Session::setting(std::string_view name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? "" : found->second;
}

void Session::configure(const Options& options) {
  console_.set_color(options.uses_color(console_.is_terminal()));
  std::vector<std::string> places = options.symbols;
  add_places(environment("SYMRES_SYMBOLS"), places);
  modules_.set_search_path(std::make_shared<SearchPath>(places, options.sysroot, modules_.warn()));
}

Result<std::vector<wine::MappedImage>> Session::images_of(Process& process) {
  auto mappings = process.mappings();
  if (!mappings) return failure_of(mappings);
  const std::string& sysroot = modules_.search_path().sysroot();
  // Without inodes, equal mappings could be of different files.
  const bool identified =
      std::ranges::any_of(*mappings, [](const Mapping& mapping) { return mapping.inode != 0; });
  if (*mappings != scanned_ || !identified || !sysroot.empty()) {
    images_ = wine::find_mapped_images(process, *mappings, sysroot, header_pages_);
    scanned_ = std::move(*mappings);
  }
  return images_;
}

}  // namespace symres::cli
