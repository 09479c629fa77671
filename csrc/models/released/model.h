#pragma once

#include <functional>
#include <memory>

#include "diffusion/generator_pool.h"
#include "models/released/window.h"

namespace ardy {

// All of a `released` model but its networks.
struct ReleasedDescription {
  Figure figure;
  ReleasedSizes sizes;
  ReleasedStatistics statistics;
  std::function<InputFile()> open_denoiser;  // its weights
};

class ReleasedModel final : public Model {
 public:
  ReleasedModel(ReleasedDescription description, ReleasedBackend networks);

  [[nodiscard]] const ReleasedDescription& description() const { return description_; }
  [[nodiscard]] const ReleasedBackend& networks() const { return networks_; }

 private:
  [[nodiscard]] std::unique_ptr<Generator> make_generator(const GeneratorOptions& options) const override;

  ReleasedDescription description_;
  ReleasedBackend networks_;
  mutable GeneratorPool pool_;
};

}  // namespace ardy
