// Copies a bf16 tile into a 32-bit DST with every bit. The vendor's copy_tile
// adds it to zero, which turns NaN into infinity and -0 into 0.
#pragma once

#include "tilewright/sfpu/generation.h"

// The simulator has no instructions, so its copy_tile header has these calls.
#ifdef __riscv
#ifdef ARCH_BLACKHOLE
#error "on a card, the SFPU library supports only Wormhole"
#endif

namespace tw {

#ifdef TRISC_MATH
namespace detail {
/// SrcA holds a bf16 as the tf32 of the same value, and a move of tf32 writes
/// all 32 bits of DST.
template <bool Enabled> inline void moveAsTf32() {
  // The unpack thread's full init clears these settings, and may lag behind
  // this thread. It is over once a tile is in SrcA.
  constexpr uint32_t kTile = Enabled ? p_stall::SRCA_VLD : 0;
  TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::MATH | p_stall::WAIT_SFPU | kTile);
  cfg_reg_rmw_tensix<ALU_FORMAT_SPEC_REG_SrcA_val_RMW>(
      uint32_t(DataFormat::Tf32));
  cfg_reg_rmw_tensix<ALU_FORMAT_SPEC_REG_SrcA_override_RMW>(Enabled);
#if TW_SFPU_METALIUM == 59
  cfg_reg_rmw_tensix<ALU_ACC_CTRL_Zero_Flag_disabled_src_RMW>(Enabled);
#else
  // 0.81 remembers what it last wrote to this flag, and each init sets it.
  ckernel::math::_configure_preserve_zero_flag_state_();
#endif
}
} // namespace detail
#endif

/// The second init, as for a 16-bit DST, chooses a move in place of the add.
inline void copy_bf16_init(uint32_t cb) {
#if TW_SFPU_METALIUM == 59
  copy_tile_init(cb);
  MATH((llk_math_eltwise_unary_datacopy_init<A2D, false, BroadcastType::NONE>(
      false, false, cb)));
#else
  copy_init(cb);
  MATH((llk_math_eltwise_unary_datacopy_init<DataCopyType::A2D, false>(cb)));
#endif
}

inline void copy_bf16_tile(uint32_t cb, uint32_t tile, uint32_t slot) {
  MATH((detail::moveAsTf32<true>()));
  copy_tile(cb, tile, slot);
  MATH((detail::moveAsTf32<false>()));
}

} // namespace tw
#endif
