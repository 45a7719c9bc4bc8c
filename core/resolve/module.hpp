#pragma once

#include <list>

#include "core/resolve/index.hpp"
#include "core/resolve/namer.hpp"

namespace symres {

// An image with everything that can name its contents. It holds no load address, so processes share
// it, and it reads nothing until asked.
class Module {
 public:
  // `path` is empty for an image that was read from memory. It is a path under `root`, if that is given.
  Module(std::string name, std::string path, std::string root, std::shared_ptr<const Image> image,
         std::shared_ptr<const SearchPath> search, Warn warn);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Image& image() const { return *image_; }

  DebugSources& debug_sources();
  // Searches as debug_sources() would, but quietly, and keeps nothing.
  void rehearse_search() const;

  // These three check all that they give, and what they give lasts as long as the module.
  const SymbolTable& table();
  // The table with the debug information's variables too, which cost more to read.
  const SymbolTable& table_with_variables();
  std::vector<const UnitTable*> all_units();

  // Makes explain() quicker for these offsets, by reading for them on all cores.
  void prepare(std::span<const ModuleOffset> offsets) { tables().prepare(offsets); }
  // Fills in what is at `offset`: the symbol and frames, or the hint and the reason.
  void explain(ModuleOffset offset, NameStyle style, Location& location);

  // Makes sure that the module has a sound index, and returns its path.
  Result<std::string> build_index(const Progress& progress);
  // Saves one if most of its cost has been paid already.
  void save_index_if_cheap();
  // Empty if none is in use.
  std::string index_path() { return tables().is_indexed() ? index_->path() : ""; }

  // Whether a debug file has appeared or changed since the search.
  [[nodiscard]] bool is_outdated() const { return sources_ && sources_->finder().is_outdated(); }
  // Roughly what keeping it costs.
  [[nodiscard]] uint64_t memory_size() const;

 private:
  ModuleTables& tables();
  void forget_spellings();
  void start_over(Packed index);
  // Runs `read` on the tables, and once more without the index if that proves damaged.
  template <typename Read>
  auto from_sound_tables(Read read);
  void explain_miss(ModuleOffset offset, Location& location);

  std::string name_;
  std::string path_;
  std::string root_;
  std::shared_ptr<const Image> image_;
  std::shared_ptr<const SearchPath> search_;
  Warn warn_;
  std::optional<DebugSources> sources_;
  std::optional<Index> index_;
  std::list<ModuleTables> tables_;  // The last is in use; callers may still hold parts of one before it
  std::array<std::optional<Namer>, static_cast<size_t>(NameStyle::as_gnu) + 1> namers_;  // By style
  bool tried_saving_ = false;
};

}  // namespace symres
