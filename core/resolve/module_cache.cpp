#include "core/resolve/module_cache.hpp"

#include "core/locate/open_image.hpp"

namespace symres {
namespace {

constexpr size_t kMaxKeptModules = 512;

}  // namespace

ModuleCache::ModuleCache(Warn warn)
    : listener_(std::make_shared<Warn>(std::move(warn))),
      warn_([listener = listener_](const std::string& text) { (*listener)(text); }),
      search_(std::make_shared<SearchPath>(std::vector<std::string>(), "", warn_)) {}

Result<std::shared_ptr<Module>> ModuleCache::open(const std::string& path, Naming naming) {
  const std::string& shown_path = naming.path;
  if (naming.name.empty()) naming.name = base_name(shown_path);
  const std::string key =
      join({naming.name, shown_path, naming.root, file_stamp(path), search_->key()}, "\n");
  auto kept = kept_.find(key);
  if (kept == kept_.end() || kept->second.module->is_outdated()) {
    auto image = open_image(path, warn_about(shown_path, warn_));
    if (!image) return failure_of(image);
    if (const std::string& conflict = (*image)->layout().base.disagreement; !conflict.empty()) {
      warn_(fmt::format("{}: {}", shown_path, conflict));
    }
    if (kept_.size() >= kMaxKeptModules) {
      kept_.erase(
          std::ranges::min_element(kept_, {}, [](const auto& entry) { return entry.second.last_use; }));
    }
    const auto module =
        std::make_shared<Module>(naming.name, shown_path, naming.root, std::move(*image), search_, warn_);
    kept = kept_.insert_or_assign(key, Kept{module}).first;
  }
  kept->second.last_use = ++uses_;
  return kept->second.module;
}

std::shared_ptr<Module> ModuleCache::adopt(std::string name, std::string former_path,
                                           std::unique_ptr<Image> image) const {
  return std::make_shared<Module>(std::move(name), std::move(former_path), "", std::move(image), search_,
                                  warn_);
}

}  // namespace symres
