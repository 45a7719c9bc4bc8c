#pragma once

#include <dlfcn.h>

#include <initializer_list>

namespace symres::net {

// A library that is loaded only when it is needed, and then stays. Linking these would add their start-up
// time to every run.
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
    is_whole_ &= address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

  [[nodiscard]] bool is_open() const { return handle_ != nullptr; }
  // Whether everything was found.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

 private:
  void* handle_ = nullptr;
  bool is_whole_ = true;
};

}  // namespace symres::net
