#pragma once

#include <string>
#include <string_view>

namespace symres::wine {

// The folders of a game in the user's Steam libraries. Each is empty if it is not there.
struct SteamApp {
  std::string game;
  std::string prefix;
  std::string proton;  // The one that last ran it
};

SteamApp find_steam_app(std::string_view id);

// The folder of the Proton whose logs begin with this build; empty if none is installed.
std::string find_proton(std::string_view build);

}  // namespace symres::wine
