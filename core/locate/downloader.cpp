#include "core/locate/downloader.hpp"

#include <algorithm>
#include <future>

#include "core/locate/download_job.hpp"

namespace symres {

bool Downloader::has_debuginfod() { return !trim(environment("DEBUGINFOD_URLS")).empty(); }

void Downloader::begin_command(Settings settings) {
  settings_ = std::move(settings);
  done_.clear();
  failed_servers_.clear();
  servers_warned_of_.clear();
}

bool Downloader::has_failures() const {
  return std::ranges::any_of(
      done_, [](const auto& entry) { return entry.second.path.empty() && entry.second.had_server_error; });
}

Found Downloader::download(const DownloadRequest& request) {
  const auto has_server = [&](const FileKey& file) {
    return file.is_for_debuginfod() ? has_debuginfod() : !request.servers.empty();
  };
  if (std::ranges::none_of(request.files, has_server)) return {};
  if (!done_.contains(request) && (settings_.policy < DownloadPolicy::on_need || collected_)) {
    if (collected_ && settings_.policy >= DownloadPolicy::on_need) collected_->insert(request);
    const char* why =
        settings_.policy == DownloadPolicy::offline ? "symres is offline" : "`symres fetch` asks them";
    return {.steps = {{std::string(kAllServers), SearchStep::Outcome::skipped, why}}};
  }
  if (!done_.contains(request)) download_all({request});
  return done_.at(request);
}

std::vector<DownloadRequest> Downloader::collect_requests(const std::function<void()>& search) {
  collected_.emplace();
  search();
  std::vector<DownloadRequest> requests(collected_->begin(), collected_->end());
  collected_.reset();
  return requests;
}

void Downloader::download_all(std::vector<DownloadRequest> requests) {
  using namespace std::chrono_literals;
  constexpr size_t kMostAtOnce = 6;
  std::ranges::sort(requests, std::less<>());
  requests.erase(std::ranges::unique(requests, std::equal_to<>()).begin(), requests.end());
  std::vector<Found> results(requests.size());
  std::vector<net::Transfer> transfers(requests.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    net::HttpClient client;
    for (size_t i = next++; i < requests.size(); i = next++) {
      results[i] = DownloadJob(*this, client, transfers[i]).run(requests[i]);
      transfers[i].report_progress(1, 1);
    }
  };
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(requests.size(), kMostAtOnce))
    workers.push_back(std::async(std::launch::async, work));
  for (std::future<void>& worker : workers) {
    while (worker.wait_for(50ms) == std::future_status::timeout) {
      double done = 0;
      for (const net::Transfer& transfer : transfers) done += transfer.fraction();
      settings_.show_progress(requests.size() == 1 ? "downloading " + requests.front().files.front().file
                                                   : fmt::format("downloading {} files", requests.size()),
                              done / static_cast<double>(requests.size()));
    }
    worker.get();
  }
  for (const std::string& warning : std::exchange(warnings_, {})) settings_.warn(warning);
  for (size_t i = 0; i < requests.size(); ++i) {
    download_count_ += results[i].path.empty() ? 0 : 1;
    done_[requests[i]] = std::move(results[i]);
  }
}

}  // namespace symres
