#include "cli/session.hpp"

#include "core/cache/upkeep.hpp"

namespace symres::cli {

Session::Session(Console& console, Debugger* debugger)
    : console_(console), debugger_(debugger), modules_([this](const std::string& text) {
        if (warned_.insert(text).second) console_.warn(text);
      }) {}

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

std::vector<std::string> Session::places_for(const Options& options) const {
  std::vector<std::string> places = options.symbols;
  if (!setting("symbols").empty()) places.push_back(setting("symbols"));
  places.insert(places.end(), configuration_.symbols.begin(), configuration_.symbols.end());
  return places;
}

void Session::set_policy(const Options& options, Downloader::Eagerness downloads) {
  const bool is_offline = options.offline || configuration_.offline || setting("offline") == "on";
  downloader().begin_command(
      {is_offline ? Downloader::Eagerness::offline : downloads, configuration_.network_timeout,
       modules_.warn(),
       [this](const std::string& what, double done) { console_.show_progress(what, done); }});
  services_->trace = nullptr;
  if (options.verbose) services_->trace = [this](const std::string& text) { console_.note(text); };
}

void Session::configure(const Options& options, Downloader::Eagerness downloads) {
  warned_.clear();
  lasting_search_.reset();
  console_.set_color(options.uses_color(console_.is_terminal()));
  configuration_ = read_configuration(modules_.warn());
  // libdebuginfod takes its servers from nowhere else.
  if (!Downloader::has_debuginfod() && !configuration_.debuginfod.empty())
    ::setenv("DEBUGINFOD_URLS", join(configuration_.debuginfod, " ").c_str(), 1);
  set_policy(options, downloads);
  modules_.set_search_path(
      std::make_shared<SearchPath>(places_for(options), options.sysroot, modules_.warn(), services_));
}

void Session::resume() {
  const Options& options = teacher_.options();
  if (!lasting_search_ || places_for(options) != lasting_places_) {
    configuration_ = read_configuration(modules_.warn());
    lasting_places_ = places_for(options);
    lasting_search_ =
        std::make_shared<SearchPath>(lasting_places_, options.sysroot, modules_.warn(), services_);
  }
  set_policy(options, Downloader::Eagerness::on_request);
  modules_.set_search_path(lasting_search_);
}

void Session::tidy_up(bool trims_cache) {
  console_.flush();
  modules_.save_cheap_indexes();
  modules_.trim();
  if (trims_cache) cache::trim(configuration_.cache_size);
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
