#pragma once

#include <mcpl.h>

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hlog/schema.hpp>

namespace hlog::convert {

/// Makes particles of records. `ExportOptions::mapping` has the rules.
class McplMapping {
public:
    /// Refuses a mapping that leaves a field without a source, but for the polarisation and the
    /// user flags. `schema` must outlive this. `kept_bits` is `Export::kept_bits_by_byte`.
    McplMapping(const Schema& schema, const std::map<std::string, std::string>& mapping,
                std::span<const std::byte> kept_bits);

    /// Refuses values that MCPL cannot hold, by the field's name.
    mcpl_particle_t operator()(const std::byte* record) const;

    /// A sentence for each source that has neither a unit nor a factor, where MCPL has a unit.
    [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

    /// A column times a factor, or without a column just the factor.
    struct Formula {
        const Field* target = nullptr;
        std::optional<Column> column{};
        double factor = 1;
        bool unit_assumed = false;  ///< Nothing says that the column is in the target's unit.
    };

private:
    std::map<std::string, Formula> sources_;
    std::vector<std::string> notes_;
    double direction_error_ = 0;  ///< Relative, from a declared precision.
};

}  // namespace hlog::convert
