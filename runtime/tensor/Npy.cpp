#include "runtime/tensor/Npy.h"

#include "runtime/support/Files.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace tilewright {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxRank = 64;

constexpr std::pair<std::string_view, ElementType> kTypeCodes[] = {
    {"f4", ElementType::F32},  {"V2", ElementType::BF16},
    {"f2", ElementType::F16},  {"f8", ElementType::F64},
    {"b1", ElementType::Bool}, {"i1", ElementType::I8},
    {"i2", ElementType::I16},  {"i4", ElementType::I32},
    {"i8", ElementType::I64},  {"u1", ElementType::U8},
    {"u2", ElementType::U16},  {"u4", ElementType::U32},
    {"u8", ElementType::U64}};

struct Header {
  ElementType type = ElementType::F32;
  bool bigEndian = false;
  bool fortranOrder = false;
  Shape shape;
};

Status refuse(std::string message) {
  return {ErrorKind::InvalidInput, std::move(message)};
}

/// Reads the Python dictionary literal that describes the array.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Result<Header> parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortranOrder;
    std::optional<Shape> shape;
    bool valid = take("{");
    while (valid && !take("}")) {
      std::optional<std::string_view> key = takeString();
      valid = take(":");
      if (key == "descr" && take("[")) {
        return refuse("it holds a structured array, not plain numbers");
      }
      if (key == "descr") {
        descr = takeString();
      } else if (key == "fortran_order") {
        fortranOrder = take("True");
        valid &= *fortranOrder || take("False");
      } else if (key == "shape") {
        shape = takeShape();
      } else {
        valid = false;
      }
      take(",");
    }
    if (!valid || !descr || !fortranOrder || !shape) {
      return refuse("its .npy header is damaged");
    }
    TW_TRY_VALUE(type, parseDescr(*descr));
    return Header{type, descr->starts_with('>'), *fortranOrder, *shape};
  }

private:
  static Result<ElementType> parseDescr(std::string_view descr) {
    std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0);
    for (auto [known, type] : kTypeCodes) {
      if (code == known) {
        return type;
      }
    }
    if (code.starts_with('O')) {
      return refuse("it holds an object array, not plain numbers");
    }
    return refuse(fmt::format("its element type '{}' is not supported", descr));
  }

  bool take(std::string_view token) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\n"), rest.size()));
    bool found = rest.starts_with(token);
    rest.remove_prefix(found ? token.size() : 0);
    return found;
  }

  std::optional<std::string_view> takeString() {
    size_t end = take("'")    ? rest.find('\'')
                 : take("\"") ? rest.find('"')
                              : rest.npos;
    if (end == rest.npos) {
      return std::nullopt;
    }
    std::string_view text = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return text;
  }

  std::optional<Shape> takeShape() {
    if (!take("(")) {
      return std::nullopt;
    }
    Shape shape;
    while (!take(")")) {
      auto [end, error] = std::from_chars(
          rest.data(), rest.data() + rest.size(), shape.emplace_back());
      if (error != std::errc() || shape.size() > kMaxRank) {
        return std::nullopt;
      }
      rest.remove_prefix(end - rest.data());
      take("L"); // Python 2 marked long integers.
      take(",");
    }
    return shape;
  }

  std::string_view rest;
};

/// Rewrites stored elements as little-endian and row-major.
void normalize(const Header &header, Bytes stored, std::span<std::byte> out) {
  size_t size = elementSize(header.type);
  Shape index(header.shape.size());
  Shape strides;
  int64_t stride = size;
  for (int64_t extent : header.shape) {
    strides.push_back(stride);
    stride *= extent;
  }
  size_t from = 0;
  for (size_t to = 0; to < out.size(); to += size) {
    const std::byte *element = &stored[header.fortranOrder ? from : to];
    if (header.bigEndian) {
      std::reverse_copy(element, element + size, &out[to]);
    } else {
      std::copy_n(element, size, &out[to]);
    }
    for (size_t axis = index.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < header.shape[axis]) {
        break;
      }
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
}

std::string formatHeader(ElementType type, const Shape &shape) {
  std::string extents;
  for (int64_t extent : shape) {
    extents += fmt::format("{}, ", extent);
  }
  std::string text = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
      elementSize(type) == 1 ? '|' : '<',
      std::ranges::find(kTypeCodes, type, [](auto &row) { return row.second; })
          ->first,
      extents);
  std::string prefix = std::string(kMagic) + '\1' + '\0';
  while ((prefix.size() + 2 + text.size() + 1) % kHostAlignment != 0) {
    text += ' ';
  }
  text += '\n';
  return prefix + static_cast<char>(text.size()) +
         static_cast<char>(text.size() >> 8) + text;
}

} // namespace

Result<Tensor> parseNpy(const SharedBytes &file) {
  std::string_view text = asText(file.bytes);
  if (!text.starts_with(kMagic) || text.size() < kMagic.size() + 6) {
    return refuse("it is not a .npy file");
  }
  int version = static_cast<uint8_t>(text[kMagic.size()]);
  if (version < 1 || version > 3) {
    return refuse(fmt::format(".npy version {} is not supported", version));
  }
  text.remove_prefix(kMagic.size() + 2);
  uint32_t headerSize = 0;
  size_t width = version == 1 ? 2 : 4;
  std::memcpy(&headerSize, text.data(), width);
  text.remove_prefix(width);
  if (headerSize > text.size()) {
    return refuse("it ends inside its .npy header");
  }
  TW_TRY_VALUE(header, HeaderParser(text.substr(0, headerSize)).parse());
  Bytes data = asBytes(text.substr(headerSize));
  Result<Tensor> stored =
      Tensor::share(header.type, header.shape, data, file.owner);
  if (!stored.ok()) {
    return stored.status().withContext("it is damaged");
  }
  if (!header.bigEndian && !header.fortranOrder) {
    return stored;
  }
  return Tensor::create(header.type, header.shape, [&](auto out) {
    normalize(header, data, out);
    return Status();
  });
}

Result<Tensor> readNpy(const std::filesystem::path &path) {
  TW_TRY_VALUE(file, readBytes(path));
  return parseNpy(file).withContext(path.string());
}

Status writeNpy(const std::filesystem::path &path, const Tensor &tensor) {
  ElementType from = tensor.type();
  ElementType to = from == ElementType::BF16 || from == ElementType::F16
                       ? ElementType::F32
                       : from;
  TW_TRY_VALUE(file, AtomicFile::create(path));
  TW_TRY(file.append(asBytes(formatHeader(to, tensor.shape()))));
  constexpr size_t kBlock = 1 << 16;
  std::vector<std::byte> block;
  for (size_t begin = 0; begin < tensor.size(); begin += kBlock) {
    size_t count = std::min(kBlock, tensor.size() - begin);
    block.resize(count * elementSize(to));
    convertElements(from, &tensor.bytes()[begin * elementSize(from)], to,
                    block.data(), count, Overflow::Wrap);
    TW_TRY(file.append(block));
  }
  return file.commit();
}

} // namespace tilewright
