#include "schema/Verification.h"

#include <algorithm>

namespace tilewright {
namespace {

using flatbuffers::FieldIndexToOffset;
using flatbuffers::Table;
using flatbuffers::TypeTable;

/// Of a member that is a table, a struct or a union. Null for any other.
const TypeTable *typeOf(const TypeTable &parent, size_t member) {
  const flatbuffers::TypeCode code = parent.type_codes[member];
  return code.base_type == flatbuffers::ET_SEQUENCE && code.sequence_ref >= 0
             ? parent.type_refs[code.sequence_ref]()
             : nullptr;
}

/// Whether a member is a 64-bit scalar, or a struct that holds one.
bool isWide(const TypeTable &parent, size_t member) {
  if (const TypeTable *type = typeOf(parent, member)) {
    for (size_t i = 0;
         type->st == flatbuffers::ST_STRUCT && i < type->num_elems; ++i) {
      if (isWide(*type, i)) {
        return true;
      }
    }
  }
  const unsigned scalar = parent.type_codes[member].base_type;
  return scalar == flatbuffers::ET_LONG || scalar == flatbuffers::ET_ULONG ||
         scalar == flatbuffers::ET_DOUBLE;
}

bool isFieldAligned(const Table &table, const TypeTable &parent, size_t field) {
  const flatbuffers::voffset_t slot = FieldIndexToOffset(field);
  if (!table.CheckField(slot)) {
    return true;
  }
  const bool isVector = parent.type_codes[field].is_repeating;
  if (isVector && isWide(parent, field)) {
    // Writers do not align an empty vector.
    const auto *vector =
        table.GetPointer<const flatbuffers::VectorOfAny *>(slot);
    return vector->size() == 0 ||
           reinterpret_cast<uintptr_t>(vector->Data()) % sizeof(uint64_t) == 0;
  }
  const TypeTable *type = typeOf(parent, field);
  if (type && type->st == flatbuffers::ST_UNION) {
    // The field before it says which member it holds. The verifier skips one
    // that it does not know, so that must not be followed.
    const auto held = table.GetField<uint8_t>(FieldIndexToOffset(field - 1), 0);
    type = held < type->num_elems ? typeOf(*type, held) : nullptr;
  }
  if (!type || type->st != flatbuffers::ST_TABLE) {
    return true;
  }
  auto isAligned = [&](const Table *child) {
    return vectorsAreAligned(*child, *type);
  };
  if (!isVector) {
    return isAligned(table.GetPointer<const Table *>(slot));
  }
  const auto *children =
      table.GetPointer<const flatbuffers::Vector<flatbuffers::Offset<Table>> *>(
          slot);
  return std::all_of(children->begin(), children->end(), isAligned);
}

} // namespace

bool vectorsAreAligned(const Table &table, const TypeTable &type) {
  for (size_t field = 0; field < type.num_elems; ++field) {
    if (!isFieldAligned(table, type, field)) {
      return false;
    }
  }
  return true;
}

} // namespace tilewright
