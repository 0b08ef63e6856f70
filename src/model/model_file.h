// The native model format, which docs/model-format.md describes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "model/model.h"

namespace hornbeam {

std::string model_to_bytes(const Model& model);

// Throws an InputError that names the cause unless the bytes are a whole, well-formed model.
Model model_from_bytes(std::string_view bytes);

// Atomic: a failure leaves any older file whole.
void save_model(const Model& model, const std::filesystem::path& path);
Model load_model(const std::filesystem::path& path);

}  // namespace hornbeam
