#include "core/locate/downloader.hpp"

#include <future>

#include "core/locate/errand.hpp"

namespace symres {

bool Downloader::has_debuginfod() { return !trim(environment("DEBUGINFOD_URLS")).empty(); }

void Downloader::begin_command(Policy policy) {
  policy_ = std::move(policy);
  done_.clear();
  failed_servers_.clear();
  servers_warned_of_.clear();
}

bool Downloader::has_failures() const {
  return std::ranges::any_of(
      done_, [](const auto& entry) { return entry.second.path.empty() && entry.second.had_server_error; });
}

Found Downloader::download(const Order& order) {
  const auto has_server = [&](const Wanted& file) {
    return file.is_debuginfods() ? has_debuginfod() : !order.servers.empty();
  };
  if (std::ranges::none_of(order.files, has_server)) return {};
  if (!done_.contains(order) && (policy_.eagerness < Eagerness::on_need || noted_)) {
    if (noted_ && policy_.eagerness >= Eagerness::on_need) noted_->insert(order);
    const char* why =
        policy_.eagerness == Eagerness::offline ? "symres is offline" : "`symres fetch` asks them";
    return {.steps = {{std::string(kAllServers), SearchStep::Outcome::skipped, why}}};
  }
  if (!done_.contains(order)) run({order});
  return done_.at(order);
}

void Downloader::download_together(const std::function<void()>& rehearse) {
  noted_.emplace();
  rehearse();
  const std::vector<Order> orders(noted_->begin(), noted_->end());
  noted_.reset();
  run(orders);
}

void Downloader::run(const std::vector<Order>& orders) {
  using namespace std::chrono_literals;
  constexpr size_t kMostAtOnce = 6;
  std::vector<Found> results(orders.size());
  std::vector<net::Transfer> transfers(orders.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    net::HttpClient client;
    for (size_t i = next++; i < orders.size(); i = next++) {
      results[i] = Errand(*this, client, transfers[i]).run(orders[i]);
      transfers[i].keeps_pace(1, 1);
    }
  };
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(orders.size(), kMostAtOnce))
    workers.push_back(std::async(std::launch::async, work));
  for (std::future<void>& worker : workers) {
    while (worker.wait_for(50ms) == std::future_status::timeout) {
      double done = 0;
      for (const net::Transfer& transfer : transfers) done += transfer.fraction();
      policy_.show_progress(orders.size() == 1 ? "downloading " + orders.front().files.front().file
                                               : fmt::format("downloading {} files", orders.size()),
                            done / static_cast<double>(orders.size()));
    }
    worker.get();
  }
  for (const std::string& warning : std::exchange(warnings_, {})) policy_.warn(warning);
  for (size_t i = 0; i < orders.size(); ++i) {
    arrivals_ += results[i].path.empty() ? 0 : 1;
    done_[orders[i]] = std::move(results[i]);
  }
}

}  // namespace symres
