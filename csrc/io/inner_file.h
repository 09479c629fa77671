#pragma once

#include <filesystem>

namespace ardy {

// `folder / name`. Throws if that is not a regular file, or if it lies outside the folder once links are
// followed. A snapshot in the Hugging Face cache may link to that cache's blobs. A missing file passes, so
// that its reader names the cause.
std::filesystem::path inner_file(const std::filesystem::path& folder, const std::filesystem::path& name);

}  // namespace ardy
