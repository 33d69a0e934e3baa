#pragma once

/// Which histories of which simulations a log holds, so that a merge can tell when two inputs hold
/// the same ones. Neither IDs nor seeds do that: a log may have none, and IDs can be renumbered.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/export.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>

namespace hlog::analysis {

/// Holds the lineage of a log that was made from other files, as text.
inline constexpr const char* lineage_attribute = "hlog.lineage";

/// The axis along which batches are numbered.
inline constexpr const char* batch_axis = "batch";

/// Some of the histories of one original: a log that a simulation wrote, or an imported file.
/// No string is empty or holds a blank.
struct Portion {
    /// When the original log was created, or a hash of the imported file's content.
    std::string origin;
    /// Tells apart logs that were created in the same instant. "-" if unknown.
    std::string file_id = "-";
    /// The axis of the IDs that the histories have now. Each renumbering starts another.
    std::string id_axis = "id";
    /// By axis, where the histories lie. An axis is a way to cut a log: by run, batch, ID, rank,
    /// share or row. Portions that do not meet on some axis have no history in common.
    std::map<std::string, Range> ranges{};
};

using Lineage = std::vector<Portion>;

/// The portions that a log holds of what `query` selects. `where` narrows nothing, since a
/// history that loses its records still counts.
HLOG_API Lineage lineage_of(const Reader& log, const Query& query = {});

/// The axis of the IDs that one numbering gives. `numbering` is any text that identifies it.
HLOG_API std::string id_axis_for(std::string_view numbering);

/// Notes that the histories have new IDs, which lie in `ids` if that is known.
HLOG_API void renumber(Lineage& lineage, const std::string& id_axis, std::optional<Range> ids = {});

/// Sets `lineage_attribute`, unless it would take too much of the room for attributes. That is
/// added to `notes`.
HLOG_API void record_lineage(const Lineage& lineage, Attributes& attributes,
                             std::vector<std::string>& notes);

/// The inverse of `record_lineage`. Absent if the attribute is missing or malformed.
HLOG_API std::optional<Lineage> recorded_lineage(const Attributes& attributes,
                                                 const std::string& name = lineage_attribute);

}  // namespace hlog::analysis
