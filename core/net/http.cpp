#include "core/net/http.hpp"

#include <curl/curl.h>

#include "core/base/text.hpp"
#include "core/net/libraries.hpp"

namespace symres::net {
namespace {

constexpr long kMaxRedirects = 10;

struct Curl {
  SharedLibrary library = open_curl();
  decltype(&curl_global_init) start = library.find<decltype(curl_global_init)>("curl_global_init");
  decltype(&curl_easy_init) open = library.find<decltype(curl_easy_init)>("curl_easy_init");
  decltype(&curl_easy_cleanup) close = library.find<decltype(curl_easy_cleanup)>("curl_easy_cleanup");
  decltype(&curl_easy_setopt) set = library.find<decltype(curl_easy_setopt)>("curl_easy_setopt");
  decltype(&curl_easy_perform) perform = library.find<decltype(curl_easy_perform)>("curl_easy_perform");
  decltype(&curl_easy_getinfo) ask = library.find<decltype(curl_easy_getinfo)>("curl_easy_getinfo");
  decltype(&curl_easy_strerror) describe = library.find<decltype(curl_easy_strerror)>("curl_easy_strerror");
  bool is_ready = library.has_all_symbols() && start(CURL_GLOBAL_DEFAULT) == CURLE_OK;
};

struct Request {
  const HttpClient::Sink& sink;
  Transfer& transfer;
  uint64_t received = 0;
  uint64_t written = 0;
  std::string refusal;

  static size_t take(const char* bytes, size_t /*one*/, size_t size, void* request) {
    auto& self = *static_cast<Request*>(request);
    self.written += size;
    const auto taken =
        self.written >= kDownloadLimit || !is_plausible_expansion(self.received + size, self.written)
            ? fail("it is too large to be true")
            : self.sink({bytes, size});
    if (!taken) self.refusal = taken.error().message;
    return taken ? size : 0;
  }

  static int follow(void* request, curl_off_t total, curl_off_t received, curl_off_t /*to_send*/,
                    curl_off_t /*sent*/) {
    auto& self = *static_cast<Request*>(request);
    self.received = received;
    return self.transfer.report_progress(received, total) ? 0 : 1;
  }
};

}  // namespace

Reply HttpClient::get(const std::string& url, const Sink& sink, Transfer& transfer) {
  using enum Reply::Status;
  static const Curl kCurl;
  if (!kCurl.is_ready) return {failed, "libcurl is not installed"};
  if (!handle_) handle_.reset(kCurl.open(), kCurl.close);
  Request request{sink, transfer};
  const auto set = [&](CURLoption option, auto value) { kCurl.set(handle_.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_REDIR_PROTOCOLS_STR, to_lower(url).starts_with("https:") ? "https" : "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, kMaxRedirects);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_ACCEPT_ENCODING, "");
  // Some servers answer only to Microsoft's client.
  set(CURLOPT_USERAGENT, "Microsoft-Symbol-Server/10.0.0.0 (compatible; symres)");
  set(CURLOPT_WRITEFUNCTION, &Request::take);
  set(CURLOPT_WRITEDATA, &request);
  set(CURLOPT_XFERINFOFUNCTION, &Request::follow);
  set(CURLOPT_XFERINFODATA, &request);
  set(CURLOPT_NOPROGRESS, 0L);
  if (const std::string authorities = environment("SSL_CERT_FILE"); !authorities.empty())
    set(CURLOPT_CAINFO, authorities.c_str());

  const CURLcode outcome = kCurl.perform(handle_.get());
  long status = 0;
  kCurl.ask(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
  if (!request.refusal.empty()) return {refused, request.refusal};
  if (transfer.cancellation()) return *transfer.cancellation();
  if (outcome == CURLE_OK && status == 200) return {received};
  if (outcome != CURLE_OK && outcome != CURLE_HTTP_RETURNED_ERROR) return {failed, kCurl.describe(outcome)};
  if (status == 404) return {not_found};
  // Object stores answer 403 for a file that they lack.
  return {status == 403 || status == 410 ? denied : failed,
          fmt::format("it answered with status {}", status)};
}

}  // namespace symres::net
