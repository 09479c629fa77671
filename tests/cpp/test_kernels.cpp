#include <array>
#include <cstdlib>
#include <limits>
#include <string>

#include "base/error.h"
#include "kernel_fixtures.h"

using namespace ardy;
using namespace ardy::cpu;
using namespace ardy::cpu::fixtures;

namespace {

// One head's output, in float64.
std::vector<double> reference_head(const float* query, std::span<const float* const> keys, int value_offset,
                                   int head, int size, ConstRows bias) {
  std::vector<double> out(size);
  std::vector<double> weights;
  double total = 0;
  for (int key = 0; key < std::ssize(keys); ++key) {
    double dot = 0;
    for (int column = head * size; column < (head + 1) * size; ++column)
      dot += double{query[column]} * keys[key][column];
    total += weights.emplace_back(std::exp(dot / std::sqrt(size) + (bias.data ? bias[key][head] : 0)));
  }
  for (int key = 0; key < std::ssize(keys); ++key) {
    const float* value = keys[key] + value_offset + head * size;
    for (int column = 0; column < size; ++column) out[column] += weights[key] / total * value[column];
  }
  return out;
}

}  // namespace

TEST_CASE("kernels: linear matches float64") {
  on_each_instruction_set([](const Kernels& kernels) {
    ThreadPool pool(3);
    for (const auto& shape :
         {std::array{1, 1}, {5, 0}, {7, 3}, {16, 8}, {25, 129}, {47, 2}, {96, 192}, {75, 515}}) {
      const int outputs = shape[0], inputs = shape[1];
      for (const int rows : {0, 1, 2, 3, 4, 5, 6, 7, 13, 71}) {
        for (int variant = 0; variant < 24; ++variant) {
          INFO(inputs, " -> ", outputs, ", ", rows, " rows, variant ", variant);
          const RandomLayer layer(outputs, inputs, variant / 3 & 1, variant / 3 & 2);
          const Matrix x(rows, inputs), y(rows, outputs), residual(rows, outputs);
          const Epilogue epilogue{kActivations[variant % 3], variant / 3 & 4 ? residual.view : Rows{}};
          linear(kernels, pool, layer.packed, x.view, y.view, rows, epilogue);
          for (int row = 0; row < rows; ++row) {
            for (int output = 0; output < outputs; ++output) {
              const double added = epilogue.residual.data ? residual[row][output] : 0;
              require_close(y[row][output],
                            activate(epilogue.activation, layer.affine(x[row], output)) + added, 1e-5);
            }
          }
        }
      }
    }
  });
}

TEST_CASE("kernels: a row's bits do not depend on other rows, its position or the threads") {
  on_each_instruction_set([](const Kernels& kernels) {
    constexpr int kRows = 101, kInputs = 301, kOutputs = 203;
    ThreadPool pools[] = {ThreadPool(1), ThreadPool(2), ThreadPool(5)};
    for (int variant = 0; variant < 9; ++variant) {
      const RandomLayer layer(kOutputs, kInputs, false, true, static_cast<Precision>(variant / 3));
      const Activation activation = kActivations[variant % 3];
      const Matrix x(kRows, kInputs), residual(kRows, kOutputs), alone(kRows, kOutputs);
      for (int row = 0; row < kRows; ++row) {
        linear(kernels, pools[0], layer.packed, {x.view[row], 0}, {alone.view[row], 0}, 1,
               {activation, {residual.view[row], 0}});
      }
      Matrix y(kRows, kOutputs);
      for (ThreadPool& pool : pools) {
        for (const int rows : {1, 2, 3, 4, 5, 6, 7, 11, 28, kRows}) {
          const int first = kRows - rows;
          const Rows target{y.view[first], y.view.stride};
          y.copy_from(residual);
          // This time the residual is y itself, where it may be.
          const Rows added =
              activation == Activation::kNone ? target : Rows{residual.view[first], residual.view.stride};
          linear(kernels, pool, layer.packed, {x.view[first], x.view.stride}, target, rows,
                 {activation, added});
          for (int row = first; row < kRows; ++row) REQUIRE(same_bits(y[row], alone[row]));
        }
      }
    }
  });
}

TEST_CASE("kernels: a residual of stride 0 is added to every row") {
  on_each_instruction_set([](const Kernels& kernels) {
    ThreadPool pool(2);
    const RandomLayer layer(21, 400, true, true);
    const Matrix x(90, 400), y(90, 21), residual(1, 21);
    linear(kernels, pool, layer.packed, x.view, y.view, 90, {.residual = {residual.view.data, 0}});
    for (int row = 0; row < 90; ++row) {
      for (int output = 0; output < 21; ++output) {
        require_close(y[row][output], layer.affine(x[row], output) + residual[0][output], 1e-5);
      }
    }
  });
}

TEST_CASE("kernels: activations are within 1e-6 everywhere, and keep NaN") {
  on_each_instruction_set([](const Kernels& kernels) {
    ThreadPool pool(1);
    const float one = 1;
    const PackedLinear identity({&one, false, 1, 1, 1}, {});
    std::vector<float> x = {NAN, -1e30f, -200, -88.5f, 88.5f, 200, 1e30f};
    for (int step = -20000; step <= 20000; ++step) x.push_back(static_cast<float>(step) / 1000);
    std::vector<float> y(x.size());
    for (const Activation activation : kActivations) {
      linear(kernels, pool, identity, {x.data(), 1}, {y.data(), 1}, static_cast<int>(x.size()), {activation});
      CHECK(std::isnan(y[0]));
      for (std::size_t index = 1; index < x.size(); ++index)
        require_close(y[index], activate(activation, x[index]), 1e-6);
    }
  });
}

TEST_CASE("kernels: every fp16 weight is widened exactly") {
  on_each_instruction_set([](const Kernels& kernels) {
    constexpr int kCount = 1 << 16;
    std::vector<std::uint16_t> weights(kCount);
    for (int bits = 0; bits < kCount; ++bits) weights[bits] = static_cast<std::uint16_t>(bits);
    ThreadPool pool(1);
    const float one = 1;
    std::vector<float> y(kCount);
    linear(kernels, pool, PackedLinear({weights.data(), true, kCount, 1, 1}, {}), {&one, 0}, {y.data(), 0}, 1,
           {});
    CHECK(std::ranges::equal(y, weights, [](float value, std::uint16_t bits) {
      return std::isnan(half_value(bits)) ? std::isnan(value) : value == half_value(bits);
    }));
  });
}

TEST_CASE("kernels: fp32 weights are rounded to the nearest fp16 value, unless they are too large") {
  const float weights[] = {1 + 0x1p-11f, 1 + 0x3p-11f, -1.0006f, 0x1.8p-24f, 65504, -70000};
  const std::vector<float> expected = {1, 1 + 0x1p-9f, -1 - 0x1p-10f, 0x1p-23f, 65504};
  ThreadPool pool(1);
  const float one = 1;
  std::vector<float> y(5);
  linear(active_kernels(), pool, PackedLinear({weights, false, 5, 1, 1}, {}, Precision::kFp16), {&one, 0},
         {y.data(), 0}, 1, {});
  CHECK(y == expected);
  CHECK_THROWS_WITH(PackedLinear({weights, false, 6, 1, 1}, {}, Precision::kFp16),
                    "a weight of -70000 does not fit in fp16: use fp32 on the cpu backend");
}

TEST_CASE("kernels: the vector kernels match the portable ones, and AVX-512 gives the bits of AVX2") {
  const auto compare = [](int rows, int columns, const auto& run) {
    const Matrix actual(rows, columns), expected(rows, columns);
    for (const Kernels* kernels : supported_kernels()) {
      const bool exact = std::string(kernels->name) == "avx512";
      run(*kernels, actual.view);
      run(exact ? choose_kernels("avx2") : portable_kernels(), expected.view);
      for (int row = 0; row < rows; ++row) {
        if (exact) REQUIRE(same_bits(actual[row], expected[row]));
        for (int column = 0; column < columns; ++column)
          require_close(actual[row][column], expected[row][column], 1e-5);
      }
    }
  };
  ThreadPool pool(2);
  for (const int width : {0, 3, 40, 128, 203, 256}) {
    for (const int rows : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 23}) {
      INFO(rows, " rows of ", width);
      const Matrix x(rows, 2 * width), residual(rows, 101), terms(2, width);
      for (int variant = 0; variant < 9; ++variant) {
        CAPTURE(variant);
        const RandomLayer layer(101, width, false, true, static_cast<Precision>(variant / 3));
        compare(rows, 101, [&](const Kernels& kernels, Rows y) {
          linear(kernels, pool, layer.packed, x.view, y, rows, {kActivations[variant % 3], residual.view});
        });
      }
      if (width == 0) continue;
      compare(rows, width, [&](const Kernels& kernels, Rows y) {
        kernels.layer_norm(x.view, y, rows, terms[0], terms[1]);
      });
      std::vector<const float*> keys;
      for (int row = 0; row < rows; ++row) keys.push_back(x.view[row]);
      const int heads = width == 203 ? 7 : width == 256 ? 8 : 1;
      std::vector<float> scratch(attention_scratch_size(rows, heads));
      compare(1, width, [&](const Kernels& kernels, Rows y) {
        kernels.attend(terms.view[0], keys, width, heads, width / heads, {}, y.data, scratch.data());
      });
      scratch.resize(head_scratch_size(rows, width));
      compare(2, width, [&](const Kernels& kernels, Rows y) {
        kernels.attend_head({2, {terms.view[0], terms.view[1]}, {rows, (rows + 1) / 2}}, keys.data(), width,
                            0, width, y, scratch.data());
      });
    }
  }
}

TEST_CASE("kernels: a bias or stride that does not fit the weights is refused") {
  const float values[6] = {};
  CHECK_THROWS_AS(PackedLinear({values, false, 2, 3, 3}, values), ardy::Error);
  CHECK_THROWS_AS(PackedLinear({values, false, 2, 3, 2}, {}), ardy::Error);
}

TEST_CASE("kernels: layer_norm matches float64, and gives the same bits in place and row by row") {
  on_each_instruction_set([](const Kernels& kernels) {
    for (const int width : {1, 7, 8, 33, 96, 203, 1024}) {
      CAPTURE(width);
      const Matrix x(5, width, /*mean=*/10), y(5, width), weight(1, width), bias(1, width);
      for (float& value : x[0]) value = (value - 10) / 1000;  // Here the epsilon matters.
      kernels.layer_norm(x.view, y.view, 5, weight[0], bias[0]);
      for (int row = 0; row < 5; ++row) {
        double mean = 0, variance = 0;
        for (const double value : x[row]) mean += value / width;
        for (const double value : x[row]) variance += (value - mean) * (value - mean) / width;
        for (int column = 0; column < width; ++column) {
          const double normal = (x[row][column] - mean) / std::sqrt(variance + 1e-5);
          require_close(y[row][column], normal * weight[0][column] + bias[0][column], 1e-5);
        }
        kernels.layer_norm({x.view[row], 0}, {x.view[row], 0}, 1, weight[0], bias[0]);
        CHECK(same_bits(x[row], y[row]));
      }
    }
  });
}

TEST_CASE("kernels: attend matches float64, and may overwrite its query") {
  on_each_instruction_set([](const Kernels& kernels) {
    for (const auto& shape : {std::array{1, 1}, {6, 32}, {8, 128}, {3, 5}, {11, 43}, {17, 8}}) {
      const int heads = shape[0], size = shape[1], width = heads * size;
      for (const int count : {0, 1, 2, 16, 37}) {
        for (const bool biased : {false, true}) {
          INFO(heads, " heads of ", size, ", ", count, " keys, biased ", biased);
          // A bias around 100 overflows a softmax that does not subtract its largest score.
          const Matrix query(1, width), out(1, width), cache(count, 2 * width),
              bias(count, heads, /*mean=*/100);
          const Matrix scratch(1, static_cast<int>(attention_scratch_size(count, heads)));
          if (count > 1) bias[0][0] = -std::numeric_limits<float>::infinity();
          const ConstRows bias_rows = biased ? bias.view : Rows{};
          std::vector<const float*> keys;
          for (int key = 0; key < count; ++key) keys.push_back(cache.view[(key + 5) % count]);

          kernels.attend(query.view[0], keys, width, heads, size, bias_rows, out.view[0], scratch.view[0]);
          for (int head = 0; head < heads; ++head) {
            const auto expected = reference_head(query.view[0], keys, width, head, size, bias_rows);
            for (int column = 0; column < size; ++column)
              require_close(out[0][head * size + column], expected[column], 2e-5);
          }
          kernels.attend(query.view[0], keys, width, heads, size, bias_rows, query.view[0], scratch.view[0]);
          CHECK(same_bits(query[0], out[0]));
        }
      }
    }
  });
}

TEST_CASE("kernels: attend_head matches float64, and a query's bits do not depend on its group") {
  on_each_instruction_set([](const Kernels& kernels) {
    for (const int size : {1, 12, 43, 128}) {
      for (const int count : {1, 5, QueryGroup::kMost}) {
        INFO(count, " queries with heads of ", size);
        constexpr int kKeys = 19, kHeads = 2;
        const int width = kHeads * size;
        const Matrix queries(count, width), cache(kKeys, 2 * width), out(count, width), alone(1, width);
        const Matrix scratch(1, static_cast<int>(head_scratch_size(kKeys, size)));
        std::vector<const float*> keys;
        for (int key = 0; key < kKeys; ++key) keys.push_back(cache.view[(key + 5) % kKeys]);
        const auto attend_all = [&](const QueryGroup& group, Rows target) {
          for (int head = kHeads - 1; head >= 0; --head)
            kernels.attend_head(group, keys.data(), width, head * size, size, target, scratch.view[0]);
        };
        QueryGroup group{count};
        for (int query = 0; query < count; ++query) {
          group.queries[query] = queries.view[query];
          group.visible[query] = kKeys - query * 6 % kKeys;
        }
        attend_all(group, out.view);
        for (int query = 0; query < count; ++query) {
          const auto seen = std::span(keys).first(group.visible[query]);
          for (int head = 0; head < kHeads; ++head) {
            const auto expected = reference_head(queries.view[query], seen, width, head, size, {});
            for (int column = 0; column < size; ++column)
              require_close(out[query][head * size + column], expected[column], 2e-5);
          }
          attend_all({1, {queries.view[query]}, {group.visible[query]}}, alone.view);
          CHECK(same_bits(alone[0], out[query]));
        }
      }
    }
  });
}

TEST_CASE("kernels: the instruction set follows the processor and ARDY_CPU_KERNELS") {
  const char* request = std::getenv("ARDY_CPU_KERNELS");
  CHECK(std::string(instruction_set()) == (request && *request ? request : supported_kernels()[0]->name));
  for (const Kernels* kernels : supported_kernels()) CHECK(&choose_kernels(kernels->name) == kernels);
  CHECK_THROWS_WITH(choose_kernels("sse"), doctest::Contains("ARDY_CPU_KERNELS is 'sse', but"));
#ifdef __aarch64__
  CHECK(std::string(choose_kernels("").name) == "neon");
#elif defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vnni")) CHECK(std::string(choose_kernels("").name) == "avx512");
#endif
}
