#include "wine-support/modules/dumped_modules.hpp"

#include "core/locate/local_stores.hpp"
#include "core/pe/headers.hpp"
#include "wine-support/modules/process_modules.hpp"

namespace symres::wine {
namespace {

// Whether the image is the dumped module's build. Reproducible builds share a timestamp, and many DLLs share
// a size, so the checksum counts too.
bool is_same_build(const DumpedModule& dumped, const Image& image) {
  const Agreement code = compare_ids(dumped.identity.code_id, image.identity().code_id);
  const Agreement debug = compare_ids(dumped.identity.debug_id, image.identity().debug_id);
  if (pe::has_magic(image.file()) && dumped.checksum != 0 && debug != Agreement::match) {
    if (const auto headers = pe::read_headers(image.file()); headers && headers->checksum != dumped.checksum)
      return false;
  }
  return code != Agreement::mismatch && debug != Agreement::mismatch &&
         (code == Agreement::match || debug == Agreement::match);
}

class DumpedModuleOpener {
 public:
  DumpedModuleOpener(const DumpedModule& module, Minidump& dump, ModuleCache& cache,
                     std::shared_ptr<ModuleFiles> files)
      : module_(&module), dump_(&dump), cache_(&cache), files_(std::move(files)) {}

  PlacedModule::Opening operator()() const {
    const std::string name(base_name(module_->path));
    Miss miss{Reason::file_not_found, "the file was not found"};
    if (name.empty()) return tl::unexpected(Miss{Reason::file_not_found, "the dump has lost its name"});
    if (const auto file = find({{name}, false, module_->path, dump_->modules().front().path}, miss))
      return *file;
    if (const auto file = find_by(image_key(name, module_->identity), name, miss)) return *file;
    // Only a dump of all memory has more of a module than a few scraps.
    if (dump_->read(module_->range.begin, 2 * kPageSize).size() == 2 * kPageSize) {
      if (auto image = read_image_in_memory(*dump_, module_->range))
        return OpenModule{cache_->adopt(name, "", std::move(*image))};
    }
    for (const std::string& path : cache_->search_path().files_named(base_name(module_->pdb_path))) {
      if (const auto pdb = cache_->open(path, {name, path}); pdb && is_same_build(*module_, (*pdb)->image()))
        return OpenModule{*pdb};
    }
    for (const FileKey::Kind kind : {FileKey::Kind::pdb, FileKey::Kind::breakpad}) {
      if (const auto file =
              find_by(FileKey::of(kind, module_->pdb_path, module_->identity.debug_id), name, miss))
        return *file;
    }
    return tl::unexpected(miss);
  }

 private:
  std::optional<OpenModule> find(const FileRequest& request, Miss& miss) const {
    for (const CandidateFile& candidate : files_->candidates(request)) {
      if (is_same_build(*module_, candidate.module->image())) return OpenModule{candidate.module};
      if (miss.reason != Reason::wrong_file)
        miss = {Reason::wrong_file, candidate.module->path() + " is another build"};
    }
    return std::nullopt;
  }

  // Opens the module from the file that has this key. The module keeps the dump's name, because the cache
  // spells names in its own way.
  std::optional<OpenModule> find_by(const std::optional<FileKey>& wanted, const std::string& name,
                                    Miss& miss) const {
    const Found found = wanted ? find_by_id(*wanted, cache_->search_path()) : Found();
    if (const std::string servers = describe_servers(found.steps);
        !servers.empty() && miss.reason == Reason::file_not_found)
      miss.detail = "the file is not here, and " + servers;
    if (found.path.empty()) return std::nullopt;
    const auto module = cache_->open(found.path, {name, found.path});
    return module && is_same_build(*module_, (*module)->image()) ? std::optional(OpenModule{*module})
                                                                 : std::nullopt;
  }

  const DumpedModule* module_;
  Minidump* dump_;
  ModuleCache* cache_;
  std::shared_ptr<ModuleFiles> files_;
};

}  // namespace

AddressSpace place_dumped_modules(Minidump& dump, ModuleCache& cache,
                                  const std::shared_ptr<ModuleFiles>& files) {
  AddressSpace space;
  for (const DumpedModule& module : dump.modules()) {
    const std::string name = module.path.empty() ? fmt::format("image-{:x}", module.range.begin.value)
                                                 : std::string(base_name(module.path));
    const bool is_elf =
        !module.identity.build_id.empty() && module.identity.build_id == module.identity.code_id;
    space.add({{name, module.range, is_elf ? Format::elf : Format::pe, module.path},
               DumpedModuleOpener(module, dump, cache, files)});
  }
  return space;
}

}  // namespace symres::wine
