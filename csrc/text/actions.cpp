#include "text/actions.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <numeric>

#include "base/limits.h"
#include "io/json_file.h"

namespace ardy {
namespace {

using nlohmann::json;

constexpr std::array<const char*, 4> kKindNames = {"hold", "once", "gait", "posture"};
constexpr int kMostPrototypes = 1024;
constexpr int kMostRotations = 64'000'000;
constexpr float kLongestOneShot = 3600;  // seconds
constexpr float kFastestGait = 100;      // m/s
constexpr std::ptrdiff_t kSuggestions = 3;
// As a share of its length. It allows for a code that was kept in half precision.
constexpr float kSameCode = 1e-3F;

HandShape hand_shape(const std::string& source, const json& entry) {
  const std::string name = plain_name(source, entry);
  const auto named = std::find(kHandShapeNames.begin(), kHandShapeNames.end(), name);
  if (named == kHandShapeNames.end())
    fail(source, " is damaged: it names the unknown hand shape '", name, "'");
  return static_cast<HandShape>(named - kHandShapeNames.begin());
}

Action read_action(const std::string& source, const json& entry) {
  Action action;
  action.name = plain_name(source, entry.at("name"));
  const std::string kind = plain_name(source, entry.at("kind"));
  const auto named = std::find(kKindNames.begin(), kKindNames.end(), kind);
  if (named == kKindNames.end()) fail(source, " is damaged: it names the unknown kind '", kind, "'");
  action.kind = static_cast<ActionKind>(named - kKindNames.begin());
  action.seconds = entry.at("seconds");
  if (!(action.seconds >= 0 && action.seconds <= kLongestOneShot))
    fail(source, " is damaged: an action's 'seconds' must be from 0 to ", kLongestOneShot);
  action.while_moving = entry.at("while_moving");
  action.in_place = entry.at("in_place");
  action.speed = entry.value("speed", 0.0F);
  if (!(action.speed >= 0 && action.speed <= kFastestGait))
    fail(source, " is damaged: an action's 'speed' must be from 0 to ", kFastestGait);
  if (const auto hands = entry.find("hands"); hands != entry.end())
    action.hands = {hand_shape(source, hands->at(0)), hand_shape(source, hands->at(1))};
  entry.at("wordings").get_to(action.wordings);
  action.prompt = plain_name(source, entry.at("wordings").at(0));
  return action;
}

}  // namespace

const char* kind_name(ActionKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

ActionTable::ActionTable(InputFile input, int code_size) {
  const std::string source = input.name();
  input.check_size(kLargestFile);
  TensorFile file(std::move(input));
  const auto text = file.metadata().find("action_table");
  if (text == file.metadata().end()) fail(source, " is not an action table");
  reading_json(source, [&] {
    const json header = json::parse(text->second);
    std::vector<int> counts;
    std::vector<float> layers;
    if (header.contains("layer_rotations"))
      layers = file.read_floats("layers", {bounded_int(header, "layer_rotations", 1, kMostRotations), 4});
    std::span<const float> rotations(layers);
    for (const json& entry : header.at("actions")) {
      actions_.push_back(read_action(source, entry));
      if (entry.contains("rehearsal"))
        actions_.back().rehearsal = read_rehearsal(source, entry.at("rehearsal"), rotations);
      counts.push_back(bounded_int(entry, "prototypes", 1, kMostPrototypes));
    }
    if (actions_.empty()) fail(source, " is damaged: it holds no action");
    for (const json& entry : header.at("unsupported"))
      counts.push_back(bounded_int(entry, "prototypes", 1, kMostPrototypes));
    least_score_ = header.at("least_score");
    margin_ = header.at("margin");
    matcher_ = Matcher(file, code_size, bounded_int(header, "dimensions", 1, code_size), std::move(counts));
  });
  const std::vector<float> codes = file.read_floats("codes", {std::ssize(actions_), code_size});
  for (auto first = codes.begin(); Action& action : actions_) {
    action.code.assign(first, first + code_size);
    first_values_.push_back(*first);
    first += code_size;
  }
}

const Action* ActionTable::find(std::span<const float> code) const {
  if (empty() || code.size() != actions_[0].code.size()) return nullptr;
  using Code = Eigen::Map<const Eigen::ArrayXf>;
  const Code given(code.data(), std::ssize(code));
  for (size_t index = 0; index < actions_.size(); ++index) {
    if (first_values_[index] == code[0] &&
        (Code(actions_[index].code.data(), given.size()) - given).abs().sum() == 0)
      return &actions_[index];
  }
  return nullptr;
}

int ActionTable::index_of(std::span<const float> code) const {
  const Action* action = find(code);
  return action != nullptr ? static_cast<int>(action - actions_.data()) : -1;
}

int ActionTable::one_shot(std::span<const float> code) const {
  if (empty()) fail("this model has no list of actions, so it cannot tell when one has been played once");
  const int index = index_of(code);
  if (index < 0) fail("a one-shot needs the name of an action");
  if (const Action& action = actions_[index]; action.kind != ActionKind::kOnce)
    fail(action.name, " is a ", kind_name(action.kind), ", not a one-shot: give it as a prompt");
  return index;
}

Match ActionTable::match(std::span<const float> embedding) const {
  using Vector = Eigen::Map<const Eigen::VectorXf>;
  const Vector given(embedding.data(), std::ssize(embedding));
  if (const size_t size = actions_.at(0).code.size(); embedding.size() != size)
    fail("this model's embeddings have ", size, " values, not ", embedding.size());
  if (const Action* own = find(embedding)) return {true, 1, {own}};
  for (const Action& action : actions_) {
    if (Vector(action.code.data(), given.size()).isApprox(given, kSameCode)) return {true, 1, {&action}};
  }

  const std::vector<float> scores = matcher_.scores(embedding);
  std::vector<int> order(actions_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto last = order.begin() + std::min(kSuggestions, std::ssize(order));
  std::partial_sort(order.begin(), last, order.end(),
                    [&](int one, int other) { return scores[one] > scores[other]; });
  Match match;
  const float best = scores[order[0]];
  match.score = std::ranges::max(scores);
  match.understood =
      best >= least_score_ && std::all_of(scores.begin() + std::ssize(actions_), scores.end(),
                                          [&](float other) { return best >= other + margin_; });
  for (auto index = order.begin(); index != last; ++index) match.nearest.push_back(&actions_[*index]);
  return match;
}

std::string refusal(const std::string& subject, const Match& match) {
  std::string message = "this model has no action for " + subject + "; the nearest it knows:";
  for (const Action* action : match.nearest) message += " '" + action->prompt + "',";
  message.pop_back();
  return message;
}

}  // namespace ardy
