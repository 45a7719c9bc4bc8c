#pragma once

#include <lldb/API/SBModule.h>
#include <lldb/API/SBTarget.h>
#include <lldb/API/SBThread.h>

#include "protocol/channel.hpp"

namespace symres::plugin {

// What the engine's questions are about.
struct Subject {
  lldb::SBTarget target;
  lldb::SBThread thread;
  std::vector<lldb::SBModule> given;  // The modules that came from us
};

// The target's selected thread, and no modules.
Subject selection_in(lldb::SBTarget target);

bool has_process(lldb::SBTarget& target);
std::string text_of(const char* text);
std::string path_of(const lldb::SBFileSpec& file);

// `question` starts with "ask".
protocol::Message answer_question(Subject& subject, const protocol::Message& question);

}  // namespace symres::plugin
