#pragma once

#include <lldb/API/SBDebugger.h>

#include "protocol/channel.hpp"

namespace symres::plugin {

// The reply to one of the engine's "ask" messages, about the selected target.
protocol::Message answer_question(lldb::SBDebugger& debugger, const protocol::Message& question);

}  // namespace symres::plugin
