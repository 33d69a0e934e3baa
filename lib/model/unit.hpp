#pragma once

#include <string_view>

#include "model/message.hpp"

namespace hlog {

/// Raises `ErrorCode::mismatch` if both units are known and differ. Units compare as text.
inline void require_unit(std::string_view field, std::string_view stored, std::string_view wanted) {
    if (!stored.empty() && !wanted.empty() && stored != wanted) {
        raise(ErrorCode::mismatch, "field '", field, "' is in '", stored, "', not in '", wanted,
              "'; hlog converts no units, so read it in '", stored, "' and scale the values");
    }
}

}  // namespace hlog
