#include "core/resolve/index.hpp"

#include <unistd.h>

#include "core/base/mapped_file.hpp"
#include "core/cache/cache.hpp"
#include "core/cache/paged.hpp"

// An entry starts with the paths and stamps of the split DWARF files, which only reading every unit finds.
// The tables follow.
namespace symres {

Index::Index(const std::string& module_name, const std::string& place, const DebugSources& sources, Warn warn)
    : sources_(sources),
      warn_(std::move(warn)),
      name_(fmt::format("indexes/1-{}/{}", cache::digest(place + "\n" + sources.debug_file()),
                        cache::safe_name(module_name))) {
  // Another build of symres may read the same files differently.
  static const std::string kOwnStamp = file_stamp("/proc/self/exe");
  key_ = kOwnStamp;
  for (const DebugFile& file : sources.files()) {
    if (file.image->mapping() == nullptr) {
      key_.clear();
      break;
    }
    // The key includes the file's headers, for file systems whose times cannot be trusted.
    key_ += fmt::format("\n{} {} {}", file.image->mapping()->stamp(), file.image->identity().debug_id,
                        file.image->file().slice(0, kPageSize).text());
  }
}

Packed Index::load() {
  const auto found = key_.empty() ? std::nullopt : cache::find_paged(name_, key_);
  if (!found) return {};
  path_ = found->path;
  PackedArray<char> listed;
  Unpacker(found->contents).take(listed);
  const auto words = split(listed.bytes(0, listed.size()), {"\0", 1});
  if (!found->contents.checks || found->contents.checks->has_failed()) {
    discard();
    return {};
  }
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    if (file_stamp(std::string(words[i])) != words[i + 1]) return {};
  }
  return found->contents.part(sizeof(uint64_t) + align_up(listed.size(), sizeof(uint64_t)), UINT64_MAX);
}

void Index::discard() {
  warn_(
      fmt::format("{}: this index is damaged, so it is removed and the module's own files are read", path_));
  ::unlink(path_.c_str());
  path_.clear();
}

std::string Index::why_not_indexable() const {
  if (key_.empty()) return "it is not a file";
  if (sources_.had_faults()) return "its debug information is damaged or incomplete";
  for (const auto* files : {&sources_.files(), &sources_.split_files()}) {
    for (const DebugFile& file : *files) {
      const MappedFile* mapping = file.image->mapping();
      if (mapping == nullptr || !mapping->has_reliable_stamp() || mapping->has_changed())
        return file.path + " is being written";
    }
  }
  return {};
}

Result<void> Index::save(std::vector<std::string_view> tables) {
  if (const std::string why = why_not_indexable(); !why.empty()) return fail("{}", why);
  std::string listed;
  for (const DebugFile& file : sources_.split_files())
    listed += real_path(file.path) + '\0' + file.image->mapping()->stamp() + '\0';
  const Blob start = Packer().add_pieces({listed}).finish();
  tables.insert(tables.begin(), start.bytes().text());
  return cache::store_paged(name_, key_, tables).map([&](std::string path) { path_ = std::move(path); });
}

}  // namespace symres
