// What every function of the C API does at its edge: checks pointers and structs, and stops exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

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

// For a struct that has grown, the offset of the first field that each later version added.
using Additions = std::initializer_list<size_t>;

// Copies a caller's struct, which may be of an earlier version, or of a later one if all that this one lacks
// is zero.
void copy_struct(const void* given, void* known, size_t known_size, size_t alignment, Additions additions,
                 const char* name);

// NULL gives the defaults, and so does an earlier version for the fields that it lacks.
template <class Struct>
Struct read_struct(const Struct* given, const char* name, Additions additions = {}) {
  Struct known{};
  if (given != nullptr) copy_struct(given, &known, sizeof known, alignof(Struct), additions, name);
  return known;
}

// An array, whose structs may be longer or shorter than ours. `argument` is its name, and `name` theirs.
template <class Struct>
std::vector<Struct> read_structs(const Struct* given, std::int64_t count, const char* argument,
                                 const char* name, Additions additions = {}) {
  if (count < 0) fail("the count of '", argument, "' must not be negative, but is ", count);
  std::vector<Struct> known;
  for (std::int64_t index = 0; index < count; ++index) {
    const char* entry = reinterpret_cast<const char*>(required(given, argument));
    known.push_back(
        read_struct(reinterpret_cast<const Struct*>(entry + index * given->size), name, additions));
  }
  return known;
}

// Fills in a caller's struct, which keeps its size.
template <class Struct>
void write_struct(Struct* given, const char* name, Struct known) {
  check_struct_size(required(given, name)->size, sizeof known, name);
  known.size = given->size;
  *given = known;
}

}  // namespace ardy::capi
