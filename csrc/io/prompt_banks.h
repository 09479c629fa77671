#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "io/input_file.h"
#include "io/prompt_text.h"

namespace ardy {

// The stored embeddings that one model may be prompted with. docs/models.md describes a bank's file.
class PromptBanks {
 public:
  // For a model whose text encoder gives `size` values. Throws if the encoder is unknown.
  PromptBanks(std::string encoder, int size);
  PromptBanks(PromptBanks&&) = default;  // a copy would point into the original

  // Banks that were added earlier win. Throws if the file is damaged, or was made by another encoder.
  void add(InputFile input);
  // One more text, whose `embedding` must outlive this.
  void add(const std::string& text, std::span<const float> embedding);

  // Empty for a blank prompt, and nothing for one that is in no bank. Throws if `text` is not a prompt.
  [[nodiscard]] std::optional<std::span<const float>> find(std::string_view text) const;

  // Each text that has an embedding, once.
  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::string encoder_;
  int size_;
  PromptMatcher matcher_;
  std::vector<std::string> texts_;
  std::vector<std::vector<float>> files_;
  std::map<PromptKey, std::span<const float>> embeddings_;
};

}  // namespace ardy
