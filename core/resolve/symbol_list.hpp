#pragma once

#include <map>

#include "core/model/listed_symbol.hpp"
#include "core/model/range_map.hpp"
#include "core/resolve/ranking.hpp"

namespace symres {

// Names code that is in no module, from a list such as a perf map or kallsyms.
class SymbolList {
 public:
  // Builds the list. `text` holds what `symbols` point into. Symbols of one range are aliases, the best
  // first; of others that overlap, the later holds the address.
  SymbolList(Blob text, std::vector<ListedSymbol> symbols, Source source, Match match);

  // Reads a process's perf map. If the process is gone, it is not known which of two overlapping entries an
  // address was in.
  static std::shared_ptr<SymbolList> from_perf_map(const std::string& path, bool is_live, const Warn& warn);

  // Fills in `location` and returns true if the list covers the address. Otherwise it leaves `location` as it
  // is.
  bool locate(FrameAddress address, NameStyle style, Location& location);

 private:
  struct Spellings {
    Blob text;
    std::deque<Symbol> symbols;
  };

  std::shared_ptr<Spellings> spellings_;
  std::vector<ListedSymbol> symbols_;
  Source source_;
  Match match_;
  RangeMap<uint32_t, RuntimeAddress> symbol_at_;
  RangeMap<uint32_t, RuntimeAddress> first_symbol_at_;  // Empty unless the order of the list says nothing
  std::map<std::pair<uint32_t, NameStyle>, const Symbol*> spelled_;
};

}  // namespace symres
