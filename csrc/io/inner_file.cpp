#include "io/inner_file.h"

#include <algorithm>

#include "base/error.h"
#include "base/utf8_path.h"

namespace ardy {
namespace {

namespace fs = std::filesystem;

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

// A snapshot is CACHE/models--OWNER--NAME/snapshots/COMMIT. Its blobs are its repository's or the cache's.
bool is_blob_of(const fs::path& file, const fs::path& folder) {
  for (fs::path above = folder.parent_path(); above.has_relative_path(); above = above.parent_path()) {
    const fs::path repository = above.parent_path();
    if (above.filename() == "snapshots" && utf8(repository.filename()).starts_with("models--")) {
      return is_within(file, repository / "blobs") || is_within(file, repository.parent_path() / "blobs");
    }
  }
  return false;
}

}  // namespace

fs::path inner_file(const fs::path& folder, const fs::path& name) {
  fs::path path = folder / name;
  std::error_code problem;
  if (!fs::exists(path, problem)) return path;
  const fs::path file = fs::canonical(path, problem);
  const fs::path real_folder = problem ? fs::path() : fs::canonical(folder / ".", problem);
  if (problem) fail("cannot read ", utf8(path), ": ", problem.message());
  if (!is_within(file, real_folder) && !is_blob_of(file, real_folder)) {
    fail(utf8(path), " leads outside the model's folder: put the file itself there, and not a link");
  }
  if (!fs::is_regular_file(file, problem)) fail("cannot read ", utf8(path), ": it is not a regular file");
  return path;
}

}  // namespace ardy
