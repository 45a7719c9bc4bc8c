#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <set>

#include "core/locate/symbol_path.hpp"
#include "core/locate/wanted.hpp"

namespace symres {

// Asks servers for files. It lasts for a session, so that modules that were opened earlier follow each
// command's policy.
class Downloader {
 public:
  enum class Eagerness : uint8_t {
    offline,
    on_request,  // The command is about too many modules to download for all
    on_need,
    insistent,  // Even for what a server lacked a while ago
  };
  struct Policy {
    Eagerness eagerness = Eagerness::offline;
    std::chrono::seconds patience{};
    Warn warn;
    std::function<void(const std::string&, double)> show_progress;
  };
  // The first of the files that any of the servers has will do.
  struct Order {
    std::vector<Wanted> files;
    std::vector<SymbolServer> servers;

    friend auto operator<=>(const Order&, const Order&) = default;
  };

  // Forgets which servers have failed.
  void begin_command(Policy policy);
  void limit_to(Eagerness most) { policy_.eagerness = std::min(policy_.eagerness, most); }
  [[nodiscard]] Eagerness eagerness() const { return policy_.eagerness; }
  // Grows with each file that arrives.
  [[nodiscard]] uint64_t arrivals() const { return arrivals_; }

  // Whether this command has gone without a file because a server failed or sent something else.
  [[nodiscard]] bool has_failures() const;

  Found download(const Order& order);
  // Runs `rehearse`, in which download() only takes note; then makes all those downloads, several at a time.
  void download_together(const std::function<void()>& rehearse);
  [[nodiscard]] bool is_rehearsing() const { return noted_.has_value(); }

  static bool has_debuginfod();

 private:
  class Errand;

  void run(const std::vector<Order>& orders);

  Policy policy_;
  uint64_t arrivals_ = 0;
  std::map<Order, Found> done_;
  std::optional<std::set<Order>> noted_;

  std::mutex mutex_;  // For the rest, which errands share
  std::map<std::string, std::string> failed_servers_;
  std::map<std::string, bool> has_two_tiers_;
  std::set<std::string> servers_warned_of_;
  std::vector<std::string> warnings_;
};

}  // namespace symres
