#pragma once

#include <dlfcn.h>

#include <initializer_list>

namespace symres::net {

// Loads a shared library when it is needed, and never unloads it. Linking such libraries would add their
// start-up time to every run.
class SharedLibrary {
 public:
  explicit SharedLibrary(std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (handle_ == nullptr) handle_ = ::dlopen(name, RTLD_NOW | RTLD_LOCAL);
    }
  }

  template <typename Function>
  Function* find(const char* name) {
    void* address = handle_ == nullptr ? nullptr : ::dlsym(handle_, name);
    has_all_symbols_ &= address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

  [[nodiscard]] bool is_open() const { return handle_ != nullptr; }
  // Returns whether every call of find() so far has found its symbol.
  [[nodiscard]] bool has_all_symbols() const { return has_all_symbols_; }

 private:
  void* handle_ = nullptr;
  bool has_all_symbols_ = true;
};

}  // namespace symres::net
