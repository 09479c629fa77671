#include "models/released/window.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "models/kernels.h"

namespace ardy {
namespace {

struct Part {
  float*& array;
  std::ptrdiff_t floats;
};

// Lays the arrays out in order in one block, so that a single copy moves them all.
Staging allocate_parts(Device& device, std::initializer_list<Part> parts) {
  const auto bytes_of = [](const Part& part) { return tensor_aligned(part.floats * sizeof(float)); };
  size_t total = 0;
  for (const Part& part : parts) total += bytes_of(part);
  const Staging staging = device.allocate_staging(total);
  std::byte* next = staging.device;
  for (const Part& part : parts) {
    part.array = reinterpret_cast<float*>(next);
    next += bytes_of(part);
  }
  return staging;
}

const float* constant(Device& device, const std::vector<float>& values) {
  float* array = device.floats(values.size());
  device.write(array, values.data(), values.size() * sizeof(float));
  return array;
}

size_t bytes_before(const float* end, Staging staging) {
  return reinterpret_cast<const std::byte*>(end) - staging.device;
}

}  // namespace

ReleasedWindow::ReleasedWindow(const ReleasedSizes& sizes, const ReleasedStatistics& statistics,
                               const ReleasedBackend& networks, Schedule schedule, ReleasedShape largest,
                               bool encodes)
    : sizes_(sizes),
      steps_(static_cast<int>(schedule.size())),
      schedules_{{steps_, std::move(schedule)}},
      encodes_(encodes),
      device_(networks.backend->make_device()),
      batch_(*networks.backend, *device_, {largest.characters, largest.branches},
             sizeof(ReleasedRecord) + sizeof(float) * sizes.window_tokens * sizes.token_size(), 0),
      capacity_{batch_.capacity().characters, batch_.capacity().branches, largest.history, largest.future} {
  allocate(statistics);
  networks_ = networks.make(*device_, buffers_, capacity_);
  for (const int future : {1, capacity_.future}) {
    if (std::exchange(future_, future) == future) continue;
    for (const Shape shape : batch_.buckets())
      device_->prepare(program(shape, steps_), [&] { enqueue(shape, steps_); });
  }
}

void ReleasedWindow::allocate(const ReleasedStatistics& statistics) {
  Device& device = *device_;
  ReleasedBuffers& to = buffers_;
  const std::ptrdiff_t characters = capacity_.characters;
  const std::ptrdiff_t branches = capacity_.branches;
  const std::ptrdiff_t history = capacity_.history;
  const std::ptrdiff_t window = sizes_.window_tokens;
  const std::ptrdiff_t slots = history + window + capacity_.future;
  to.branches = batch_.device_branches();
  to.records = batch_.device_records();
  // The largest array of each block comes last, so that a small batch copies little of it.
  inputs_ = allocate_parts(device, {{to.branch_inputs, branches * kBranchInputs},
                                    {to.history_counts, characters},
                                    {to.present, characters * slots},
                                    {to.places, characters * slots},
                                    {to.text, characters * sizes_.text},
                                    {to.same_text, characters},
                                    {to.heading, characters * 2},
                                    {given_history_, characters * history * sizes_.token_size()},
                                    {to.frames, encodes_ ? characters * history * sizes_.body_size() : 0},
                                    {to.goals, characters * (slots - history) * sizes_.goal_size()}});
  results_ = allocate_parts(device, {{to.history, characters * history * sizes_.token_size()},
                                     {to.state, characters * window * sizes_.token_size()},
                                     {to.body, characters * window * sizes_.body_size()}});
  to.encoded = device.floats(characters, history, sizes_.latent);
  to.noisy = device.floats(branches, window, sizes_.token_size());
  to.roots = device.floats(branches, window, sizes_.root_size());
  to.local_roots = device.floats(branches, history + window, sizes_.local_root_size());
  to.predictions = device.floats(branches, window, sizes_.token_size());
  to.decoder_input = device.floats(characters, history + window, sizes_.decoder_size());
  motion_mean_ = constant(device, statistics.motion.mean);
  motion_scale_ = constant(device, statistics.motion.scale);
  codebook_ = {sizes_.code_levels, constant(device, statistics.latent.mean),
               constant(device, statistics.latent.scale)};
}

void ReleasedWindow::begin(int future) {
  // A backend that pads has two lengths: most windows have little or nothing after them.
  future_ = batch_.buckets().empty() ? future : future <= 1 ? 1 : capacity_.future;
  branches_ = 0;
  batch_.clear();
  std::fill_n(host_input(buffers_.branch_inputs, 0), capacity_.branches * kBranchInputs, 0.0F);
}

ReleasedWindow::Inputs ReleasedWindow::add(const Entry& entry) {
  const int row = batch_.characters();
  const auto zeroed = [&](const float* array, std::ptrdiff_t floats) {
    float* values = host_input(array, row * floats);
    std::fill_n(values, floats, 0.0F);
    return values;
  };
  const ReleasedRecord& record = entry.record;
  const int history = capacity_.history;
  const int window = sizes_.window_tokens;
  *batch_.host_records().at<ReleasedRecord>(row) = record;
  std::ranges::copy(entry.noise, batch_.host_records().at<float>(row, sizeof(ReleasedRecord)));
  RecordHeader header = record.header;
  header.noise_is_given = entry.noise.empty() ? 0 : 1;
  batch_.add(header, entry.branches);
  for (const GuidanceBranch& branch : entry.branches) {
    if (branch.weight == 0) continue;
    float* values = host_input(buffers_.branch_inputs, std::ptrdiff_t{kBranchInputs} * branches_++);
    for (const int value : {row, branch.uses_text, branch.uses_targets})
      *values++ = static_cast<float>(value);
  }

  *zeroed(buffers_.history_counts, 1) = static_cast<float>(record.history);
  float* present = zeroed(buffers_.present, history + window + future_);
  std::fill_n(present, record.history, 1.0F);
  std::fill_n(present + history, window + record.future, 1.0F);
  float* places = zeroed(buffers_.places, history + window + future_);
  std::iota(places, places + record.history, static_cast<float>(-record.history));
  std::iota(places + history, places + history + window, 0.0F);
  const std::span held(host_input(buffers_.text, std::ptrdiff_t{row} * sizes_.text), sizes_.text);
  const bool same_text = entry.text.empty()
                             ? std::ranges::all_of(held, [](float value) { return value == 0; })
                             : std::ranges::equal(held, entry.text);
  *zeroed(buffers_.same_text, 1) = same_text ? 1 : 0;
  std::ranges::copy(entry.text, zeroed(buffers_.text, sizes_.text));
  float* heading = zeroed(buffers_.heading, 2);
  heading[0] = static_cast<float>(std::cos(entry.heading));
  heading[1] = static_cast<float>(std::sin(entry.heading));
  return {zeroed(given_history_, std::ptrdiff_t{history} * sizes_.token_size()),
          encodes_ ? zeroed(buffers_.frames, std::ptrdiff_t{history} * sizes_.body_size()) : nullptr,
          zeroed(buffers_.goals, std::ptrdiff_t{window + future_} * sizes_.goal_size()),
          places + history + window};
}

void ReleasedWindow::run(int steps) {
  if (steps == 0) steps = steps_;
  const Shape shape = batch_.pad();
  const auto work = [&] { enqueue(shape, steps); };
  if (steps != steps_) device_->prepare(program(shape, steps), std::cref(work));
  device_->run(program(shape, steps), std::cref(work));
}

void ReleasedWindow::enqueue(Shape batch, int steps) {
  Device& device = *device_;
  const ReleasedBuffers& in = buffers_;
  const ReleasedShape shape{batch.characters, batch.branches, capacity_.history, future_};
  const std::ptrdiff_t characters = shape.characters;
  const NoisyTokens noisy{in.state, in.noisy, shape.characters, sizes_.window_tokens, sizes_.token_size()};
  const auto paths = [&](const float* window, int stride) {
    return RootPaths{sizes_,     in.records,    motion_mean_, motion_scale_,
                     in.history, shape.history, window,       stride};
  };
  const LocalRoots local_roots{paths(in.roots, sizes_.root_size()), in.branches, shape.branches,
                               in.local_roots};

  if (!schedules_.contains(steps)) schedules_[steps] = released_steps(sizes_, steps);
  const Schedule& schedule = schedules_[steps];

  batch_.enqueue_upload(batch);
  device.upload(
      inputs_,
      bytes_before(in.goals + characters * (sizes_.window_tokens + future_) * sizes_.goal_size(), inputs_));
  {
    const ProfileRange range(device, "encode");
    if (encodes_) networks_->encode(shape);
    device.launch(QuantiseHistory{sizes_, in.records, codebook_, shape.characters, shape.history,
                                  given_history_, in.encoded, in.history});
  }
  {
    const ProfileRange range(device, "condition");
    networks_->condition(shape);
    device.launch(
        DrawNoise{in.records, {in.records.base + sizeof(ReleasedRecord), in.records.stride}, noisy});
  }
  for (const DenoisingStep& step : schedule) {
    const ProfileRange range(device, "denoise");
    networks_->denoise_root(shape, step.timestep);
    device.launch(local_roots);
    networks_->denoise_body(shape, step.timestep);
    device.launch(
        GuidedStep{in.records, in.branches, in.predictions, noisy, step.alpha_bar, step.next_alpha_bar});
  }
  {
    const ProfileRange range(device, "decode");
    device.launch(
        DecoderInput{paths(in.state, sizes_.token_size()), codebook_, shape.characters, in.decoder_input});
    networks_->decode(shape);
  }
  device.download(results_,
                  bytes_before(in.body + characters * sizes_.window_tokens * sizes_.body_size(), results_));
}

float* ReleasedWindow::host_input(const float* device, std::ptrdiff_t offset) const {
  return reinterpret_cast<float*>(inputs_.host + bytes_before(device, inputs_)) + offset;
}

const float* ReleasedWindow::host_result(const float* device, std::ptrdiff_t offset) const {
  return reinterpret_cast<const float*>(results_.host + bytes_before(device, results_)) + offset;
}

const float* ReleasedWindow::history(int row) const {
  return host_result(buffers_.history, std::ptrdiff_t{row} * capacity_.history * sizes_.token_size());
}

const float* ReleasedWindow::tokens(int row) const {
  return host_result(buffers_.state, std::ptrdiff_t{row} * sizes_.window_tokens * sizes_.token_size());
}

const float* ReleasedWindow::body(int row) const {
  return host_result(buffers_.body, std::ptrdiff_t{row} * sizes_.window_tokens * sizes_.body_size());
}

}  // namespace ardy
