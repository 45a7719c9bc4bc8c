#pragma once

#include <variant>

#include "core/model/types.hpp"
#include "core/model/unit_contents.hpp"

// This header models scopes and variables. Only a companion's writer reads it; look-ups never do.
namespace symres {

// Says where a value is. Registers have DWARF's numbers.
struct ValuePlace {
  enum class Kind : uint8_t {
    nowhere,
    in_register,
    in_second_byte,  // Of the register, as x86's AH is
    in_memory,       // At the register plus `offset`
  };
  Kind kind = Kind::nowhere;
  uint8_t base = 0;
  // In a realigned frame, the register plus `unaligned_offset` is rounded down to this before `offset` is
  // added.
  uint16_t alignment = 0;
  int32_t unaligned_offset = 0;
  int32_t offset = 0;
  bool holds_address = false;  // What is there is a pointer to the value

  friend bool operator==(const ValuePlace&, const ValuePlace&) = default;
};

struct ValuePiece {
  uint32_t size = 0;
  ValuePlace place;

  friend bool operator==(const ValuePiece&, const ValuePiece&) = default;
};

// Says where a variable is while a range of code runs. The pieces cover the variable from its first byte.
struct LocatedRange {
  OffsetRange range;
  std::vector<ValuePiece> pieces;
};

namespace storage {
// The ranges are in order and do not overlap. Outside them the variable is optimised out.
using Ranges = std::vector<LocatedRange>;
struct Static {
  ModuleOffset address;
};
struct ThreadLocal {
  ModuleOffset initial_value;  // In the template from which each thread's block is copied
};
struct Constant {
  std::string bytes;
};
}  // namespace storage

struct Variable {
  std::string name;
  TypeId type = kVoid;
  std::variant<storage::Ranges, storage::Static, storage::ThreadLocal, storage::Constant> storage;
  uint32_t block = kNoIndex;  // Among the blocks of its LocalScope
  bool is_parameter = false;
  bool is_external = false;
  int32_t excess = 0;  // What is stored is this much more than the variable's value
};

struct TypeAlias {
  std::string name;
  TypeId type = kVoid;
};

struct LexicalBlock {
  OffsetRange range;
  uint32_t parent = kNoIndex;  // It precedes the block in the list
};

// Holds what a function declares, or one inlined call of it.
struct LocalScope {
  TypeId signature = kVoid;
  // The parameters come first. They match the signature one to one, with `this` before them, and those that
  // the debug information leaves out have no name.
  std::vector<Variable> variables;
  std::vector<LexicalBlock> blocks;
  std::optional<ModuleOffset> prologue_end;  // Where a breakpoint on the function belongs
};

// Holds what one compilation unit declares, beside its functions and lines.
struct UnitDeclarations {
  UnitContents contents;
  bool is_c = false;
  std::vector<LocalScope> locals;
  std::vector<uint32_t> locals_of_scope;  // For each of `contents.scopes`, an index into `locals`
  std::vector<Variable> variables;
  std::vector<TypeAlias> aliases;
};

struct GlobalDeclarations {
  std::vector<Variable> variables;
  std::vector<TypeAlias> aliases;
};

// Reads a module's types and variables. Only one thread may use it.
class Declarations {
 public:
  Declarations() = default;
  Declarations(const Declarations&) = delete;
  Declarations& operator=(const Declarations&) = delete;
  virtual ~Declarations() = default;

  virtual TypeSource& types() = 0;
  // Reads a unit of the DebugInfo that made this object.
  virtual UnitDeclarations read_unit(uint64_t unit) = 0;
  // Returns the variables and aliases that no call of read_unit() has returned.
  virtual GlobalDeclarations read_globals() = 0;
  // Warns of any damage that reading has met.
  virtual void finish() = 0;
};

}  // namespace symres
