#pragma once

#include "core/locate/downloader.hpp"
#include "core/net/http.hpp"

namespace symres {

// One order's way from server to server, on a thread of its own.
class Downloader::Errand {
 public:
  Errand(Downloader& downloader, net::HttpClient& client, net::Transfer& transfer)
      : downloader_(downloader), client_(client), transfer_(transfer) {}

  Found run(const Order& order);

 private:
  void ask_debuginfod(const Wanted& wanted);
  void ask_server(const Wanted& wanted, const SymbolServer& server);
  net::Reply ask_for_forms(const Wanted& wanted, const SymbolServer& server, bool two_tiers);
  net::Reply get_file(const Wanted& wanted, const SymbolServer& server, const std::string& url);
  net::Reply get_text(const std::string& url, std::string& text);
  bool has_two_tiers(const std::string& server);
  bool has_failed(const std::string& server);
  void note(const std::string& server, const std::string& url, const net::Reply& reply);

  Downloader& downloader_;
  net::HttpClient& client_;
  net::Transfer& transfer_;
  Found found_;
};

}  // namespace symres
