// Moves data between records, rings and the dense arrays that networks take. A rewind needs no kernel: a
// record names a lower token, the gather hides what lies beyond it, and the next append overwrites it.
#pragma once

#include "models/causal/kernels/layout.h"

namespace ardy {

// A row is a branch if `branches` is set, and otherwise a character.
ARDY_HOST_DEVICE inline int character_of_row(const GuidanceBranch* branches, int row) {
  return branches != nullptr ? branches[row].character : row;
}

// Copies a field of floats from each row's record. For branches the field is the text, zero where it is
// unused.
struct GatherField {
  Records records;
  int offset;
  int floats;
  const GuidanceBranch* branches;
  int rows;
  float* out;  // [rows, floats]

  [[nodiscard]] ARDY_HOST_DEVICE int size() const { return rows * floats; }
  [[nodiscard]] ARDY_HOST_DEVICE bool is_used(int row) const {
    return branches == nullptr || branches[row].uses_text != 0;
  }
  [[nodiscard]] ARDY_HOST_DEVICE const float* from(int row) const {
    return records.at<float>(character_of_row(branches, row), offset);
  }

  ARDY_HOST_DEVICE void operator()(int item) const {
    out[item] = is_used(item / floats) ? from(item / floats)[item % floats] : 0.0F;
  }
};

// Copies the `count` entries before each row's window, oldest first, and zeros where history is shorter.
// An entry is `parts` runs of floats (one per layer), which come out as [rows, parts, count, run].
struct GatherRing {
  Records records;
  Ring ring;
  int parts;
  int count;
  const GuidanceBranch* branches;
  int rows;
  float* out;

  [[nodiscard]] ARDY_HOST_DEVICE int size() const { return rows * count * ring.entry_size; }

  // Null before the start of history.
  [[nodiscard]] ARDY_HOST_DEVICE const float* from(int item) const {
    const int run = ring.entry_size / parts;
    const int row = item / (count * ring.entry_size);
    const RecordHeader& header = *records.at<RecordHeader>(character_of_row(branches, row));
    const std::int64_t token = header.token - count + item / run % count;
    return token < 0 ? nullptr
                     : ring.at(header.state, token) + item / (run * count) % parts * run + item % run;
  }

  ARDY_HOST_DEVICE void operator()(int item) const {
    const float* value = from(item);
    out[item] = value != nullptr ? *value : 0.0F;
  }
};

// Hides what `GatherRing` gave beyond each row's history. Branches also lose what their record makes
// invisible.
struct MaskHistory {
  Records records;
  int count;
  const GuidanceBranch* branches;
  int rows;
  float* out;  // [rows, count]

  [[nodiscard]] ARDY_HOST_DEVICE int size() const { return rows * count; }

  ARDY_HOST_DEVICE void operator()(int item) const {
    const CausalRecord& record = *records.at<CausalRecord>(character_of_row(branches, item / count));
    const int age = count - item % count;
    out[item] = age <= record.header.token && (branches == nullptr || age <= record.visible) ? 0.0F : kHidden;
  }
};

// Writes each character's `count` new entries, given as [characters, parts, count, run].
struct AppendRing {
  Records records;
  Ring ring;
  int parts;
  int count;
  int characters;
  const float* entries;
  int stride;  // from one run to the next

  [[nodiscard]] ARDY_HOST_DEVICE int rows() const { return characters * parts * count; }
  [[nodiscard]] ARDY_HOST_DEVICE int run() const { return ring.entry_size / parts; }
  [[nodiscard]] ARDY_HOST_DEVICE const float* from(int row) const {
    return entries + static_cast<std::ptrdiff_t>(row) * stride;
  }
  [[nodiscard]] ARDY_HOST_DEVICE float* to(int row) const {
    const RecordHeader& header = *records.at<RecordHeader>(row / (parts * count));
    return ring.at(header.state, header.token + row % count) + row / count % parts * run();
  }

  [[nodiscard]] ARDY_HOST_DEVICE int size() const { return rows() * run(); }

  ARDY_HOST_DEVICE void operator()(int item) const {
    to(item / run())[item % run()] = from(item / run())[item % run()];
  }
};

}  // namespace ardy
