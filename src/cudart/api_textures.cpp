// The runtime API for texture and surface objects. headers/anywarp/textures.cuh reads what is made here.
#include <algorithm>
#include <cstring>
#include <set>

#include "cpu/runtime/machine.h"
#include "cudart/arrays.h"
#include "cudart/stream.h"

using namespace anywarp::cudart;
namespace cpu = anywarp::cpu;

namespace {

using Image = __anywarpImage;

constexpr size_t kPitchAlignment = 32, kLongest = 1 << 28;

Image describe(const void* start, const cudaChannelFormatDesc& format, cudaExtent size, size_t pitch = 0) {
  const size_t unit = texel_bytes(format);
  const size_t height = std::max<size_t>(size.height, 1);
  const size_t depth = std::max<size_t>(size.depth, 1);
  if (pitch == 0) pitch = unit * size.width;
  require(
      size.width > 0 && size.width <= kLongest && height <= kLongest && pitch <= INT_MAX && pitch >= unit * size.width,
      cudaErrorInvalidValue, "no texture has {} rows of {} elements, {} bytes apart", height, size.width, pitch);
  device_bytes("texture's memory", start, (pitch * ((height * depth) - 1)) + (unit * size.width));
  return {.start = static_cast<unsigned char*>(const_cast<void*>(start)),
          .step = {static_cast<long long>(unit), static_cast<long long>(pitch), static_cast<long long>(pitch * height)},
          .size = {static_cast<int>(size.width), static_cast<int>(height), static_cast<int>(depth)},
          .channels = static_cast<int>(8 * unit / format.x),
          .channel_bytes = format.x / 8,
          .kind = format.f};
}

Image describe(const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeArray) {
    const Array array = *ArrayHandles::all().get(resource.res.array.array);
    return describe(array.start, array.format, array.size);
  }
  if (resource.resType == cudaResourceTypeLinear) {
    const auto& [start, format, bytes] = resource.res.linear;
    return describe(start, format, {bytes / texel_bytes(format), 0, 0});
  }
  require(resource.resType == cudaResourceTypePitch2D, cudaErrorNotSupported, "the CPU device has no mipmaps");
  const auto& [start, format, width, height, pitch] = resource.res.pitch2D;
  require(pitch > 0 && pitch % kPitchAlignment == 0, cudaErrorInvalidValue,
          "the pitch is {}, and must be a multiple of {}", pitch, kPitchAlignment);
  return describe(start, format, {width, height, 0}, pitch);
}

void set_sampling(Image& image, cudaTextureDesc how, bool is_cube) {
  const bool whole = image.kind != cudaChannelFormatKindFloat;
  const bool scales = how.readMode == cudaReadModeNormalizedFloat;
  require(!whole || !scales || image.channel_bytes < 4, cudaErrorInvalidNormSetting,
          "only integers of 8 or 16 bits can be read as floats");
  require(!whole || scales || how.filterMode == cudaFilterModePoint, cudaErrorInvalidFilterSetting,
          "integers cannot be filtered");
  require(!how.sRGB && !how.seamlessCubemap, cudaErrorNotSupported,
          "the CPU device has no sRGB textures or seamless cube maps");
  for (cudaTextureAddressMode& mode : how.addressMode) {
    if (is_cube || (!how.normalizedCoords && mode != cudaAddressModeBorder)) mode = cudaAddressModeClamp;
  }
  how.normalizedCoords |= static_cast<int>(is_cube);
  image.how = how;
}

/// A GPU's objects take none of the program's memory, so these are no allocations of its own either.
unsigned long long publish(const Image& image) {
  const std::uintptr_t address = cpu::Machine::instance().heap.allocate(sizeof image, cpu::Heap::Kind::variable);
  std::memcpy(cpu::host_view(address), &image, sizeof image);
  return address;
}

struct Objects {
  std::mutex mutex;
  std::set<unsigned long long> living;
};

Objects& objects() {
  static Objects& all = *new Objects;
  return all;
}

void create(unsigned long long* object, const Image& image) {
  const std::scoped_lock lock(objects().mutex);
  unsigned long long& result = out(object);
  objects().living.insert(result = publish(image));
}

void destroy(unsigned long long object) {
  if (object == 0) return;
  synchronize_device();
  const std::scoped_lock lock(objects().mutex);
  require(objects().living.erase(object) > 0, cudaErrorInvalidValue,
          "the object was never created, or has been destroyed");
  cpu::Machine::instance().heap.release(object);
}

}  // namespace

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* how, const cudaResourceViewDesc* view) {
  return call(__func__, [&] {
    require(!view, cudaErrorNotSupported, "the CPU device has no resource views");
    Image image = describe(in(resource));
    const bool is_array = resource->resType == cudaResourceTypeArray;
    set_sampling(image, in(how),
                 is_array && (ArrayHandles::all().get(resource->res.array.array)->flags & cudaArrayCubemap));
    create(texture, image);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return call(__func__, [&] {
    require(in(resource).resType == cudaResourceTypeArray, cudaErrorInvalidValue, "a surface needs an array");
    create(surface, describe(*resource));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return call(__func__, [&] { destroy(texture); });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return call(__func__, [&] { destroy(surface); });
}
