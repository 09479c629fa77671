#pragma once

#include "io/input_file.h"
#include "models/causal/model.h"

namespace ardy {

// Throws if the model folder is missing or damaged, or is of a newer format or another family.
CausalDescription read_causal_description(const InputFolder& folder);

}  // namespace ardy
