#include "convert/hdf5_search.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "convert/hdf5_attributes.hpp"
#include "convert/hdf5_columns.hpp"
#include "convert/hdf5_dataset.hpp"
#include "convert/support.hpp"

namespace hlog::convert::h5 {

namespace {

/// What an object is by itself. Any group may turn out to have columns. Raises an error that names
/// the object if HDF5 cannot open it.
std::optional<TableKind> kind_of(hid_t file, const std::string& name) {
    return with_context("cannot read " + in_quotes(name), [&]() -> std::optional<TableKind> {
        const Handle object(H5Oopen(file, name.c_str(), H5P_DEFAULT));
        if (H5Iget_type(object) == H5I_GROUP) {
            return H5Aexists(object, "pandas_type") > 0 ? TableKind::pandas
                   : declares_columns(object)           ? TableKind::declared
                                                        : TableKind::columns;
        }
        if (H5Iget_type(object) != H5I_DATASET) {
            return std::nullopt;
        }
        if (H5Tget_class(Handle(H5Dget_type(object))) == H5T_COMPOUND) {
            return TableKind::compound;
        }
        return shape_of(object).empty() ? std::nullopt : std::optional(TableKind::array);
    });
}

/// What a search of the whole file found.
struct Contents {
    std::map<TableKind, std::vector<std::string>> tables;
    std::optional<Error> unreadable;  ///< About the first object that might be one more table.
    std::vector<std::string> unfollowed_links;  ///< Those that dangle, or lead to another file.
};

Contents search(hid_t file) {
    using Links = std::vector<std::pair<std::string, H5L_type_t>>;
    const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
        static_cast<Links*>(list)->emplace_back(name, link->type);
        return 0;
    };
    Contents contents;
    const auto attempt = [&contents](const auto& step) {
        try {
            step();
        } catch (const Error& error) {
            contents.unreadable = contents.unreadable.value_or(error);
        }
    };
    Links links{{"/", H5L_TYPE_HARD}};
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &links) < 0) {
        // HDF5 reports each link before it looks behind it, so the last is where it stopped.
        attempt([&] { with_context("cannot read " + in_quotes(links.back().first), fail); });
    }
    std::map<std::string, std::vector<std::string>> arrays_by_group;
    std::optional<std::string> within;  // The path of a table's group. Its members follow it.
    for (const auto& link : links) {
        const std::string& name = link.first;
        if (link.second != H5L_TYPE_HARD) {
            if (link.second != H5L_TYPE_SOFT || !exists(file, name)) {
                contents.unfollowed_links.push_back(name);
            }
        } else if (!within || !name.starts_with(*within)) {
            attempt([&] {
                const std::optional<TableKind> kind = kind_of(file, name);
                if (kind == TableKind::array) {
                    const std::size_t slash = name.rfind('/');
                    arrays_by_group[slash == std::string::npos ? "/" : name.substr(0, slash)]
                        .push_back(name);
                } else if (kind && kind != TableKind::columns) {
                    contents.tables[*kind].push_back(name);
                    within = name == "/" ? "" : name + "/";
                }
            });
        }
    }
    for (const auto& [group, arrays] : arrays_by_group) {
        const bool several = arrays.size() > 1;
        contents.tables[several ? TableKind::columns : TableKind::array].push_back(
            several ? group : arrays[0]);
    }
    return contents;
}

bool has_array(hid_t file, const std::string& group) {
    return std::ranges::any_of(members(Handle(H5Gopen2(file, group.c_str(), H5P_DEFAULT))),
                               [&](const std::string& member) {
                                   const std::string name = group + "/" + member;
                                   return exists(file, name) &&
                                          kind_of(file, name) == TableKind::array;
                               });
}

}  // namespace

std::string listed(const std::vector<std::string>& names) {
    constexpr std::size_t most_shown = 10;
    std::string list;
    for (std::size_t at = 0; at < std::min(names.size(), most_shown); ++at) {
        list += (at == 0 ? "" : ", ") + in_quotes(names[at]);
    }
    return list + (names.size() > most_shown ? ", ..." : "");
}

Choice choose_table(hid_t file, const std::string& wanted) {
    if (!wanted.empty() && H5Lexists(file, wanted.c_str(), H5P_DEFAULT) > 0) {
        const std::optional<TableKind> kind = kind_of(file, wanted);
        if (kind && (kind != TableKind::columns || has_array(file, wanted))) {
            return {wanted, *kind};
        }
    }
    const Contents contents = search(file);
    std::vector<std::string> all;
    for (const auto& [kind, names] : contents.tables) {
        all.insert(all.end(), names.begin(), names.end());
    }
    const std::string choices = all.empty() ? "" : "; choose with --dataset from " + listed(all);
    const std::string missing = "no compound data set" +
                                (wanted.empty() ? "" : " " + in_quotes(wanted)) +
                                ", nor an array or a group of columns";
    if (contents.unreadable) {
        raise(contents.unreadable->code(), wanted.empty() ? "" : "found " + missing + ", and ",
              contents.unreadable->what(), choices);
    }
    std::vector<std::string> notes;
    if (!contents.unfollowed_links.empty()) {
        notes.push_back("links that dangle or lead to another file were not searched: " +
                        listed(contents.unfollowed_links));
    }
    std::string problem = missing;
    if (wanted.empty() && !all.empty()) {
        const auto& [kind, names] = *contents.tables.begin();
        if (names.size() == 1) {
            // What lies beside OpenMC's particles is never meant.
            if (all.size() > 1 && names[0] != "source_bank") {
                notes.push_back("the log has only " + in_quotes(names[0]) +
                                "; --dataset picks one of " + listed({all.begin() + 1, all.end()}));
            }
            return {names[0], kind, notes};
        }
        problem = message(names.size(), kind == TableKind::compound ? " compound data sets"
                                        : kind == TableKind::pandas ? " tables that pandas wrote"
                                                                    : " tables");
    }
    raise(ErrorCode::invalid_argument, "it has ", problem, choices,
          notes.empty() ? "" : "; " + notes[0]);
}

}  // namespace hlog::convert::h5
