#include "diffusion/generator_pool.h"

#include <algorithm>

namespace ardy {

class GeneratorPool::Loan final : public Generator {
 public:
  Loan(GeneratorPool& pool, std::list<Entry> entry) : pool_(pool), entry_(std::move(entry)) {}
  ~Loan() override {
    if (sound_) pool_.exchange(entry_);
  }

  void start(int character, const Start& start) override {
    guarded([&] { lent().start(character, start); });
  }
  void generate(std::span<const WindowRequest> requests) override {
    guarded([&] { lent().generate(requests); });
  }
  void rewind(int character, std::int64_t tokens) override { lent().rewind(character, tokens); }
  void save(int character, TokenRange kept, Archive& archive) override {
    lent().save(character, kept, archive);
  }
  std::any load(TokenRange kept, Archive& archive) override { return lent().load(kept, archive); }
  void resume(int character, TokenRange kept, std::any loaded, FrameRing& frames) override {
    guarded([&] { lent().resume(character, kept, std::move(loaded), frames); });
  }

 private:
  Generator& lent() { return *entry_.front().generator; }

  template <class Work>
  void guarded(const Work& work) {
    try {
      work();
    } catch (...) {
      sound_ = false;
      throw;
    }
  }

  GeneratorPool& pool_;
  std::list<Entry> entry_;
  bool sound_ = true;  // a generator whose device has failed is not used again
};

std::unique_ptr<Generator> GeneratorPool::lend(const GeneratorOptions& options, const Make& make) {
  if (most_idle_ == 0) return make();
  std::list<Entry> entry = take(options);
  if (entry.empty()) entry.push_back({options, make()});
  return std::make_unique<Loan>(*this, std::move(entry));
}

std::list<GeneratorPool::Entry> GeneratorPool::take(const GeneratorOptions& options) {
  std::list<Entry> taken;
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::find_if(idle_.begin(), idle_.end(), [&](const Entry& entry) { return entry.options == options; });
  if (found != idle_.end()) taken.splice(taken.end(), idle_, found);
  return taken;
}

void GeneratorPool::exchange(std::list<Entry>& entries) {
  const std::scoped_lock lock(mutex_);
  idle_.splice(idle_.begin(), entries);
  if (idle_.size() > most_idle_) entries.splice(entries.end(), idle_, std::prev(idle_.end()));
}

}  // namespace ardy
