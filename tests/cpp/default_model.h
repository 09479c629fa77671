#pragma once

#include "base/utf8_path.h"
#include "models/load.h"

inline std::shared_ptr<const ardy::Model> default_model() {
  static const std::shared_ptr<const ardy::Model> model =
      ardy::load_model(ardy::path_of(ARDY_DEFAULT_MODEL), {ardy::native_backend("cpu", 2)});
  return model;
}
