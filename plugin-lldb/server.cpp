#include "plugin-lldb/server.hpp"

#include <lldb/API/SBDebugger.h>
#include <lldb/API/SBPlatform.h>
#include <lldb/API/SBProcess.h>
#include <unistd.h>

#include <iomanip>
#include <sstream>

#include "plugin-lldb/command_output.hpp"
#include "plugin-lldb/queries.hpp"

namespace symres::plugin {
namespace {

// Sends a packet, and returns what LLDB prints of the reply.
std::optional<std::string> send_as_text(lldb::SBTarget& target, const std::string& packet) {
  constexpr std::string_view kLead = "\nresponse: ";
  const std::string output = output_of(target.GetProcess(), "process plugin packet send " + packet);
  const size_t lead = output.find(kLead);
  if (lead == std::string::npos || !output.ends_with('\n')) return std::nullopt;
  return output.substr(lead + kLead.size(), output.size() - lead - kLead.size() - 1);
}

}  // namespace

void Server::set_relay(std::unique_ptr<Relay> relay) {
  relay_ = std::move(relay);
  process_ = target_.GetProcess().GetUniqueID();
  is_remote_ = true;
}

bool Server::is_remote() {
  lldb::SBProcess process = target_.GetProcess();
  if (text_of(process.GetPluginName()) != "gdb-remote" || text_of(target_.GetPlatform().GetName()) != "host")
    return true;
  if (process.GetUniqueID() == process_) return is_remote_;
  if (process.GetState() != lldb::eStateStopped) return false;
  process_ = process.GetUniqueID();
  relay_.reset();
  const std::string status = read_text("/proc/self/status");
  return is_remote_ = !status.empty() &&
                      status.find("\nPPid:\t" + std::to_string(::getpid()) + "\n") == std::string::npos;
}

std::optional<protocol::PacketReply> Server::send(const std::string& packet) {
  if (relay_) relay_->expect(packet);
  auto text = send_as_text(target_, packet);
  if (relay_) text = relay_->take_reply();
  return text ? std::optional(protocol::PacketReply{std::move(*text), relay_ == nullptr}) : std::nullopt;
}

std::string Server::read_text(const std::string& path) {
  constexpr size_t kLongestText = size_t{16} << 20;
  std::ostringstream request;
  request << "vFile:open:" << std::hex << std::setfill('0');
  for (const char c : path) request << std::setw(2) << int{static_cast<uint8_t>(c)};
  const std::string opened = send_as_text(target_, request.str() + ",0,0").value_or("");
  if (!opened.starts_with('F') || opened.find_first_not_of("0123456789abcdef", 1) != std::string::npos)
    return {};
  std::string text;
  while (text.size() < kLongestText) {
    request.str("");
    request << "vFile:pread:" << opened.substr(1) << ",4000," << text.size();
    const std::string piece = send_as_text(target_, request.str()).value_or("");
    const size_t semicolon = piece.find(';');
    if (!piece.starts_with('F') || semicolon == std::string::npos || semicolon + 1 == piece.size()) break;
    text += piece.substr(semicolon + 1);
  }
  send_as_text(target_, "vFile:close:" + opened.substr(1));
  return text;
}

}  // namespace symres::plugin
