#pragma once

#ifdef __x86_64__
#include <immintrin.h>

namespace hlog::codec {

inline bool has_avx2() {
    return __builtin_cpu_supports("avx2");
}

}  // namespace hlog::codec
#endif
