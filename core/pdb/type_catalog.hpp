#pragma once

#include "core/model/unit_contents.hpp"
#include "core/pdb/type_origins.hpp"

namespace symres::pdb {

// Lists the classes, unions and enumerations that a PDB defines, and resolves forward references to them.
class TypeCatalog {
 public:
  // Says on whose behalf a type is looked up. It matters only if several types have the name.
  struct User {
    std::optional<uint32_t> module;
    std::optional<uint32_t> definition;
  };

  // `names` is the PDB's string table.
  TypeCatalog(const PdbFile& pdb, Bytes names);

  [[nodiscard]] TypeStream& stream() { return stream_; }
  [[nodiscard]] uint64_t record_count() const { return facts_.size(); }
  [[nodiscard]] std::span<const Definition> definitions() const { return definitions_; }
  [[nodiscard]] uint32_t index_of(uint32_t definition) const { return indexes_[definition]; }

  // Returns the number of the definition that a record is or refers to, or nothing if there is none or it
  // cannot be told which.
  std::optional<uint32_t> resolve(uint32_t index, const User& user);
  // Returns whether resolve() needs the user for this record or any that it is made of.
  [[nodiscard]] bool depends_on_user(uint32_t index) const { return facts_of(index).depends_on_user; }
  // Returns whether the record is made only of earlier records, and of no more than the limit.
  [[nodiscard]] bool is_sound(uint32_t index) const { return facts_of(index).parts != 0; }
  // Returns whether a class is laid out by the Itanium ABI, as Clang does it for MinGW.
  bool has_itanium_layout(uint32_t definition);
  // Returns a definition that has this name, or nothing if none has.
  [[nodiscard]] std::optional<uint32_t> named(std::string_view name) const;

 private:
  struct Facts {
    uint32_t meaning = kNoIndex;  // A definition, or a set of rivals if `depends_on_user`
    uint16_t parts = 1;           // Zero if unsound
    bool depends_on_user = false;
  };
  struct Tagged {
    uint64_t hash;
    uint32_t index;
  };

  [[nodiscard]] Facts facts_of(uint32_t index) const {
    return index - stream_.first_index() < facts_.size() ? facts_[index - stream_.first_index()] : Facts();
  }
  void add_namesakes(std::span<const Tagged> namesakes);
  uint32_t add_definition(uint32_t index);
  uint64_t layout_hash(const TagRecord& tag);
  std::optional<uint32_t> newest_of(const std::vector<uint32_t>& rivals);
  void measure(uint32_t index);
  void sort_names();
  TypeOrigins& origins();

  const PdbFile& pdb_;
  Bytes names_;
  TypeStream stream_;
  std::optional<TypeOrigins> origins_;
  std::optional<bool> has_itanium_names_;
  std::vector<Facts> facts_;
  std::vector<Definition> definitions_;
  std::vector<uint32_t> indexes_;  // By definition
  std::vector<uint32_t> by_name_;
  std::vector<std::vector<uint32_t>> rivals_;  // Each lists definitions that one forward reference may mean
};

// Returns the name that a debugger should know a type by, which is empty for an anonymous type.
std::string type_name_of(const TagRecord& tag);

}  // namespace symres::pdb
