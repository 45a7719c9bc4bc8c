#pragma once

#include <array>

#include "wine-support/logs/dialects/dialect.hpp"

namespace symres::wine {

DialectInfo assertions_dialect();
DialectInfo crash_logger_dialect();
DialectInfo dalamud_dialect();
DialectInfo drmingw_dialect();
DialectInfo event_viewer_dialect();
DialectInfo exception_trace_dialect();
DialectInfo go_traceback_dialect();
DialectInfo godot_dialect();
DialectInfo graphics_dialect();
DialectInfo hotspot_dialect();
DialectInfo loader_errors_dialect();
DialectInfo lock_timeouts_dialect();
DialectInfo log_context_dialect();
DialectInfo managed_exception_dialect();
DialectInfo module_offset_dialect();
DialectInfo module_trace_dialect();
DialectInfo numbered_frames_dialect();
DialectInfo own_summary_dialect();
DialectInfo perf_script_dialect();
DialectInfo proton_header_dialect();
DialectInfo relay_dialect();
DialectInfo rust_panic_dialect();
DialectInfo sanitizer_dialect();
DialectInfo stackwalk_dialect();
DialectInfo unhandled_message_dialect();
DialectInfo unity_dialect();
DialectInfo unreal_dialect();
DialectInfo unwind_trace_dialect();
DialectInfo windbg_dialect();
DialectInfo winedbg_dialect();

// Lists every dialect. The order does not matter, since each has its priority.
inline constexpr std::array kDialects = {assertions_dialect,
                                         crash_logger_dialect,
                                         dalamud_dialect,
                                         drmingw_dialect,
                                         event_viewer_dialect,
                                         exception_trace_dialect,
                                         go_traceback_dialect,
                                         godot_dialect,
                                         graphics_dialect,
                                         hotspot_dialect,
                                         loader_errors_dialect,
                                         lock_timeouts_dialect,
                                         log_context_dialect,
                                         managed_exception_dialect,
                                         module_offset_dialect,
                                         module_trace_dialect,
                                         numbered_frames_dialect,
                                         own_summary_dialect,
                                         perf_script_dialect,
                                         proton_header_dialect,
                                         relay_dialect,
                                         rust_panic_dialect,
                                         sanitizer_dialect,
                                         stackwalk_dialect,
                                         unhandled_message_dialect,
                                         unity_dialect,
                                         unreal_dialect,
                                         unwind_trace_dialect,
                                         windbg_dialect,
                                         winedbg_dialect};

}  // namespace symres::wine
