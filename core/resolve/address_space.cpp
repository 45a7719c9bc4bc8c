#include "core/resolve/address_space.hpp"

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
  Location location{.address = address.given(),
                    .return_address = address.is_return_address(),
                    .module = description_.name,
                    .format = description_.format,
                    .offset = offset_of(address.given())};
  const Opening& opened = open();
  if (!opened) {
    location.miss = opened.error();
    return location;
  }
  Module& module = *opened->module;
  location.module = module.name();
  location.format = module.image().format();
  location.match = opened->match;
  const bool has_thumb_bit = module.image().architecture().machine == Machine::arm;
  module.explain(offset_of(address.instruction(has_thumb_bit)), style, location);
  return location;
}

void download_debug_files(const std::vector<const PlacedModule*>& modules, Downloader& downloader) {
  downloader.download_together([&] {
    for (const PlacedModule* placed : modules) {
      if (placed->open()) placed->open()->module->rehearse_search();
    }
  });
}

Location AddressSpace::locate(FrameAddress address, NameStyle style) const {
  std::vector<const PlacedModule*> holders;
  for (const PlacedModule& module : modules_) {
    if (module.holds(address.instruction())) holders.push_back(&module);
  }
  if (holders.size() == 1) return holders.front()->locate(address, style);
  Location location{.address = address.given(),
                    .return_address = address.is_return_address(),
                    .miss = Miss{Reason::no_module}};
  if (!holders.empty()) {
    location.miss->detail = fmt::format("{} and {} overlap here; give each its base with FILE@BASE",
                                        holders[0]->description().name, holders[1]->description().name);
  }
  return location;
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
    found =
        matching([](const Description& d) { return d.format == Format::elf ? "" : without_ending(d.name); });
  if (found.empty())
    found =
        matching([](const Description& d) { return std::string_view(d.name).substr(0, d.name.find(".so")); });
  return found;
}

}  // namespace symres
