#include "core/locate/errand.hpp"

#include <filesystem>

#include "core/locate/store_files.hpp"
#include "core/net/debuginfod.hpp"
#include "core/net/url.hpp"

namespace symres {
namespace {

using Status = net::Reply::Status;

constexpr std::chrono::hours kMissRemembered{6};

std::string miss_entry(const Wanted& wanted, const SymbolServer& server) {
  return "misses/1-" + cache::digest(server.url + " " + wanted.cache_entry());
}

bool was_missing_lately(const std::string& entry) {
  const auto path = cache::find(entry);
  std::error_code error;
  const auto age = std::filesystem::file_time_type::clock::now() -
                   std::filesystem::last_write_time(path.value_or(""), error);
  return !error && age < kMissRemembered && age > -kMissRemembered;
}

// Microsoft's tools keep the name's case and write the key mostly in capitals; other stores are all in lower
// case. A dump may have a module's name as an import table spelled it, such as USER32.dll.
std::vector<std::string> spellings_of(const Wanted& wanted, const std::string& file, bool two_tiers) {
  const auto path_for = [&](const std::string& key, bool lower_name = false) {
    const std::string folder = lower_name ? to_lower(wanted.folder) : wanted.folder;
    return fmt::format("{}/{}/{}/{}", two_tiers ? folder.substr(0, 2) : "", folder, key,
                       lower_name ? to_lower(file) : file);
  };
  constexpr size_t kGuidDigits = 32;
  const std::string& key = wanted.key;
  const std::string other_key =
      wanted.kind == Wanted::Kind::image
          ? to_upper(key)
          : key.substr(0, kGuidDigits) + to_lower(key.substr(std::min(kGuidDigits, key.size())));
  std::vector<std::string> paths;
  for (const std::string& path :
       {path_for(key), path_for(key, true), to_lower(path_for(key)), path_for(other_key)}) {
    if (std::ranges::count(paths, path) == 0) paths.push_back(path);
  }
  return paths;
}

bool starts_like_markup(std::string_view bytes) {
  return trim(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0, 256)).starts_with('<');
}

}  // namespace

Found Downloader::Errand::run(const Order& order) {
  for (const Wanted& wanted : order.files) {
    if (wanted.is_debuginfods() && has_debuginfod() && found_.path.empty()) ask_debuginfod(wanted);
    for (const SymbolServer& server : order.servers) {
      if (!wanted.is_debuginfods() && found_.path.empty()) ask_server(wanted, server);
    }
  }
  return std::move(found_);
}

bool Downloader::Errand::has_failed(const std::string& server) {
  const std::scoped_lock lock(downloader_.mutex_);
  const auto failure = downloader_.failed_servers_.find(server);
  if (failure == downloader_.failed_servers_.end()) return false;
  found_.had_server_error = true;
  found_.steps.push_back({net::without_credentials(server), SearchStep::Outcome::skipped, failure->second});
  return true;
}

void Downloader::Errand::note(const std::string& server, const std::string& url, const net::Reply& reply) {
  const std::string shown = net::without_credentials(url);
  if (reply.status == Status::received || reply.status == Status::not_found) {
    const bool received = reply.status == Status::received;
    found_.steps.push_back({shown, received ? SearchStep::Outcome::used : SearchStep::Outcome::not_found,
                            received ? "it was downloaded" : reply.why});
    return;
  }
  found_.steps.push_back({shown, SearchStep::Outcome::refused, reply.why});
  found_.had_server_error |= reply.status != Status::denied;
  const std::scoped_lock lock(downloader_.mutex_);
  if (reply.status == Status::failed) downloader_.failed_servers_[server] = reply.why;
  if (downloader_.servers_warned_of_.insert(server).second)
    downloader_.warnings_.push_back(shown + ": " + reply.why);
}

void Downloader::Errand::ask_debuginfod(const Wanted& wanted) {
  namespace client = net::debuginfod;
  const auto artifact =
      wanted.kind == Wanted::Kind::debuginfo ? client::Artifact::debuginfo : client::Artifact::executable;
  const std::string servers = fmt::format("debuginfod {}", trim(environment("DEBUGINFOD_URLS")));
  if (has_failed(servers)) return;
  const std::string cached = client::cached_path(wanted.key, artifact);
  if (client::is_known_to_be_missing(wanted.key, artifact) &&
      downloader_.eagerness() != Eagerness::insistent) {
    note(servers, servers, {Status::not_found, "as it said a short while ago"});
    return;
  }
  // Whatever is there is a miss or has been refused, and the library would hand it out again.
  static_cast<void>(std::remove(cached.c_str()));
  // Such a server may first have to unpack a package.
  transfer_.start(std::chrono::seconds(
      parse_decimal(environment("DEBUGINFOD_TIMEOUT")).value_or(2 * downloader_.policy_.patience.count())));
  std::string path;
  net::Reply reply = client::fetch(wanted.key, artifact, transfer_, path);
  if (const auto checked = reply.status == Status::received ? wanted.check_contents(path) : Result<void>();
      !checked) {
    static_cast<void>(std::remove(std::exchange(path, {}).c_str()));
    reply = {Status::refused, checked.error().message};
  }
  found_.path = path;
  note(servers, servers, reply);
}

void Downloader::Errand::ask_server(const Wanted& wanted, const SymbolServer& server) {
  if (has_failed(server.url)) return;
  const std::string miss = miss_entry(wanted, server);
  if (downloader_.eagerness() != Eagerness::insistent && was_missing_lately(miss)) {
    note(server.url, net::url_under(server.url, spellings_of(wanted, wanted.file, false).front()),
         {Status::not_found, "as it said a short while ago"});
    return;
  }
  net::Reply reply = ask_for_forms(wanted, server, false);
  if (reply.status == Status::not_found && has_two_tiers(server.url))
    reply = ask_for_forms(wanted, server, true);
  if (reply.status == Status::not_found) static_cast<void>(cache::store_sealed(miss, ""));
}

// Not found only if every form was.
net::Reply Downloader::Errand::ask_for_forms(const Wanted& wanted, const SymbolServer& server,
                                             bool two_tiers) {
  net::Reply overall{Status::not_found};
  std::string overall_url = net::url_under(server.url, spellings_of(wanted, wanted.file, two_tiers).front());
  std::vector<std::string> forms = {wanted.file};
  if (wanted.kind != Wanted::Kind::breakpad)
    forms.insert(forms.end(), {wanted.packed_file(), std::string(kPointerFile)});
  for (const std::string& form : forms) {
    for (const std::string& path : spellings_of(wanted, form, two_tiers)) {
      const std::string url = net::url_under(server.url, path);
      const net::Reply reply = get_file(wanted, server, url);
      const bool is_final = reply.status == Status::received || reply.status == Status::failed;
      const bool says_more = (reply.status == Status::refused && overall.status != Status::refused) ||
                             (reply.status == Status::denied && overall.status == Status::not_found);
      if (is_final || says_more) std::tie(overall, overall_url) = std::pair(reply, url);
      if (!is_final) continue;
      note(server.url, url, reply);
      return reply;
    }
  }
  note(server.url, overall_url, overall);
  return overall;
}

net::Reply Downloader::Errand::get_text(const std::string& url, std::string& text) {
  constexpr size_t kLongestText = 0x10000;
  transfer_.start(downloader_.policy_.patience);
  return client_.get(
      url,
      [&](std::string_view bytes) -> Result<void> {
        if (text.append(bytes).size() > kLongestText || starts_like_markup(text))
          return fail("it answered with a web page");
        return {};
      },
      transfer_);
}

net::Reply Downloader::Errand::get_file(const Wanted& wanted, const SymbolServer& server,
                                        const std::string& url) {
  net::Reply reply;
  Result<std::string> kept;
  if (url.substr(0, url.find('?')).ends_with(kPointerFile)) {
    std::string text;
    reply = get_text(url, text);
    if (reply.status == Status::received) kept = follow_pointer(wanted, text);
  } else {
    auto draft = cache::Draft::start(server.downstream);
    if (!draft) return {Status::failed, "there is nowhere to put it: " + draft.error().message};
    bool is_first = true;
    transfer_.start(downloader_.policy_.patience);
    reply = client_.get(
        url,
        [&](std::string_view bytes) {
          return std::exchange(is_first, false) && starts_like_markup(bytes)
                     ? fail("it answered with a web page")
                     : draft->write(bytes);
        },
        transfer_);
    if (reply.status == Status::received) kept = keep_if_right(wanted, std::move(*draft), server.downstream);
  }
  if (!kept) return {Status::refused, kept.error().message};
  found_.path = *kept;
  return reply;
}

bool Downloader::Errand::has_two_tiers(const std::string& server) {
  std::unique_lock lock(downloader_.mutex_);
  if (downloader_.has_two_tiers_.contains(server)) return downloader_.has_two_tiers_[server];
  lock.unlock();
  std::string text;
  const bool has_mark = get_text(net::url_under(server, kTwoTierMark), text).status == Status::received;
  lock.lock();
  return downloader_.has_two_tiers_[server] = has_mark;
}

}  // namespace symres
