#include "io/prompt_banks.h"

#include "base/limits.h"
#include "io/json_file.h"
#include "io/tensor_file.h"

namespace ardy {

constexpr int kBankFormat = 1;

PromptBanks::PromptBanks(std::string encoder, int size)
    : encoder_(std::move(encoder)), size_(size), matcher_(encoder_) {}

void PromptBanks::add(InputFile input) {
  const std::string source = input.name();
  input.check_size(kLargestFile);
  TensorFile file(std::move(input));
  const auto entry = file.metadata().find("prompt_bank");
  if (entry == file.metadata().end()) fail(source, " is not a prompt bank");
  const auto texts = reading_json(source, [&] {
    const auto header = nlohmann::json::parse(entry->second);
    check_format_version(source, header, kBankFormat);
    if (const std::string encoder = plain_name(source, header.at("encoder")); encoder != encoder_) {
      fail(source, " holds ", encoder, " embeddings, but this model needs ", encoder_);
    }
    return header.at("texts").get<std::vector<std::string>>();
  });
  const std::span<const float> values =
      files_.emplace_back(file.read_floats("embeddings", {std::ssize(texts), size_}));

  // Of two equal texts in one bank the later counts, as in Python.
  std::map<PromptKey, size_t> last_rows;
  for (size_t row = 0; row < texts.size(); ++row) last_rows[matcher_.key_of_entry(texts[row])] = row;
  for (const std::string& text : texts) {
    PromptKey key = matcher_.key_of_entry(text);
    const std::span<const float> row = values.subspan(last_rows[key] * size_, size_);
    if (embeddings_.try_emplace(std::move(key), row).second) texts_.push_back(text);
  }
}

void PromptBanks::add(const std::string& text, std::span<const float> embedding) {
  if (embeddings_.try_emplace(matcher_.key_of_prompt(text), embedding).second) texts_.push_back(text);
}

std::optional<std::span<const float>> PromptBanks::find(std::string_view text) const {
  const PromptKey key = matcher_.key_of_prompt(text);
  if (key.empty()) return std::span<const float>();
  const auto found = embeddings_.find(key);
  if (found == embeddings_.end()) return std::nullopt;
  return found->second;
}

}  // namespace ardy
