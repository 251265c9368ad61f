// A .safetensors file is the length of a JSON header, the header, and the data.

#include "runtime/tensor/TensorArchive.h"

#include <nlohmann/json.hpp>

#include <cstring>

namespace tilewright {
namespace {

using Json = nlohmann::json;

/// A list of integers that are not negative, as shapes and offsets are.
std::optional<Shape> readIntegers(const Json &entry, const char *key) {
  auto list = entry.find(key);
  if (list == entry.end() || !list->is_array()) {
    return std::nullopt;
  }
  Shape integers;
  for (const Json &item : *list) {
    if (!item.is_number_unsigned() || item.get<int64_t>() < 0) {
      return std::nullopt;
    }
    integers.push_back(item.get<int64_t>());
  }
  return integers;
}

Result<ElementType> typeNamed(const std::string &name) {
  // The format's names are the schema's, in capitals.
  for (fb::ElementType type : fb::EnumValuesElementType()) {
    if (name == (type == fb::ElementType::Bool
                     ? "BOOL"
                     : fb::EnumNameElementType(type))) {
      return static_cast<ElementType>(type);
    }
  }
  return makeError(ErrorKind::InvalidInput,
                   "its element type '{}' is not supported", name);
}

} // namespace

Result<TensorTable> parseSafetensors(const SharedBytes &file) {
  Status damaged(ErrorKind::InvalidInput,
                 "it is not a .safetensors file, or is damaged");
  uint64_t headerSize = 0;
  if (file.bytes.size() < sizeof headerSize) {
    return damaged;
  }
  std::memcpy(&headerSize, file.bytes.data(), sizeof headerSize);
  Bytes rest = file.bytes.subspan(sizeof headerSize);
  if (headerSize > rest.size()) {
    return damaged;
  }
  const Json header = Json::parse(asText(rest.first(headerSize)), nullptr,
                                  /*allow_exceptions=*/false);
  if (!header.is_object()) {
    return damaged;
  }
  Bytes data = rest.subspan(headerSize);
  TensorTable archive;
  for (const auto &[name, entry] : header.items()) {
    if (name == "__metadata__") {
      continue;
    }
    std::optional<Shape> shape = readIntegers(entry, "shape");
    Shape range = readIntegers(entry, "data_offsets").value_or(Shape());
    auto dtype = entry.find("dtype");
    if (!shape || range.size() != 2 || range[0] > range[1] ||
        static_cast<size_t>(range[1]) > data.size() || dtype == entry.end() ||
        !dtype->is_string()) {
      return damaged.withContext(fmt::format("tensor '{}'", name));
    }
    SharedBytes bytes = {data.subspan(range[0], range[1] - range[0]),
                         file.owner};
    archive[name] = [type = typeNamed(dtype->get<std::string>()), shape,
                     bytes]() -> Result<Tensor> {
      return type.ok() ? Tensor::share(*type, *shape, bytes.bytes, bytes.owner)
                       : type.status();
    };
  }
  return archive;
}

Result<ShardIndex> parseShardIndex(Bytes file) {
  Json index;
  try {
    index = Json::parse(asText(file));
  } catch (const Json::exception &error) {
    std::string_view cause = error.what();
    return makeError(ErrorKind::InvalidInput, "it is not JSON in UTF-8: {}",
                     cause.substr(cause.find(' ') + 1));
  }
  auto shards = index.find("weight_map");
  if (shards == index.end() || !shards->is_object()) {
    return Status(ErrorKind::InvalidInput,
                  "it is not an index of shards, as it has no weight_map");
  }
  ShardIndex names;
  for (const auto &[name, shard] : shards->items()) {
    if (!shard.is_string()) {
      return makeError(ErrorKind::InvalidInput,
                       "its weight_map gives no file for '{}'", name);
    }
    names[name] = shard.get<std::string>();
  }
  return names;
}

} // namespace tilewright
