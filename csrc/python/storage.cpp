#include <pybind11/stl/filesystem.h>

#include "base/limits.h"
#include "io/inner_file.h"
#include "models/released/manifest.h"
#include "python/bindings.h"

namespace ardy::bindings {

void bind_storage(pybind11::module_& module) {
  module.attr("LARGEST_FILE") = kLargestFile;
  module.attr("LARGEST_MANIFEST") = kLargestManifest;
  module.attr("LONGEST_PROMPT") = kLongestPrompt;
  module.attr("MOST_MEMBERS") = kMostMembers;
  module.attr("MOST_THREADS") = kMostThreads;
  module.def("inner_file", &inner_file, pybind11::arg("folder"), pybind11::arg("name"));
  module.def(
      "read_released_description",
      [](const std::filesystem::path& folder) { return read_released_description(folder); },
      pybind11::arg("folder"));
}

}  // namespace ardy::bindings
