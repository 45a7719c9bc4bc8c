#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/file.hpp"
#include "core/base/text.hpp"
#include "core/model/address.hpp"

namespace symres {

// Says where a name came from. The values go from the most trusted to the least; the last two are for code in
// no module.
enum class Source : uint8_t { dwarf, pdb, breakpad, symtab, export_table, stub, bounds, perf_map, kallsyms };
enum class SymbolKind : uint8_t { function, data, stub };
enum class Binding : uint8_t { global, weak, local };

std::string_view word_for(Source source);
std::string_view word_for(SymbolKind kind);
std::string_view word_for(Binding binding);

// Says what a table that holds a symbol proves about where the symbol ends.
enum class Extent : uint8_t {
  sized,    // It gives the size
  to_next,  // It lists every function, so the next entry ends this one
  unknown,  // It lists only some (exports, publics): unnamed code may follow at any point
};

// Says how a 32-bit x86 compiler decorated a name.
enum class Decoration : uint8_t {
  none,
  x86_symbol,  // _name, _name@8, @name@8
  x86_export,  // The same, except that a plain name has lost its underscore already
};

// Holds a name as a file spells it.
struct RawName {
  std::string_view text;
  Decoration decoration = Decoration::none;
  std::string_view suffix;  // Added after demangling, such as "@plt"
};

// Holds one claim of one table. Readers report claims as they find them; only resolve/ ranks them.
struct RawSymbol {
  RawName name;
  ModuleOffset start;
  uint64_t size = 0;
  Extent extent = Extent::unknown;
  SymbolKind kind = SymbolKind::function;
  Binding binding = Binding::global;
  Source source = Source::symtab;
  bool typed = true;  // False if the table does not say what it is, so it may be a mere label
  bool thumb = false;
  bool resolver = false;    // An ifunc: this code picks the function that the name stands for
  bool ordinal = false;     // The name is only an export's number
  bool descriptor = false;  // PPC64: `start` is where the image keeps a pointer to the code
  bool old_version = false;
  std::string_view version;
  std::optional<ModuleOffset> named_after;  // A stub without a name takes those found here
};

// Describes one contiguous part of a function, known without its name.
struct FunctionBounds {
  OffsetRange range;
  ModuleOffset entry;  // Differs from range.begin in a part that was moved away from the rest
  bool thumb = false;
};

// Marks where ARM code switches to or from Thumb.
struct InstructionSetChange {
  ModuleOffset start;
  bool thumb = false;
};

// Holds everything that a module's files claim, unsorted. Names point into those files or into `strings` and
// `buffers`.
struct SymbolClaims {
  // Limits the claims to a range: if it is set, readers may leave out the symbols that wants() rules out.
  std::optional<OffsetRange> window;
  [[nodiscard]] bool wants(ModuleOffset start, uint64_t size = 0) const {
    return !window || OffsetRange::of_size(start, std::max<uint64_t>(size, 1)).overlaps(*window);
  }
  // Reserves room for the most symbols that a reader is about to add. Memory that stays untouched costs
  // nothing.
  void make_room_for(uint64_t count) {
    if (!window && symbols.size() + count > symbols.capacity())
      symbols.reserve((symbols.size() + count) * 3 / 2);
  }

  std::vector<RawSymbol> symbols;
  std::vector<FunctionBounds> bounds;
  std::vector<ModuleOffset> boundaries;  // Where one object file's contribution gives way to the next
  std::vector<InstructionSetChange> instruction_sets;
  bool has_variables_in_code = false;  // Whether code holds variables that `symbols` lacks
  StringPool strings;
  std::vector<Blob> buffers;
};

}  // namespace symres
