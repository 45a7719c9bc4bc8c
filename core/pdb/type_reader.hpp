#pragma once

#include "core/pdb/type_catalog.hpp"

namespace symres::pdb {

// Returns the tables of virtual bases that the module has for the class of this unique name.
using BaseTableFinder = std::function<std::vector<Bytes>(std::string_view unique_name)>;

// Presents a PDB's type records as the model's types. What is damaged becomes an unknown type, or is left out
// of its class.
class TypeReader final : public TypeSource {
 public:
  // `names` is the PDB's string table.
  TypeReader(const PdbFile& pdb, Bytes names, unsigned word_size, BaseTableFinder base_tables);

  // Returns the type that a module means by a type index. Without a module, a shared name stays incomplete.
  TypeId type_of(uint32_t index, std::optional<uint32_t> module) { return id_of(index, {.module = module}); }
  [[nodiscard]] bool has_met_damage() const { return has_met_damage_; }

  [[nodiscard]] std::span<const Definition> definitions() const override { return catalog_.definitions(); }
  [[nodiscard]] std::optional<uint32_t> definition_number(TypeId type) const override;
  [[nodiscard]] std::optional<uint32_t> definition_named(std::string_view name) const override {
    return catalog_.named(name);
  }
  [[nodiscard]] TypeId type_of_definition(uint32_t number) const override;
  [[nodiscard]] uint64_t record_count() const override { return catalog_.record_count(); }
  Type outline(TypeId type) override;
  Type read(TypeId type) override;
  std::vector<uint64_t> virtual_base_offsets(TypeId type) override;
  bool may_be_base(TypeId type) override;

 private:
  enum class Nesting : uint8_t { unchecked, being_checked, ends, loops };

  TypeId id_of(uint32_t index, const TypeCatalog::User& user);
  [[nodiscard]] Type tag_outline(const TagRecord& tag) const;
  Type pointer_outline(TypeId id, const Record& record);
  Type member_pointer_outline(TypeId owner, TypeId pointee, uint64_t size);
  Type function_outline(TypeId id, const Record& record);
  Type wrapper_outline(TypeId id, const Record& record);
  void add_member_pointer_fields(TypeId id, Type& type);
  void settle_members(uint32_t definition, Type& type);
  bool settle_member(DataMember& member, uint32_t definition, uint64_t room);
  void settle_bases(uint32_t definition, Type& type);
  void settle_enumerators(Type& type);
  // Returns whether an object of the type can lie within an object of `size` bytes, without containing
  // itself.
  bool fits_in(TypeId type, uint64_t size);

  TypeCatalog catalog_;
  unsigned word_size_;
  BaseTableFinder base_tables_;
  std::vector<Nesting> nesting_;  // By definition
  unsigned nesting_depth_ = 0;
  std::optional<std::vector<bool>> is_base_;
  bool has_met_damage_ = false;
};

}  // namespace symres::pdb
