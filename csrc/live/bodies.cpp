#include "live/bodies.h"

#include "base/error.h"

namespace ardy {
namespace {

constexpr double kSmallestScale = 0.01;
constexpr double kLargestScale = 100;

}  // namespace

Body::Body(int its_rig, double its_scale) : rig(its_rig), scale(its_scale) {
  if (!(scale >= kSmallestScale && scale <= kLargestScale))
    fail("scale must be from ", kSmallestScale, " to ", kLargestScale, ", not ", scale);
}

int Bodies::add_rig(const Retargeter& retargeter) {
  if (retargeter.source().names() != model_.names())
    fail("the rig was matched to another skeleton than the model's");
  rigs_.emplace_back(threads_, retargeter);
  return static_cast<int>(rigs_.size()) - 1;
}

void Bodies::check(const Body& body) const {
  if (body.rig < Body::kModels || body.rig >= std::ssize(rigs_)) fail("the crowd has no rig ", body.rig);
}

Bodies::Row Bodies::row_for(const Body& body, const Pose& source, const Surface& surface) {
  return {body, body.rig == Body::kModels
                    ? nullptr
                    : std::make_unique<RiggedPose>(rigs_[body.rig][0], source, surface)};
}

void Bodies::move(int row, const Placement& placement, float rise) {
  if (Row& own = rows_[row]; own.rigged) own.rigged->move(rigs_[own.body.rig][0], placement, rise);
}

}  // namespace ardy
