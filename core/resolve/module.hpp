#pragma once

#include <memory>

#include "core/resolve/debug_sources.hpp"
#include "core/resolve/ranking.hpp"
#include "core/resolve/symbol_table.hpp"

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
  const SymbolTable& table();
  // The table with the debug information's variables too, which cost more to read.
  const SymbolTable& table_with_variables();

  // Fills in what is at `offset`: the symbol and frames, or the hint and the reason.
  void explain(ModuleOffset offset, NameStyle style, Location& location);

  // Whether a debug file has appeared or changed since the search.
  [[nodiscard]] bool is_outdated() const { return sources_ && sources_->finder().is_outdated(); }

 private:
  SymbolClaims gather_claims();
  void explain_miss(ModuleOffset offset, NameStyle style, Location& location);

  std::string name_;
  std::string path_;
  std::string root_;
  std::shared_ptr<const Image> image_;
  std::shared_ptr<const SearchPath> search_;
  Warn warn_;
  std::optional<DebugSources> sources_;
  std::optional<SymbolTable> table_;
  std::optional<SymbolTable> table_with_variables_;
};

}  // namespace symres
