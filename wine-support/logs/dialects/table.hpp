#pragma once

#include <array>

#include "wine-support/logs/dialects/dialect.hpp"

namespace symres::wine {

DialectInfo event_viewer_dialect();
DialectInfo exception_trace_dialect();
DialectInfo module_offset_dialect();
DialectInfo module_trace_dialect();
DialectInfo numbered_frames_dialect();
DialectInfo perf_script_dialect();
DialectInfo proton_header_dialect();
DialectInfo relay_dialect();
DialectInfo sanitizer_dialect();
DialectInfo unhandled_message_dialect();
DialectInfo unity_dialect();
DialectInfo unreal_dialect();
DialectInfo unwind_trace_dialect();
DialectInfo winedbg_dialect();

// Lists every dialect. The order does not matter, since each has its priority.
inline constexpr std::array kDialects = {
    event_viewer_dialect,      exception_trace_dialect, module_offset_dialect,
    module_trace_dialect,      numbered_frames_dialect, perf_script_dialect,
    proton_header_dialect,     relay_dialect,           sanitizer_dialect,
    unhandled_message_dialect, unity_dialect,           unreal_dialect,
    unwind_trace_dialect,      winedbg_dialect};

}  // namespace symres::wine
