#pragma once

#include "io/input_file.h"
#include "models/released/model.h"

namespace ardy {

// Throws if the model folder is missing or damaged, or is of a newer format or another family.
ReleasedDescription read_released_description(const InputFolder& folder);

}  // namespace ardy
