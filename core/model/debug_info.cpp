#include "core/model/debug_info.hpp"

namespace symres {

bool is_debug_only(const Image& image, Source format) {
  const auto* debug_only = dynamic_cast<const DebugOnlyImage*>(&image);
  return debug_only != nullptr && debug_only->source() == format;
}

RangeMap<DebugInfo::UnitId> DebugInfo::read_unit_map() {
  // Every unit that compiled an inline function can claim it; linkers keep the first copy.
  return {read_unit_ranges(), std::less<>()};
}

}  // namespace symres
