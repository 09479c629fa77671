// What a model can do.
#include "capi/handles.h"

using namespace ardy;
using namespace ardy::capi;

static_assert(static_cast<int>(ActionKind::kHold) == ARDY_ACTION_HOLD &&
              static_cast<int>(ActionKind::kOnce) == ARDY_ACTION_ONCE &&
              static_cast<int>(ActionKind::kGait) == ARDY_ACTION_GAIT &&
              static_cast<int>(ActionKind::kPosture) == ARDY_ACTION_POSTURE);

namespace {

const ActionTable& actions_of(const ardy_model* model) {
  const ActionTable& actions = required(model, "model")->loaded->model->actions();
  if (actions.empty()) fail("this model has no list of actions");
  return actions;
}

void describe(const ardy_model& model, std::ptrdiff_t index, ardy_action* into) {
  const Action& action = model.loaded->model->actions().all()[index];
  write_struct(into, "ardy_action",
               {.size = 0,
                .kind = static_cast<std::int32_t>(action.kind),
                .name = action.name.c_str(),
                .wordings = model.wordings[index].data(),
                .wording_count = static_cast<std::int32_t>(action.wordings.size()),
                .while_moving = action.while_moving ? 1 : 0,
                .seconds = action.seconds,
                .speed = action.speed * model.loaded->axes.units()});
}

}  // namespace

int32_t ardy_model_action_count(const ardy_model* model) {
  return model != nullptr ? static_cast<int32_t>(model->listed_actions.size()) : 0;
}

ardy_status ardy_model_action(const ardy_model* model, int32_t index, ardy_action* action) {
  return guarded([&] {
    const int count = ardy_model_action_count(required(model, "model"));
    if (index < 0 || index >= count) fail("there is no action ", index, " of ", count);
    describe(*model, model->listed_actions[index], action);
  });
}

ardy_status ardy_model_find_action(const ardy_model* model, const char* prompt, ardy_action* action) {
  return guarded([&] {
    const ActionTable& actions = actions_of(model);
    const int index = actions.index_of(model->loaded->embedding_of(prompt));
    if (index < 0) fail("a blank prompt has no action");
    describe(*model, index, action);
  });
}

ardy_status ardy_model_nearest_action(const ardy_model* model, const float* embedding, int32_t count,
                                      ardy_action* action) {
  return guarded([&] {
    const ActionTable& actions = actions_of(model);
    model->loaded->check_embedding_size(count);
    const std::span values(required(embedding, "embedding"), count);
    check_text(model->loaded->info(), values);
    describe(*model, actions.match(values).nearest.front() - actions.all().data(), action);
  });
}
