#pragma once

#include "compute_kernel_api/common.h"
#include "tilewright/sim/vendor_sfpu.h"

namespace ckernel {

TW_VENDOR_INIT(typecast_tile_init)

template <uint32_t From, uint32_t To> inline void typecast_tile(uint32_t slot) {
  using tw::vendor::Model;
  constexpr auto from = DataFormat(From);
  constexpr auto to = DataFormat(To);
  static_assert(from != DataFormat::UInt16 && to != DataFormat::UInt16,
                "a typecast to or from UInt16 is unsupported");
  constexpr bool wide = to == DataFormat::Float32;
  constexpr bool fromInteger =
      from == DataFormat::Int32 || from == DataFormat::UInt32;
  static_assert(!fromInteger ||
                    (to != DataFormat::Int32 && to != DataFormat::UInt32),
                "a typecast between integers is unsupported");
  constexpr Model model =
      from == DataFormat::Int32 ? (wide ? Model::IntToFloat : Model::IntToBf16)
      : from == DataFormat::UInt32
          ? (wide ? Model::UnsignedToFloat : Model::UnsignedToBf16)
      : to == DataFormat::Int32  ? Model::FloatToInt
      : to == DataFormat::UInt32 ? Model::FloatToUnsigned
      : from == DataFormat::Float32 && to == DataFormat::Float16_b
          ? Model::RoundToBf16
          : Model::Identity;
  if constexpr (from == DataFormat::UInt32 || to == DataFormat::UInt32) {
    TW_VENDOR_UNMODELLED(typecast_tile of UInt32);
  }
  tw::vendor::call<model>("typecast_tile", "typecast_tile_init", slot);
}

} // namespace ckernel
