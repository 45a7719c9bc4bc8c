#include "core/resolve/module.hpp"

#include "core/base/mapped_file.hpp"

namespace symres {

Module::Module(std::string name, std::string path, std::string root, std::shared_ptr<const Image> image,
               std::shared_ptr<const SearchPath> search, Warn warn)
    : name_(std::move(name)),
      path_(std::move(path)),
      root_(std::move(root)),
      image_(std::move(image)),
      search_(std::move(search)),
      warn_(std::move(warn)) {}

DebugSources& Module::debug_sources() {
  if (!sources_) sources_.emplace(DebugFile{path_, image_}, name_, root_, search_, warn_);
  return *sources_;
}

std::vector<DownloadRequest> Module::download_requests(Downloader& downloader) const {
  if (sources_) return {};
  return downloader.collect_requests([&] {
    const DebugSources discarded({path_, image_}, name_, root_, search_, [](const std::string&) {});
  });
}

ModuleTables& Module::tables() {
  if (tables_.empty()) reset_tables(index_.emplace(name_, real_path(path_), debug_sources(), warn_).load());
  return tables_.back();
}

void Module::reset_namers() {
  for (std::optional<Namer>& namer : namers_) namer.reset();
}

void Module::reset_tables(Packed index) {
  reset_namers();
  tables_.emplace_back(*image_, *sources_, std::move(index));
}

template <typename Read>
auto Module::with_verified_tables(Read read) {
  auto result = read(tables());
  if (!tables().index_is_corrupt()) return result;
  index_->discard();
  reset_tables({});
  return read(tables());
}

const SymbolClaims& Module::loader_claims() {
  if (!loader_claims_) image_->claim_loader_tables(loader_claims_.emplace());
  return *loader_claims_;
}

const SymbolTable& Module::table() {
  return *with_verified_tables([](ModuleTables& tables) {
    tables.symbols().packed().check_all();
    return &tables.symbols();
  });
}

const SymbolTable& Module::table_with_variables() {
  return *with_verified_tables([](ModuleTables& tables) {
    tables.symbols_with_variables().packed().check_all();
    return &tables.symbols_with_variables();
  });
}

const NameIndex& Module::claim_names() {
  if (claim_names_) return *claim_names_;
  const SymbolTable& symbols = table_with_variables();
  NameIndex index(symbols.claim_count());
  for (uint32_t i = 0; i < symbols.claim_count(); ++i) index.add(symbols.claim(i).name.text, i);
  return claim_names_.emplace(std::move(index));
}

const Module::FunctionNames& Module::function_names() {
  if (function_names_) return *function_names_;
  std::vector<std::pair<const UnitTable*, uint32_t>> functions;
  for (const UnitTable* unit : all_units()) {
    for (uint32_t i = 0; i < unit->function_count(); ++i) functions.emplace_back(unit, i);
  }
  NameIndex index(functions.size());
  for (uint32_t number = 0; const auto& [unit, i] : functions) {
    const DebugFunction function = unit->function(i);
    index.add(function.name.linkage, number);
    index.add(function.name.qualified, number++);
  }
  return function_names_.emplace(FunctionNames{std::move(functions), std::move(index)});
}

std::vector<const UnitTable*> Module::all_units() {
  return with_verified_tables([](ModuleTables& tables) {
    const std::vector<const UnitTable*> units = tables.all_units();
    for (const UnitTable* unit : units) unit->packed().check_all();
    return units;
  });
}

void Module::explain(ModuleOffset offset, NameStyle style, Location& location) {
  const bool is_named = with_verified_tables([&](ModuleTables& tables) {
    std::optional<Namer>& namer = namers_[static_cast<size_t>(style)];
    if (!namer) namer.emplace(tables, *sources_, image_->layout(), style);
    namer->name(offset, location);
    if (tables.rebuild_if_window_missed()) {
      reset_namers();
      namer.emplace(tables, *sources_, image_->layout(), style).name(offset, location);
    }
    return location.has_name();
  });
  if (!sources_->is_verified()) location.match = Match::unverified;
  is_named ? location.miss.reset() : explain_miss(offset, location);
}

void Module::explain_miss(ModuleOffset offset, Location& location) {
  if (const std::string& changed = sources_->changed_file(); !changed.empty()) {
    location.miss = {Reason::bad_file, changed + " changed while it was being read"};
    return;
  }
  const bool in_section = image_->layout().section_at(offset) != nullptr;
  location.miss = {Reason::no_symbol, in_section ? sources_->what_is_missing() : "it lies in no section"};
  if (in_section && sources_->debug_file().empty()) location.miss->file_to_inspect = path_;
}

Result<std::string> Module::build_index(const Progress& progress) {
  tried_saving_ = true;
  for (const DebugFile& file : debug_sources().files()) {
    if (tables_.empty() && file.image->mapping() != nullptr) file.image->mapping()->wait_for_reliable_stamp();
  }
  if (tables().is_partly_indexed()) reset_tables({});
  tables().build_all(progress);
  table();
  table_with_variables();
  all_units();
  if (tables().is_indexed()) return index_->path();
  return index_->save(tables().pack()).map([&] { return index_->path(); });
}

void Module::save_index_if_cheap() {
  if (tried_saving_ || tables_.empty() || !tables().is_worth_saving()) return;
  tried_saving_ = true;
  if (!index_->why_not_indexable().empty()) return;
  tables().build_all({});
  // A failure is ignored, since the user did not ask for this index.
  static_cast<void>(index_->save(tables().pack()));
}

uint64_t Module::memory_size() const {
  uint64_t size = 0;
  if (sources_) {
    for (const DebugFile& file : sources_->files()) size += file.image->file().size();
  }
  for (const ModuleTables& tables : tables_) size += tables.memory_size();
  for (const std::optional<Namer>& namer : namers_) size += namer ? namer->memory_size() : 0;
  return size;
}

}  // namespace symres
