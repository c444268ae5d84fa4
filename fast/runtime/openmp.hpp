#pragma once

#include <dlfcn.h>

#if defined(__linux__)
#include <link.h>
#endif

#include <string>
#include <string_view>
#include <vector>

namespace samebits::fast {

// A `dlsym` handle for each OpenMP runtime in this process, which stays loaded from then on. Python loads a package's
// libraries privately, so a runtime has to be found by its file's name.
inline std::vector<void*> loaded_openmp_runtimes() {
  std::vector<std::string> paths;
#if defined(__linux__)
  const auto collect = [](dl_phdr_info* library, std::size_t, void* found) {
    const std::string_view path = library->dlpi_name;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (name.starts_with("libgomp") || name.starts_with("libomp") || name.starts_with("libiomp")) {
      static_cast<std::vector<std::string>*>(found)->emplace_back(path);
    }
    return 0;
  };
  dl_iterate_phdr(collect, &paths);
#endif
  std::vector<void*> handles;
  for (const std::string& path : paths) {
    if (void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) handles.push_back(handle);
  }
  return handles;
}

}  // namespace samebits::fast
