#include <doctest/doctest.h>

#include <cstdlib>
#include <random>

#include "base/error.h"
#include "capi/include/ardy_rt.h"
#include "default_model.h"
#include "live/crowd.h"

// Sanitizers bring their own allocator, which has to stay in place.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define ARDY_COUNTS_ALLOCATIONS
namespace {
thread_local int allocations = 0;
}
[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
#endif

namespace ardy {
namespace {

Crowd make_crowd(int capacity, bool realtime) {
  return {default_model(), default_model()->info().defaults, capacity, realtime};
}

Constraint waypoint(double time, const Ground& place) { return {{time}, {place}, {}, {}}; }

#ifdef ARDY_COUNTS_ALLOCATIONS
TEST_CASE("windows, clean-up and playback allocate nothing") {
  Crowd crowd = make_crowd(8, false);
  std::vector<Script> scripts(8);
  scripts[2].world.terrain = Terrain({0, 0, 0.2F, 0.2F, 0.4F}, 1, 0.1, Ground::Zero(), {});
  crowd.add(scripts);
  crowd.look_at(2, {Place(3, 2, 3), {}});
  const JointGoal hand{crowd.info().figure.skeleton.index("LeftHand"), Place(0.3, 1.3, 0.8), std::nullopt};
  crowd.add_constraints(2, {{{1, 2}, {}, {}, {hand}}});
  crowd.steer(0, Steering{{1, 0}, 0.5});
  crowd.add_constraints(1, {waypoint(2, {1, 1})});
  crowd.advance(0.5);
  for (const Action& action : crowd.info().actions().all()) {
    if (action.name != "jump" && action.name != "punch_right") continue;
    for (const Crowd::Member member : {0, 2}) crowd.play(member, action.code);
  }
  const int before = allocations;
  crowd.advance(3);
  const int after = allocations;
  CHECK(after == before);
}

TEST_CASE("showing a crowd on a rig allocates nothing, and the same skeleton changes nothing") {
  Crowd crowd = make_crowd(2, false);
  const Figure& figure = crowd.info().figure;
  RetargetMap map;
  for (int joint = 0; joint < figure.skeleton.size(); ++joint) map.source_joints.push_back(joint);
  map.source_stance = map.target_stance = std::vector<Quat>(figure.skeleton.size(), Quat::Identity());
  map.ankles = {figure.feet[0], figure.feet[2]};
  map.soles.emplace();
  crowd.add(std::vector<Script>(2),
            std::array{Body{}, Body{crowd.add_rig({figure.skeleton, figure.skeleton, map})}});
  crowd.steer(1, Steering{{1, 0}, 0.5});
  crowd.advance(0.5);
  const int before = allocations;
  for (int tick = 0; tick < 30; ++tick) crowd.advance(1.0 / 60);
  const int after = allocations;
  CHECK(after == before);
  CHECK((crowd.pose(1).root - crowd.at(1).pose().root).norm() < 1e-4);
}

TEST_CASE("playing and reading through the C API allocate nothing") {
  ardy_model* model = nullptr;
  ardy_crowd* stream = nullptr;
  REQUIRE(ardy_model_load(ARDY_DEFAULT_MODEL, nullptr, &model) == ARDY_OK);
  ardy_model_info info{};
  info.size = sizeof info;
  REQUIRE(ardy_model_describe(model, &info) == ARDY_OK);
  const int joints = info.joints;
  ardy_rig_description own{};
  own.size = sizeof own;
  own.joints = joints;
  own.names = info.joint_names;
  own.parents = info.parents;
  own.translations = info.offsets;
  ardy_rig* rig = nullptr;
  SUBCASE("on the model's skeleton") {}
  SUBCASE("on a rig") { REQUIRE(ardy_rig_create(model, &own, &rig) == ARDY_OK); }
  ardy_character character{};
  character.size = sizeof character;
  character.rig = rig;
  REQUIRE(ardy_stream_create(model, &character, nullptr, &stream) == ARDY_OK);
  std::vector<float> floats(4 * joints);
  float* const any = floats.data();
  double root[3];
  std::uint8_t contacts[4];
  const ardy_poses poses{sizeof poses, joints, 1, root, any, any, any, contacts, any, any, any, any, any, 0};
  const int before = allocations;
  ardy_status statuses = ARDY_OK;
  for (int tick = 0; tick < 120; ++tick) {
    statuses |= ardy_advance(stream, 1.0 / 60);
    statuses |= ardy_read_poses(stream, &poses) | ardy_read_pose(stream, ARDY_STREAM_MEMBER, &poses);
  }
  const int after = allocations;
  CHECK(statuses == ARDY_OK);
  CHECK(after == before);
  ardy_crowd_destroy(stream);
  ardy_rig_destroy(rig);
  ardy_model_destroy(model);
}
#endif

TEST_CASE("a real-time crowd survives random commands, details, joinings, snapshots and underruns") {
  std::mt19937 random(0);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Crowd crowd = make_crowd(4, true);
  crowd.add(std::vector<Script>(4));
  std::vector<Crowd::Member> members{0, 1, 2, 3};
  for (int tick = 0; tick < 300; ++tick) {
    Crowd::Member& member = members[random() % members.size()];
    const Ground nearby =
        ground_of(crowd.player(member).pose().root) + Ground(uniform(random), uniform(random));
    switch (random() % 14) {
      case 0:
        crowd.steer(member, Steering{{uniform(random), uniform(random)}, std::nullopt});
        break;
      case 1:
        crowd.add_constraints(member, {waypoint(crowd.time(member) + 1 + uniform(random), nearby)});
        break;
      case 2:
        crowd.clear_constraints(member);
        break;
      case 3:
        crowd.teleport(member, nearby, uniform(random));
        break;
      case 4:
        crowd.set_prompt(member, std::vector(384, static_cast<float>(uniform(random) / 20)));
        break;
      case 5:
        crowd.remove(member);
        member = crowd.add({Script{}});
        break;
      case 6: {
        if (!crowd.player(member).is_ready()) break;
        const Bytes saved = crowd.snapshot(member);
        crowd.remove(member);
        member = crowd.resume({crowd.info(), saved});
        break;
      }
      case 7:
        crowd.remove(member);
        member = crowd.join({Script{}});
        [[fallthrough]];
      case 8:
        crowd.set_detail(member, crowd.detail_level(static_cast<int>(random() % Detail::kLevels)));
        break;
      default:
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    crowd.advance(tick % 100 == 99 ? 2.0 : 0.02);
    for (int index = 0; index < crowd.size(); ++index) {
      const Pose& pose = crowd.at(index).pose();
      REQUIRE(pose.root.allFinite());
      REQUIRE(pose.world.back().norm() == doctest::Approx(1));
    }
  }
}

TEST_CASE(
    "a crowd plays on while another thread waits for newcomers, and a dropped arrival frees its place") {
  Crowd crowd = make_crowd(9, true);
  crowd.add({Script{}});
  {
    Crowd::Arrival dropped;
    crowd.invite(std::vector<Script>(8), dropped);
  }
  Crowd::Arrival arrival;
  crowd.invite(std::vector<Script>(8), arrival);
  std::thread waiter([&] {
    while (!crowd.await(arrival)) {
    }
  });
  for (int tick = 0; tick < 20; ++tick) {
    crowd.steer(0, Steering{{tick / 20.0, 0}, std::nullopt});
    crowd.advance(0.02);
  }
  waiter.join();
  CHECK(crowd.admit(arrival) == 1);
  CHECK(crowd.size() == 9);
}

// Fails on its third batch, as a backend does whose GPU has gone.
class FailingModel : public Model {
 public:
  FailingModel() : Model(default_model()->info(), default_model()->pool(), {}) {}

 private:
  struct FailingGenerator : Generator {
    void start(int /*character*/, const Start& /*start*/) override {}
    void rewind(int /*character*/, std::int64_t /*tokens*/) override {}
    void save(int /*character*/, TokenRange /*kept*/, Archive& /*archive*/) override {}
    std::any load(TokenRange /*kept*/, Archive& /*archive*/) override { return {}; }
    void resume(int /*character*/, TokenRange /*kept*/, std::any /*loaded*/, FrameRing& /*frames*/) override {
    }
    void generate(std::span<const WindowRequest> /*requests*/) override {
      if (++batches == 3) fail("the device is lost");
    }
    int batches = 0;
  };
  std::unique_ptr<Generator> make_generator(const GeneratorOptions& /*options*/) const override {
    return std::make_unique<FailingGenerator>();
  }
};

TEST_CASE("a failure on the worker reaches the caller") {
  Crowd crowd(std::make_shared<FailingModel>(), default_model()->info().defaults, 1, true);
  const auto play = [&] {
    crowd.add({Script{}});
    for (int tick = 0; tick < 20000; ++tick) {
      crowd.advance(0.05);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  CHECK_THROWS_WITH_AS(play(), "the device is lost", Error);
}

}  // namespace
}  // namespace ardy
