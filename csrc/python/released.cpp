#include <pybind11/stl/filesystem.h>

#include "io/tensor_file.h"
#include "models/load.h"
#include "python/arrays.h"
#include "python/bindings.h"
#include "python/gil.h"

namespace ardy::bindings {
namespace {

// Mean and scale.
using StatisticsArrays = std::array<Floats, 2>;

Normalisation normalisation_of(const StatisticsArrays& arrays, int size) {
  for (const Floats& array : arrays) require_shape(array, "statistics", {size});
  return {copy_items<float>(arrays[0]), copy_items<float>(arrays[1])};
}

// Python has read and checked the checkpoint's config.
ReleasedDescription describe_released(const py::object& config, const Skeleton& skeleton,
                                      const StatisticsArrays& motion, const StatisticsArrays& latent,
                                      const std::filesystem::path& denoiser) {
  const auto number = [](const py::object& from, const char* name) { return from.attr(name).cast<int>(); };
  const auto transformer = [&](const py::object& from) {
    return TransformerSizes{number(from, "width"), number(from, "hidden"), number(from, "layers"),
                            number(from, "heads")};
  };
  const ReleasedSizes sizes{.joints = skeleton.size(),
                            .fps = number(config, "fps"),
                            .frames_per_token = number(config, "frames_per_token"),
                            .window_tokens = number(config, "window_tokens"),
                            .latent = number(config, "latent"),
                            .code_levels = number(config, "code_levels"),
                            .text = number(config, "text"),
                            .timesteps = number(config, "noise_levels"),
                            .denoiser = transformer(config.attr("denoiser")),
                            .tokenizer = transformer(config.attr("tokenizer"))};
  const py::object entry = config.attr("figure");
  const Figure figure{skeleton, entry.attr("feet").cast<std::array<int, kContacts>>(),
                      number(entry, "left_hip"), number(entry, "right_hip"),
                      entry.attr("humanoid").cast<bool>()};
  const auto motion_scale = normalisation_of(motion, sizes.features() + kLocalRoot);
  const auto latent_scale = normalisation_of(latent, sizes.latent);
  return {figure, sizes, {motion_scale, latent_scale}, [denoiser] { return InputFile(denoiser); }};
}

}  // namespace

void bind_released(py::module_& module) {
  py::class_<ReleasedDescription>(module, "ReleasedDescription")
      .def(py::init(&describe_released), py::arg("config"), py::arg("skeleton"), py::arg("motion"),
           py::arg("latent"), py::arg("denoiser"));
  py::class_<ReleasedModel, Model, std::shared_ptr<ReleasedModel>>(module, "ReleasedModel").doc() =
      "A model of the `released` family.";
  py::class_<TensorFile>(module, "TensorFile")
      .def(py::init<const std::filesystem::path&>(), py::arg("path"))
      .def(
          "locate",
          [](TensorFile& file, const std::string& name, const TensorShape& shape) {
            const bool half = file.read(name, shape).half;
            return std::pair(file.offset(name), half);
          },
          py::arg("name"), py::arg("shape"));
  module.def(
      "load_released",
      [](ReleasedDescription description, const std::filesystem::path& denoiser,
         const std::filesystem::path& tokenizer, const NativeTarget& target) {
        return load_released(std::move(description), denoiser, tokenizer, target);
      },
      py::arg("description"), py::arg("denoiser"), py::arg("tokenizer"), py::arg("target"),
      py::call_guard<WithoutGil>());
}

}  // namespace ardy::bindings
