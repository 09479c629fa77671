// Resumes a snapshot, and plays on. The model is the folder that holds ARDY_FUZZ_FILE.
#include <bit>
#include <cstdlib>

#include "base/error.h"
#include "base/fingerprint.h"
#include "live/crowd.h"
#include "models/load.h"
#include "support.h"

namespace {

void play(const std::shared_ptr<const ardy::Model>& model, const ardy::Bytes& bytes) {
  using namespace ardy;
  Snapshot snapshot(model->info(), bytes);
  std::optional<Terrain> terrain;
  if (snapshot.header.on_terrain) terrain = Terrain({0, 0.2F, 0.1F, 0.5F}, 2, 2, Ground::Zero(), {});
  Crowd crowd(model, snapshot.header.sampling, 1, false);
  const Crowd::Member member = crowd.resume(std::move(snapshot), terrain);
  try {
    crowd.advance(0.2);
    crowd.play(member, {});
    crowd.steer(member, Steering{Ground(1, 0), std::nullopt});
    crowd.advance(0.2);
    crowd.clear_constraints(member);
    crowd.teleport(member, Ground(1, 1), 1);
    crowd.advance(0.2);
    crowd.snapshot(member);
  } catch (const Error& error) {
    // One member that was let in must not stop a whole crowd.
    if (!std::string_view(error.what()).starts_with("the noise has run out")) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  static const std::shared_ptr<const ardy::Model> model =
      ardy::load_model(std::filesystem::path(std::getenv("ARDY_FUZZ_FILE")).parent_path(),
                       {ardy::native_backend("cpu", 1), ardy::Precision::kFp32});
  // Anyone can mend the checksum, so what lies behind it is what needs testing.
  using Checksum = std::array<std::uint8_t, 8>;
  ardy::Bytes bytes(data, data + size - std::min(size, sizeof(Checksum)));
  for (const std::uint8_t byte : std::bit_cast<Checksum>(ardy::Fingerprint().add(bytes).value))
    bytes.push_back(byte);
  try {
    play(model, bytes);
  } catch (const ardy::Error& error) {
    check_message(error.what());
  }
  return 0;
}
