// What every function of the C API does at its edge: checks pointers and structs, and stops exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/error.h"
#include "capi/include/ardy_rt.h"

namespace ardy::capi {

// A plain Error is ARDY_INVALID_ARGUMENT.
class StatusError : public std::runtime_error {
 public:
  StatusError(ardy_status its_status, const std::string& message)
      : std::runtime_error(message), status(its_status) {}

  ardy_status status;
};

// For use in a catch block. Keeps the message for ardy_last_error.
ardy_status status_of_current_exception() noexcept;

template <class Call>
ardy_status guarded(const Call& call) noexcept {
  try {
    call();
    return ARDY_OK;
  } catch (...) {
    return status_of_current_exception();
  }
}

template <class Value>
Value* required(Value* pointer, const char* name) {
  if (pointer == nullptr) fail("'", name, "' must not be NULL");
  return pointer;
}

inline std::optional<double> optional_value(const double* value) {
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

// `*handle` becomes what `make` returns as a unique_ptr, or NULL.
template <class Handle, class Make>
ardy_status created(Handle** handle, const char* name, const Make& make) noexcept {
  return guarded([&] {
    *required(handle, name) = nullptr;
    *handle = make().release();
  });
}

// Throws unless `size` could be that of a struct whose first version had `least` bytes.
void check_struct_size(std::uint32_t size, size_t least, const char* name);

// Copies a caller's struct, which may be of a later version if all that this one lacks is zero.
void copy_struct(const void* given, void* known, size_t known_size, size_t first_size, const char* name);

// NULL gives the defaults. A struct that has grown still takes its `first_size`, with defaults for the later
// fields.
template <class Struct>
Struct read_struct(const Struct* given, const char* name, size_t first_size = sizeof(Struct)) {
  Struct known{};
  if (given != nullptr) copy_struct(given, &known, sizeof known, first_size, name);
  return known;
}

}  // namespace ardy::capi
