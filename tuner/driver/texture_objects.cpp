#include "tuner/driver/texture_objects.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warptune {
namespace {

CUarray_format array_format(ElementType type) {
  // These follow the order of ElementType. make_texture has refused the types that have no format.
  constexpr std::array integers{CU_AD_FORMAT_SIGNED_INT8,  CU_AD_FORMAT_UNSIGNED_INT8,
                                CU_AD_FORMAT_SIGNED_INT16, CU_AD_FORMAT_UNSIGNED_INT16,
                                CU_AD_FORMAT_SIGNED_INT32, CU_AD_FORMAT_UNSIGNED_INT32};
  if (is_float(type)) return type == ElementType::F16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
  return integers.at(static_cast<std::size_t>(type));
}

CUDA_RESOURCE_DESC resource_of(const Texture& texture, CUdeviceptr memory) {
  const auto wide = [](std::int64_t count) { return static_cast<std::size_t>(count); };
  const auto channels = static_cast<unsigned>(texture.channels);
  CUDA_RESOURCE_DESC resource{};
  resource.resType = texture.height == 0 ? CU_RESOURCE_TYPE_LINEAR : CU_RESOURCE_TYPE_PITCH2D;
  if (texture.height == 0) {
    resource.res.linear = {memory, array_format(texture.type), channels,
                           wide(texture.width * texture.texel_bytes())};
  } else {
    resource.res.pitch2D = {memory,
                            array_format(texture.type),
                            channels,
                            wide(texture.width),
                            wide(texture.height),
                            wide(texture.pitch * texture.texel_bytes())};
  }
  return resource;
}

}  // namespace

CUtexObject TextureObjects::over(const Texture& texture, CUdeviceptr memory) {
  if (const auto found = objects_.find({memory, texture}); found != objects_.end()) return found->second;
  const CUDA_RESOURCE_DESC resource = resource_of(texture, memory);
  CUDA_TEXTURE_DESC reading{};
  std::ranges::fill(reading.addressMode, static_cast<CUaddress_mode>(texture.address));
  reading.filterMode = static_cast<CUfilter_mode>(texture.filter);
  if (texture.normalized_coordinates) reading.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  if (!texture.normalized_values && !is_float(texture.type)) reading.flags |= CU_TRSF_READ_AS_INTEGER;
  CUtexObject object = 0;
  cuda_.check(cuda_.cuTexObjectCreate(&object, &resource, &reading, nullptr),
              fmt::format("making the texture '{}'", texture.name));
  return objects_[{memory, texture}] = object;
}

void TextureObjects::clear() {
  for (const auto& [key, object] : objects_) cuda_.cuTexObjectDestroy(object);
  objects_.clear();
}

}  // namespace warptune
