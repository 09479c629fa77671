#include "capi/boundary.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <string_view>

namespace ardy::capi {
namespace {

// Plain bytes: reporting needs no memory, and no destructor keeps the library from being unloaded.
thread_local std::array<char, 2048> last_error{};

ardy_status report(ardy_status status, std::string_view message) noexcept {
  size_t length = std::min(message.size(), last_error.size() - 1);
  // A long message is cut between characters, not inside one.
  const auto continues = [](unsigned char byte) { return (byte & 0xC0U) == 0x80U; };
  while (length > 0 && length < message.size() && continues(message[length])) --length;
  const auto is_control = [](unsigned char letter) { return letter < ' '; };
  *std::replace_copy_if(message.begin(), message.begin() + length, last_error.begin(), is_control, ' ') =
      '\0';
  return status;
}

}  // namespace

ardy_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const StatusError& error) {
    return report(error.status, error.what());
  } catch (const GpuError& error) {
    return report(ARDY_GPU_FAILURE, error.what());
  } catch (const Error& error) {
    return report(ARDY_INVALID_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return report(ARDY_OUT_OF_MEMORY, "there is not enough memory");
  } catch (const std::exception& error) {
    return report(ARDY_FAILURE, error.what());
  } catch (...) {
    return report(ARDY_FAILURE, "an unknown exception was thrown");
  }
}

void check_struct_size(std::uint32_t size, size_t least, const char* name) {
  constexpr std::uint32_t kLargestStruct = 1024;
  if (size < least || size > kLargestStruct) {
    fail("the field 'size' of an ", name, " must be its sizeof, ", least, ", not ", size);
  }
}

void copy_struct(const void* given, void* known, size_t known_size, size_t alignment, Additions additions,
                 const char* name) {
  std::uint32_t size = 0;
  std::memcpy(&size, given, sizeof size);
  const auto ends_at = [&](size_t offset) {
    return size == (offset + alignment - 1) / alignment * alignment;
  };
  if (std::ranges::none_of(additions, ends_at)) check_struct_size(size, known_size, name);
  known_size = std::min<size_t>(known_size, size);
  const auto* bytes = static_cast<const unsigned char*>(given);
  if (std::any_of(bytes + known_size, bytes + size, [](unsigned char byte) { return byte != 0; })) {
    fail("an ", name, " sets a field that ardy-rt ", ardy_version(), " lacks: upgrade the library");
  }
  std::memcpy(known, given, known_size);
}

}  // namespace ardy::capi

const char* ardy_last_error() { return ardy::capi::last_error.data(); }

const char* ardy_version() { return ARDY_VERSION; }
