#include "core/companion/member_groups.hpp"

#include <algorithm>

// NOLINTBEGIN(misc-no-recursion): kDeepestGrouping bounds it.
namespace symres::companion {
namespace {

using Members = std::span<const DataMember>;
constexpr unsigned kDeepestGrouping = 32;

uint64_t first_bit_of(const DataMember& member) { return (member.offset * 8) + member.first_bit; }
uint64_t end_bit_of(const DataMember& member) {
  return first_bit_of(member) + (member.bit_count != 0 ? member.bit_count : member.size * 8);
}

MemberGroup group_around(Members members, bool is_union) {
  MemberGroup group{.is_union = is_union,
                    .offset = std::ranges::min(members, {}, &DataMember::offset).offset};
  for (const DataMember& member : members)
    group.size = std::max(group.size, member.offset + member.size - group.offset);
  return group;
}

std::vector<MemberGroup> as_structure(Members members, unsigned depth);

// An alternative of a union starts at each member that goes back to its start, or failing that, goes back at
// all.
std::vector<MemberGroup> as_union(Members members, uint64_t offset, unsigned depth) {
  const uint64_t start = first_bit_of(std::ranges::min(members, {}, first_bit_of));
  const bool has_restart = std::ranges::any_of(
      members.subspan(1), [&](const DataMember& each) { return first_bit_of(each) == start; });
  std::vector<MemberGroup> alternatives;
  for (size_t first = 0, end = 1; first < members.size(); first = end++) {
    const auto continues = [&](size_t next) {
      return depth < kDeepestGrouping && first_bit_of(members[next]) != start &&
             (has_restart || first_bit_of(members[next]) >= end_bit_of(members[next - 1]));
    };
    while (end < members.size() && continues(end)) ++end;
    const Members part = members.subspan(first, end - first);
    if (part.size() == 1 && first_bit_of(part.front()) == offset * 8) {
      alternatives.push_back({part.data()});
      continue;
    }
    MemberGroup& structure = alternatives.emplace_back(group_around(part, false));
    structure.size += std::exchange(structure.offset, offset) - offset;
    structure.children = as_structure(part, depth + 1);
  }
  return alternatives;
}

std::vector<MemberGroup> as_structure(Members members, unsigned depth) {
  std::vector<uint64_t> lowest_from(members.size() + 1, UINT64_MAX);
  for (size_t i = members.size(); i-- > 0;)
    lowest_from[i] = std::min(lowest_from[i + 1], first_bit_of(members[i]));
  std::vector<MemberGroup> groups;
  for (size_t first = 0, end = 1; first < members.size(); first = end++) {
    for (uint64_t reach = end_bit_of(members[first]); lowest_from[end] < reach; ++end)
      reach = std::max(reach, end_bit_of(members[end]));
    const Members part = members.subspan(first, end - first);
    if (part.size() == 1) {
      groups.push_back({part.data()});
    } else {
      MemberGroup& overlapping = groups.emplace_back(group_around(part, true));
      overlapping.children = as_union(part, overlapping.offset, depth);
    }
  }
  return groups;
}

}  // namespace

std::vector<MemberGroup> group_members(const Type& type) {
  if (type.members.empty()) return {};
  return type.kind == TypeKind::union_type ? as_union(type.members, 0, 0) : as_structure(type.members, 0);
}

}  // namespace symres::companion
// NOLINTEND(misc-no-recursion)
