#pragma once

#include "core/model/types.hpp"

namespace symres::companion {

// Describes a member of a class, or an anonymous union or structure of members.
struct MemberGroup {
  const DataMember* member = nullptr;  // Null for an anonymous union or structure
  bool is_union = false;
  uint64_t offset = 0;  // From the start of the outermost class
  uint64_t size = 0;
  std::vector<MemberGroup> children;
};

// A PDB lists the members of anonymous unions and structures as if they were the class's own, and LLDB
// misreads members that overlap. This returns the class's members grouped so that only those of a union do.
std::vector<MemberGroup> group_members(const Type& type);

}  // namespace symres::companion
