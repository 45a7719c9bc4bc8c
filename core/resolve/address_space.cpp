#include "core/resolve/address_space.hpp"
#include <tuple>

namespace symres {

PlacedModule::PlacedModule(const OpenModule& opened, RuntimeAddress base)
    : description_{opened.module->name(), RuntimeRange::of_size(base, opened.module->image().layout().size),
                   opened.module->image().format(), opened.module->path()},
      opened_(opened) {}

const PlacedModule::Opening& PlacedModule::open() const {
  if (!opened_) opened_ = open_();
  return *opened_;
}

Location PlacedModule::locate(FrameAddress address, NameStyle style) const {
  Location location;
  locate(address, style, location);
  return location;
}

void PlacedModule::locate(FrameAddress address, NameStyle style, Location& location) const {
  const Opening& opened = open();
  if (!opened) {
    location = {.module = description_.name, .format = description_.format, .miss = opened.error()};
  } else {
    Module& module = *opened->module;
    if (location.module != module.name()) location.module = module.name();
    location.format = module.image().format();
    location.match = opened->match;
    const bool has_thumb_bit = module.image().architecture().machine == Machine::arm;
    module.explain(offset_of(address.instruction(has_thumb_bit)), style, location);
  }
  location.address = address.given();
  location.return_address = address.is_return_address();
  location.offset = offset_of(address.given());
}

void download_debug_files(const std::vector<const PlacedModule*>& modules, Downloader& downloader) {
  std::vector<DownloadRequest> requests = downloader.collect_requests([&] {
    for (const PlacedModule* placed : modules) std::ignore = placed->open();
  });
  for (const PlacedModule* placed : modules) {
    if (placed->open())
      std::ranges::move(placed->open()->module->download_requests(downloader), std::back_inserter(requests));
  }
  downloader.download_all(std::move(requests));
}

Location AddressSpace::locate(FrameAddress address, NameStyle style) const {
  Location location;
  locate(address, style, location);
  return location;
}

void AddressSpace::locate(FrameAddress address, NameStyle style, Location& location) const {
  const auto holds = [&](const PlacedModule& module) { return module.holds(address.instruction()); };
  const auto first = std::ranges::find_if(modules_, holds);
  const auto second = first == modules_.end() ? first : std::find_if(first + 1, modules_.end(), holds);
  if (first != modules_.end() && second == modules_.end()) {
    first->locate(address, style, location);
    return;
  }
  location = {.address = address.given(),
              .return_address = address.is_return_address(),
              .miss = Miss{Reason::no_module}};
  if (first != modules_.end()) {
    location.miss->detail = fmt::format("{} and {} overlap here; give each its base with FILE@BASE",
                                        first->description().name, second->description().name);
    return;
  }
  for (const Fallback& fallback : fallbacks_) {
    if (fallback(address, style, location)) return;
  }
}

void AddressSpace::prepare(std::span<const RuntimeAddress> addresses) const {
  std::vector<ModuleOffset> offsets;
  for (const PlacedModule& module : modules_) {
    offsets.clear();
    for (const RuntimeAddress address : addresses) {
      if (module.holds(address)) offsets.push_back(module.offset_of(address));
    }
    if (!offsets.empty() && module.open()) module.open()->module->prepare(offsets);
  }
}

std::vector<const PlacedModule*> AddressSpace::named(std::string_view name) const {
  const auto matching = [&](auto spelling) {
    std::vector<const PlacedModule*> found;
    for (const PlacedModule& module : modules_) {
      if (equal_ignoring_case(spelling(module.description()), name)) found.push_back(&module);
    }
    return found;
  };
  using Description = PlacedModule::Description;
  auto found = matching([](const Description& d) { return std::string_view(d.name); });
  if (found.empty()) found = matching([](const Description& d) { return std::string_view(d.path); });
  // `ntdll` is ntdll.dll, as it is to Wine, even where there is an ntdll.so.
  if (found.empty())
    found = matching(
        [](const Description& d) { return d.format == Format::elf ? "" : without_extension(d.name); });
  if (found.empty())
    found =
        matching([](const Description& d) { return std::string_view(d.name).substr(0, d.name.find(".so")); });
  return found;
}

}  // namespace symres
