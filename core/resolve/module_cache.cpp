#include "core/resolve/module_cache.hpp"

#include "core/locate/open_image.hpp"

namespace symres {
namespace {

// These limits apply to the modules that nothing is using.
constexpr size_t kMaxKeptModules = 512;
constexpr uint64_t kMaxKeptBytes = uint64_t{1} << 30;

}  // namespace

ModuleCache::ModuleCache(Warn warn)
    : listener_(std::make_shared<Warn>(std::move(warn))),
      warn_([listener = listener_](const std::string& text) { (*listener)(text); }),
      search_(std::make_shared<SearchPath>(std::vector<std::string>(), "", warn_)) {}

Result<std::shared_ptr<Module>> ModuleCache::open(const std::string& path, Naming naming) {
  const std::string& shown_path = naming.path;
  if (naming.name.empty()) naming.name = base_name(shown_path);
  const std::string key = join({naming.name, shown_path, naming.root, path, search_->key()}, "\n");
  const std::string stamp = file_stamp(path);
  auto kept = kept_.find(key);
  if (kept == kept_.end() || kept->second.stamp != stamp || kept->second.module->is_outdated()) {
    auto image = open_image(path, warn_about(shown_path, warn_));
    if (!image) return failure_of(image);
    if (const std::string& conflict = (*image)->layout().base.disagreement; !conflict.empty()) {
      warn_(fmt::format("{}: {}", shown_path, conflict));
    }
    if (kept_.size() >= 2 * kMaxKeptModules) trim();
    const auto module =
        std::make_shared<Module>(naming.name, shown_path, naming.root, std::move(*image), search_, warn_);
    kept = kept_.insert_or_assign(key, Kept{module, stamp}).first;
  }
  kept->second.last_use = ++uses_;
  return kept->second.module;
}

std::shared_ptr<Module> ModuleCache::adopt(std::string name, std::string former_path,
                                           std::unique_ptr<Image> image) const {
  return std::make_shared<Module>(std::move(name), std::move(former_path), "", std::move(image), search_,
                                  warn_);
}

void ModuleCache::save_cheap_indexes() {
  for (const auto& [key, kept] : kept_) kept.module->save_index_if_cheap();
}

void ModuleCache::trim() {
  std::vector<decltype(kept_)::iterator> idle;
  for (auto at = kept_.begin(); at != kept_.end(); ++at) {
    if (at->second.module.use_count() == 1) idle.push_back(at);
  }
  std::ranges::sort(idle, std::greater<>(), [](auto at) { return at->second.last_use; });
  // The first large one is spared: it is most likely what is being debugged.
  uint64_t size = 0;
  bool spared = false;
  for (size_t i = 0; i < idle.size(); ++i) {
    const uint64_t own = idle[i]->second.module->memory_size();
    if (own > kMaxKeptBytes / 2 && !std::exchange(spared, true)) continue;
    size += own;
    if (i >= kMaxKeptModules || size > kMaxKeptBytes) kept_.erase(idle[i]);
  }
}

}  // namespace symres
