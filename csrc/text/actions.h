// The actions that a model knows. docs/models.md describes the table's file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "animation/hands.h"
#include "io/input_file.h"
#include "text/matcher.h"
#include "text/rehearsal.h"

namespace ardy {

enum class ActionKind : std::uint8_t {
  kHold,    // goes on while it is asked for
  kOnce,    // is played whole, and repeats if the prompt stays
  kGait,    // travels straight ahead unless it is steered
  kPosture  // is entered, held and left
};

const char* kind_name(ActionKind kind);

struct Action {
  std::string name;    // NAME+walking is the action NAME on a straight walk, and counts as a gait
  std::string prompt;  // its plainest wording
  ActionKind kind = ActionKind::kHold;
  float seconds = 0;                  // how long a one-shot takes; 0 for the others
  bool while_moving = false;          // it was trained under steering
  bool in_place = false;              // it neither travels nor turns, so clean-up anchors it
  float speed = 0;                    // m/s of a plain gait, on which another action can be layered; else 0
  HandShapes hands{};                 // what the fingers of a rig do meanwhile
  std::vector<float> code;            // what the network takes as its text
  std::vector<std::string> wordings;  // those that need no encoder
  Rehearsal rehearsal;                // of a one-shot
};

struct Match {
  bool understood = false;             // or else the model cannot do what was asked
  float score = 0;                     // of the nearest action or unsupported motion, at most 1
  std::vector<const Action*> nearest;  // up to three, nearest first
};

// Immutable. It is empty for a model whose network takes plain embeddings.
class ActionTable {
 public:
  ActionTable() = default;
  // Throws if the file is damaged, or its codes do not have `code_size` values.
  ActionTable(InputFile input, int code_size);

  [[nodiscard]] bool empty() const { return actions_.empty(); }
  [[nodiscard]] const std::vector<Action>& all() const { return actions_; }

  // The action that has exactly this code, or null. Does not allocate.
  [[nodiscard]] const Action* find(std::span<const float> code) const;

  // Its place in `all`, or -1.
  [[nodiscard]] int index_of(std::span<const float> code) const;
  // The place of the action that has `code`. Throws, saying why, unless that is a one-shot.
  [[nodiscard]] int one_shot(std::span<const float> code) const;

  // For a sentence embedding, or for a code. The table must not be empty.
  [[nodiscard]] Match match(std::span<const float> embedding) const;

 private:
  std::vector<Action> actions_;
  std::vector<float> first_values_;  // of their codes, side by side, which `find` looks through
  Matcher matcher_;                  // its classes are the actions, and then motions that the model cannot do
  float least_score_ = 0;
  float margin_ = 0;  // by which an action must beat every such motion; it may be negative
};

// Why `subject`, such as a quoted prompt, is refused, and what comes nearest.
std::string refusal(const std::string& subject, const Match& match);

}  // namespace ardy
