#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ardy {

// Something that a game reacts to. docs/one-shots.md says when each comes.
struct Event {
  enum class Kind : std::uint8_t { kStart, kEnd, kStrike, kTakeoff, kLand };

  double seconds = 0;
  Kind kind = Kind::kStart;
  int action = -1;  // its place in the model's table, if it has one

  void state(auto& archive) {
    archive(seconds);
    archive.within(kind, Kind::kStart, Kind::kLand);
    archive.action(action);
  }

  [[nodiscard]] const char* name() const {
    return std::array{"start", "end", "strike", "takeoff", "land"}.at(static_cast<std::size_t>(kind));
  }
};

}  // namespace ardy
