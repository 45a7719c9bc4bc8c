#include "core/pdb/type_catalog.hpp"

#include <llvm/ADT/Hashing.h>
#include <llvm/DebugInfo/CodeView/TypeIndexDiscovery.h>
#include <llvm/DebugInfo/PDB/Native/RawConstants.h>
#include <llvm/Support/xxhash.h>

#include <numeric>

#include "core/base/limits.hpp"
#include "core/names/debugger_spelling.hpp"
#include "core/names/demangle.hpp"
#include "core/pdb/codeview.hpp"
#include "core/pdb/field_list.hpp"

namespace symres::pdb {
namespace {

bool is_anonymous(std::string_view last_name) {
  return last_name.empty() || last_name.starts_with("<unnamed") || last_name.starts_with("<anonymous") ||
         last_name.starts_with("__unnamed");
}

bool wraps_one_type(uint16_t kind) {
  return kind == cv::LF_POINTER || kind == cv::LF_MODIFIER || kind == cv::LF_ARRAY || kind == cv::LF_BITFIELD;
}

}  // namespace

// A type that is local to a function goes by its last name, as it does in the source.
std::string type_name_of(const TagRecord& tag) {
  if (!tag.is_local && tag.name.find_first_of("<`_") == std::string_view::npos) return std::string(tag.name);
  const std::vector<std::string_view> path = split_qualified(tag.name);
  if (is_anonymous(path.back())) return {};
  const bool has_nameless_scope = std::ranges::any_of(path, [](std::string_view part) {
    return is_anonymous(part) || (part.starts_with('`') && !part.starts_with("`anonymous"));
  });
  return debugger_spelling(tag.is_local || has_nameless_scope ? path.back() : tag.name);
}

TypeCatalog::TypeCatalog(const PdbFile& pdb, Bytes names)
    : pdb_(pdb), names_(names), stream_(pdb.container, llvm::pdb::StreamTPI) {
  if (stream_.first_index() != cv::TypeIndex::FirstNonSimpleIndex) return;
  std::vector<Tagged> tagged;
  for (uint32_t index = stream_.first_index(); index < stream_.end_index(); ++index) {
    facts_.emplace_back();
    const auto tag = as_tag(stream_.record(index).value_or(Record()));
    if (!tag) continue;
    // Without a unique name, one anonymous type says nothing of another.
    const bool stands_alone = !tag->has_unique_name && type_name_of(*tag).empty();
    const uint64_t hash = stands_alone ? index : llvm::xxh3_64bits(tag->unique_name);
    tagged.push_back({hash + (tag->kind == TypeKind::enumeration ? UINT32_MAX : 0), index});
  }
  std::ranges::stable_sort(tagged, {}, &Tagged::hash);
  // Definitions are numbered in the order of the records, which keeps related types together.
  std::vector<std::pair<uint32_t, uint32_t>> group_starts;
  for (size_t i = 0; i < tagged.size(); ++i) {
    if (i == 0 || tagged[i - 1].hash != tagged[i].hash) group_starts.emplace_back(tagged[i].index, i);
  }
  std::ranges::sort(group_starts);
  for (const auto& [index, start] : group_starts) {
    const std::span rest = std::span(tagged).subspan(start);
    add_namesakes({rest.begin(),
                   std::ranges::find_if(rest, [&](Tagged each) { return each.hash != rest.front().hash; })});
  }
  for (uint32_t index = stream_.first_index(); index < stream_.end_index(); ++index) measure(index);
  sort_names();
}

// Records that agree in their data are one definition, even if each compilation saw other methods.
void TypeCatalog::add_namesakes(std::span<const Tagged> namesakes) {
  std::vector<uint32_t> references;
  std::vector<uint32_t> defining;
  for (const Tagged& each : namesakes)
    (as_tag(*stream_.record(each.index))->is_forward_reference ? references : defining).push_back(each.index);

  std::vector<uint32_t> rivals;
  std::map<uint64_t, uint32_t> definition_of_layout;
  for (const uint32_t index : defining) {
    const uint64_t layout = defining.size() > 1 ? layout_hash(*as_tag(*stream_.record(index))) : 0;
    const auto [known, added] = definition_of_layout.try_emplace(layout);
    if (added) known->second = rivals.emplace_back(add_definition(index));
    facts_[index - stream_.first_index()].meaning = known->second;
  }
  if (rivals.empty() || references.empty()) return;

  Facts facts{rivals.front()};
  if (rivals.size() > 1) {
    if (const auto newest = newest_of(rivals)) {
      facts.meaning = *newest;
      // The name belongs to the current definition alone.
      for (const uint32_t rival : rivals) {
        if (rival != *newest) definitions_[rival].name.clear();
      }
    } else {
      facts = {.meaning = static_cast<uint32_t>(rivals_.size()), .depends_on_user = true};
      rivals_.push_back(std::move(rivals));
    }
  }
  for (const uint32_t index : references) facts_[index - stream_.first_index()] = facts;
}

uint32_t TypeCatalog::add_definition(uint32_t index) {
  const TagRecord tag = *as_tag(*stream_.record(index));
  indexes_.push_back(index);
  definitions_.push_back({.name = type_name_of(tag), .kind = tag.kind, .is_from_c = !tag.has_unique_name});
  return static_cast<uint32_t>(definitions_.size() - 1);
}

uint64_t TypeCatalog::layout_hash(const TagRecord& tag) {
  llvm::hash_code hash = llvm::hash_combine(tag.size, tag.underlying_type);
  const auto add_type = [&](TypeId type) {
    auto index = static_cast<uint32_t>(type);
    auto record = stream_.record(index);
    for (; record && wraps_one_type(record->kind) && record->body.u32(0) < index;
         record = stream_.record(index = record->body.u32(0)))
      hash = llvm::hash_combine(hash, record->kind, llvm::StringRef(record->body.slice(4, 6).text()));
    // One compilation names a class by a forward reference, and another by its definition.
    const auto leaf = record ? as_tag(*record) : std::nullopt;
    const bool is_named = leaf && (leaf->is_forward_reference || !type_name_of(*leaf).empty());
    hash = llvm::hash_combine(hash, is_named          ? llvm::xxh3_64bits(leaf->unique_name)
                                    : record && !leaf ? record->kind
                                                      : index);
  };
  Type fields;
  read_field_list(stream_, tag.fields, fields);
  for (const DataMember& member : fields.members) {
    hash = llvm::hash_combine(hash, llvm::StringRef(member.name), member.offset);
    add_type(member.type);
  }
  for (const BaseClass& base : fields.bases) add_type(base.type);
  for (const VirtualBase& base : fields.virtual_bases) add_type(base.type);
  for (const Enumerator& each : fields.enumerators) hash = llvm::hash_combine(hash, each.name, each.value);
  return hash;
}

// Returns the current definition if the others are what edits of one file have left behind.
std::optional<uint32_t> TypeCatalog::newest_of(const std::vector<uint32_t>& rivals) {
  if (!pdb_.is_incremental || as_tag(*stream_.record(index_of(rivals.front())))->is_local ||
      definitions_[rivals.front()].name.empty())
    return std::nullopt;
  // A definition that no module has any longer has lost its origin.
  std::vector<uint32_t> current;
  std::ranges::copy_if(rivals, std::back_inserter(current),
                       [&](uint32_t rival) { return !origins().of(index_of(rival)).file.empty(); });
  const auto file_of = [&](uint32_t rival) { return origins().of(index_of(rival)).file; };
  if (current.empty() || !std::ranges::all_of(current, [&](uint32_t rival) {
        return file_of(rival) == file_of(current.front());
      }))
    return std::nullopt;
  const auto marked =
      std::ranges::find_if(current, [&](uint32_t rival) { return origins().is_reinstated(index_of(rival)); });
  return marked != current.end() ? *marked : current.back();
}

void TypeCatalog::measure(uint32_t index) {
  const auto record = stream_.record(index);
  if (!record || record->body.empty() ||
      (!wraps_one_type(record->kind) && record->kind != cv::LF_PROCEDURE &&
       record->kind != cv::LF_MFUNCTION && record->kind != cv::LF_ARGLIST))
    return;
  llvm::SmallVector<cv::TiReference, 4> runs;
  if (record->body.size() >= (record->kind == cv::LF_POINTER ? 8 : 4))
    cv::discoverTypeIndices(whole_record(*record), runs);
  Facts& facts = facts_[index - stream_.first_index()];
  uint32_t parts = 1;
  for (const cv::TiReference& run : runs) {
    const Bytes list = record->body.slice(run.Offset, uint64_t{run.Count} * 4);
    for (uint64_t at = 0; list.holds(at, 4) && parts <= limits::kMostTypeParts; at += 4) {
      const Facts part = facts_of(list.u32(at));
      parts += list.u32(at) >= index || part.parts == 0 ? limits::kMostTypeParts : part.parts;
      facts.depends_on_user |= part.depends_on_user;
    }
  }
  facts.parts = parts <= limits::kMostTypeParts ? static_cast<uint16_t>(parts) : 0;
}

void TypeCatalog::sort_names() {
  by_name_.resize(definitions_.size());
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::ranges::sort(by_name_, {},
                    [&](uint32_t number) -> std::string_view { return definitions_[number].name; });
  for (size_t i = 1; i < by_name_.size(); ++i) {
    Definition& one = definitions_[by_name_[i - 1]];
    Definition& other = definitions_[by_name_[i]];
    if (!one.name.empty() && one.name == other.name) one.is_name_shared = other.is_name_shared = true;
  }
}

// A class's unique name is mangled by its ABI. One that has none goes by the rest of the module.
bool TypeCatalog::has_itanium_layout(uint32_t definition) {
  const auto unique_name = [&](uint32_t index) { return as_tag(*stream_.record(index))->unique_name; };
  if (const std::string_view own = unique_name(indexes_[definition]); !own.empty())
    return own.starts_with("_Z");
  if (!has_itanium_names_)
    has_itanium_names_ =
        std::ranges::none_of(indexes_, [&](uint32_t index) { return unique_name(index).starts_with(".?"); });
  return *has_itanium_names_;
}

std::optional<uint32_t> TypeCatalog::named(std::string_view name) const {
  const auto found = std::ranges::lower_bound(
      by_name_, name, {}, [&](uint32_t number) -> std::string_view { return definitions_[number].name; });
  if (found == by_name_.end() || definitions_[*found].name != name) return std::nullopt;
  return *found;
}

TypeOrigins& TypeCatalog::origins() {
  if (!origins_) origins_.emplace(pdb_, names_);
  return *origins_;
}

std::optional<uint32_t> TypeCatalog::resolve(uint32_t index, const User& user) {
  const Facts facts = facts_of(index);
  if (facts.meaning == kNoIndex) return std::nullopt;
  if (!facts.depends_on_user) return facts.meaning;

  const std::vector<uint32_t>& rivals = rivals_[facts.meaning];
  if (user.definition && std::ranges::binary_search(rivals, *user.definition)) return user.definition;
  const TypeOrigins::Origin own =
      user.definition ? origins().of(index_of(*user.definition)) : TypeOrigins::Origin{.module = user.module};
  const auto only_one = [&](auto fits) -> std::optional<uint32_t> {
    const auto matches = [&](uint32_t rival) { return fits(origins().of(index_of(rival))); };
    if (std::ranges::count_if(rivals, matches) != 1) return std::nullopt;
    return *std::ranges::find_if(rivals, matches);
  };
  using Origin = const TypeOrigins::Origin&;
  if (const auto found = only_one([&](Origin rival) { return !own.file.empty() && rival.file == own.file; }))
    return found;
  // A definition from a header is shared by many modules, each of which may mean another rival.
  if (!user.module) return std::nullopt;
  if (const auto found = only_one([&](Origin rival) { return rival.module == user.module; })) return found;
  return only_one([&](Origin rival) { return origins().module_uses(*user.module, rival.file); });
}

}  // namespace symres::pdb
