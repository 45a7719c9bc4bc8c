#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// This header models a program's types. Only a companion's writer reads it; look-ups never do.
namespace symres {

// Identifies a type within one TypeSource.
using TypeId = uint64_t;
inline constexpr TypeId kVoid = 0;
// These stand for the type of a class's pointer to its table of virtual functions or of virtual bases.
inline constexpr TypeId kFunctionTablePointer = TypeId{1} << 63;
inline constexpr TypeId kBaseTablePointer = kFunctionTablePointer + 1;

enum class TypeKind : uint8_t {
  unknown,  // Damaged, or of a form that the reader does not know
  base,
  pointer,
  reference,
  rvalue_reference,
  const_qualified,
  volatile_qualified,
  array,
  alias,
  function,
  structure,
  class_type,
  union_type,
  enumeration,
};

constexpr bool is_record(TypeKind kind) {
  return kind == TypeKind::structure || kind == TypeKind::class_type || kind == TypeKind::union_type;
}

enum class Encoding : uint8_t {
  boolean,
  signed_integer,
  unsigned_integer,
  signed_char,
  unsigned_char,
  unicode_char,
  floating_point,
};

enum class MemberAccess : uint8_t { is_public, is_protected, is_private };

// These name a class's pointers to its tables of virtual functions and of virtual bases, as Visual Studio
// does.
inline constexpr std::string_view kFunctionTableMember = "__vfptr";
inline constexpr std::string_view kBaseTableMember = "__vbptr";

struct DataMember {
  std::string_view name;
  TypeId type = kVoid;
  uint64_t offset = 0;
  uint64_t size = 0;      // Of a bit-field, the size of its storage unit
  uint8_t first_bit = 0;  // Counted from the lowest bit at `offset`
  uint8_t bit_count = 0;  // Zero unless it is a bit-field
  MemberAccess access = MemberAccess::is_public;
};

struct BaseClass {
  TypeId type = kVoid;
  uint64_t offset = 0;
  MemberAccess access = MemberAccess::is_public;
};

// Describes a virtual base in Microsoft's ABI. The object has a pointer to a table of 32-bit numbers, and
// each number is the distance from that pointer to one base.
struct VirtualBase {
  TypeId type = kVoid;
  uint64_t pointer_offset = 0;
  uint64_t table_index = 0;
  bool is_direct = true;
  // In MinGW's ABI, the distance is instead a word that lies 4 * `table_index` bytes before the virtual
  // table.
  bool is_itanium = false;
  MemberAccess access = MemberAccess::is_public;
};

struct Method {
  std::string_view name;
  TypeId type = kVoid;
  bool is_virtual = false;
  std::optional<uint32_t> table_offset;  // In bytes; known only where a virtual method is first declared
  MemberAccess access = MemberAccess::is_public;
};

struct Enumerator {
  std::string name;
  uint64_t value = 0;  // Sign-extended if the enumeration is signed
};

enum class CallStyle : uint8_t { c_call, standard_call, fast_call, this_call, vector_call };

// Describes one type. Which members apply depends on `kind`.
struct Type {
  TypeKind kind = TypeKind::unknown;
  std::string name;  // Qualified, and spelt as names/debugger_spelling does
  uint64_t size = 0;
  // What is pointed at, qualified, repeated, aliased or returned, or an enumeration's integer type.
  TypeId target = kVoid;
  Encoding encoding = Encoding::signed_integer;
  std::optional<uint64_t> count;  // Of an array's elements
  bool is_incomplete = false;

  std::vector<TypeId> parameters;
  TypeId owner = kVoid;         // A method's class
  TypeId this_pointer = kVoid;  // kVoid for a static method
  int32_t this_adjustment =
      0;  // An override gets a pointer to the base that declared it, this far into its class
  bool is_variadic = false;
  bool marks_result_as_class = false;  // The compiler says that the result is not a plain C structure
  CallStyle call_style = CallStyle::c_call;

  std::vector<BaseClass> bases;
  std::vector<VirtualBase> virtual_bases;
  std::vector<DataMember> members;
  std::vector<DataMember> static_members;
  std::vector<Method> methods;
  std::vector<Enumerator> enumerators;
};

// Lists a class, union or enumeration that the module defines. Each definition is listed once.
struct Definition {
  std::string name;  // Empty for an anonymous type
  TypeKind kind = TypeKind::structure;
  bool is_name_shared = false;  // Another definition has the same name
  bool is_from_c = false;
};

// Reads the types of one module. Every chain of targets, bases and members that it gives ends.
class TypeSource {
 public:
  TypeSource() = default;
  TypeSource(const TypeSource&) = delete;
  TypeSource& operator=(const TypeSource&) = delete;
  virtual ~TypeSource() = default;

  [[nodiscard]] virtual std::span<const Definition> definitions() const = 0;
  // Returns the position of a type in definitions(), or nothing for any other type.
  [[nodiscard]] virtual std::optional<uint32_t> definition_number(TypeId type) const = 0;
  // Returns the position of a definition that has this name, or nothing if none has.
  [[nodiscard]] virtual std::optional<uint32_t> definition_named(std::string_view name) const = 0;
  [[nodiscard]] virtual TypeId type_of_definition(uint32_t number) const = 0;
  // Returns how many type records the module has, as a measure of the work of reading them all.
  [[nodiscard]] virtual uint64_t record_count() const = 0;

  // Returns a type without its bases, members, methods and enumerators, which is cheap.
  virtual Type outline(TypeId type) = 0;
  virtual Type read(TypeId type) = 0;

  // Returns the offsets of a class's virtual bases in an object of exactly that class, in the order of
  // Type::virtual_bases. The result is empty if the module does not tell.
  virtual std::vector<uint64_t> virtual_base_offsets(TypeId type) = 0;
  // Returns whether a class with virtual bases may be the base of another class.
  virtual bool may_be_base(TypeId type) = 0;
};

// Returns the type that is left when qualifiers and aliases are taken off.
TypeId unqualified(TypeSource& types, TypeId type);

// Returns where the last of a class's members ends, leaving out its virtual bases.
uint64_t own_extent(TypeSource& types, TypeId type);

// Returns a type as a C++ type name, in the form that GDB makes of it: `char const*`.
std::string spelling_of(TypeSource& types, TypeId type);

// Returns how many bytes of a type, from `offset` on, belong to the one number or pointer that lies there. It
// returns zero for padding.
uint64_t scalar_size_at(TypeSource& types, TypeId type, uint64_t offset);

}  // namespace symres
