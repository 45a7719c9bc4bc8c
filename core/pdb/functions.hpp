#pragma once

#include <map>

#include "core/model/unit_contents.hpp"
#include "core/pdb/address_map.hpp"
#include "core/pdb/records.hpp"

namespace symres::pdb {

struct InlineSite {
  uint32_t inlinee = 0;
  uint32_t parent = kNoIndex;  // Among the function's sites
  uint32_t depth = 1;
  size_t part = 0;
  Bytes annotations;
};

// Holds a record from inside a procedure, and the inline site that it is in, if any.
struct NestedRecord {
  Record record;
  uint32_t site = kNoIndex;
};

struct Function {
  Procedure procedure;
  std::vector<AddressMap::Original> part_starts;
  std::vector<uint32_t> part_sizes;
  std::vector<InlineSite> sites;
  std::vector<NestedRecord> records;  // The procedure's own comes first. It is empty unless asked for.
};

// Gathers each procedure of a module with its separated code and its tree of inline sites.
class FunctionCollector {
 public:
  FunctionCollector(const AddressMap& addresses, bool with_thunks, bool keeps_records)
      : addresses_(addresses), with_thunks_(with_thunks), keeps_records_(keeps_records) {}

  void add(const Record& record);

  [[nodiscard]] const std::map<AddressMap::Original, Function>& functions() const { return functions_; }
  // Returns the records that are in no procedure, if records are kept.
  [[nodiscard]] const std::vector<Record>& outer_records() const { return outer_records_; }

 private:
  void begin_procedure(const Procedure& procedure);
  void begin_separated_code(Bytes body);
  void begin_site(uint32_t inlinee, Bytes annotations);
  void enter(Function* function);
  void keep(const Record& record);

  const AddressMap& addresses_;
  bool with_thunks_;
  bool keeps_records_;
  std::map<AddressMap::Original, Function> functions_;
  std::vector<Record> outer_records_;
  Function* current_ = nullptr;
  uint32_t open_site_ = kNoIndex;
  size_t part_ = 0;
  size_t open_scopes_ = 0;
};

}  // namespace symres::pdb
