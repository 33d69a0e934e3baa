#include "convert/hdf5_writer.hpp"

#include <algorithm>

#include "convert/annotations.hpp"
#include "convert/hdf5_attributes.hpp"
#include "convert/hdf5_openmc.hpp"
#include "convert/hdf5_types.hpp"
#include "model/message.hpp"
#include "model/tables.hpp"

namespace hlog::convert::h5 {

namespace {

constexpr std::size_t chunk_bytes = std::size_t{128} << 10;

/// Empty, and free to grow: how many rows pass a filter is not known in advance.
Handle create_dataset(hid_t file, const std::string& name, hid_t type) {
    const hsize_t none = 0;
    const hsize_t unlimited = H5S_UNLIMITED;
    const hsize_t chunk = std::max<hsize_t>(1, chunk_bytes / H5Tget_size(type));
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_chunk(creation, 1, &chunk));
    const Handle links(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_create_intermediate_group(links, 1));
    const Handle space(H5Screate_simple(1, &none, &unlimited));
    return Handle(H5Dcreate2(file, name.c_str(), type, space, links, creation, H5P_DEFAULT));
}

void write_table(Export& job, Handle& file, const std::string& name, bool is_first) {
    write_dataset(file, name, compound_of(job.schema()), [&](hid_t dataset, const Append& append) {
        job.scan(append);
        Attributes of_log = annotate(dataset, job.schema(), job);
        if (is_first) {
            write_file_attributes(file, std::move(of_log), name, job);
        }
    });
}

/// A row for each history that has records, in the order in which the tables have them.
void write_lengths(const Export& job, Handle& file) {
    const TableSchemas tables = job.log().tables();
    std::vector<Field> fields;
    for (const TableSchema& table : tables) {
        fields.push_back({.name = table.name, .type = Type::uint32});
    }
    const Handle type = compound_of(Schema(fields));
    write_dataset(file, lengths_dataset, type, [&](hid_t dataset, const Append& append) {
        std::vector<std::uint32_t> lengths;
        std::vector<Batch> batches;
        const auto pass_on = [&] {
            append(std::as_bytes(std::span(lengths)));
            lengths.clear();
        };
        Query query = job.options().query;
        query.order = Order::batch;
        HistoryWalk walk = job.log().histories(query);
        for (const WholeHistory* history = walk.next(); history != nullptr;
             walk.skip_unnamed(), history = walk.next()) {
            if (std::ranges::all_of(history->rows, [](auto rows) { return rows.empty(); })) {
                continue;
            }
            if (lengths.size() * sizeof(std::uint32_t) >= chunk_bytes) {
                pass_on();
            }
            for (std::size_t table = 0; table < tables.size(); ++table) {
                lengths.push_back(static_cast<std::uint32_t>(history->rows[table].size() /
                                                             tables[table].schema.record_bytes()));
            }
            if (batches.empty() || batches.back().number != history->batch) {
                batches.push_back({history->batch});
            }
            ++batches.back().rows;
        }
        if (!lengths.empty()) {
            pass_on();
        }
        write_batches(dataset, batches);
    });
}

void write_tables(Export& job, Handle& file) {
    ExportOptions options = job.options();
    const Query& query = options.query;
    if (!options.dataset.empty() || query.share.count != 1 || query.skip != 0 || query.limit) {
        raise(ErrorCode::invalid_argument,
              "a data set's name, a share, skip and limit are for one table; pick it with --table");
    }
    std::string names;
    for (const TableSchema& table : job.log().tables()) {
        const Reader reader = job.log().table(table.name);
        Export part(reader, options);
        write_table(part, file, table.name, names.empty());
        job.take_in(part);
        names += (names.empty() ? "" : ",") + table.name;
        options.fields.clear();
        options.query.where.clear();
    }
    if (job.log().schema().key() == nullptr) {
        write_lengths(job, file);
    }
    write_attributes(file, {{tables_attribute, names}}, job);
}

}  // namespace

void write_file(const std::filesystem::path& path, const std::function<void(Handle& file)>& fill) {
    const Quiet quiet;
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    // The format of HDF5 1.8 is the oldest with room for attributes over 64 KiB.
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    Handle file(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access));
    fill(file);
    check(H5Fclose(file.release()));
}

void write_dataset(Handle& file, const std::string& name, hid_t type,
                   const std::function<void(hid_t dataset, const Append& append)>& fill) {
    Handle dataset = create_dataset(file, name, type);
    hsize_t total = 0;
    const Append append = [&](std::span<const std::byte> rows) {
        const hsize_t count = rows.size() / H5Tget_size(type);
        const hsize_t first = std::exchange(total, total + count);
        check(H5Dset_extent(dataset, &total));
        const Handle space(H5Dget_space(dataset));
        check(H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
        const Handle memory(H5Screate_simple(1, &count, nullptr));
        check(H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, rows.data()));
    };
    // HDF5 2 crashes in closing a file whose data set failed to close, so that file is left open.
    const auto close_dataset = [&] {
        const herr_t status = H5Dclose(dataset.release());
        if (status < 0) {
            file.release();
        }
        return status;
    };
    try {
        fill(dataset, append);
    } catch (...) {
        close_dataset();
        throw;
    }
    check(close_dataset());
}

Attributes annotate(hid_t dataset, const Schema& schema, Export& job) {
    Attributes of_log = job.attributes();
    Attributes own = annotations(schema, job.outcome().counts.histories);
    own.insert(of_log.extract(precision_attribute));
    own.merge(job.lineage());
    write_attributes(dataset, own, job);
    write_batches(dataset, job.batches());
    return of_log;
}

}  // namespace hlog::convert::h5

namespace hlog::convert {

void write_hdf5(Export& job, const std::filesystem::path& path) {
    const TableSchemas tables = job.log().tables();
    const std::string& name = job.options().dataset;
    if (tables.size() == 1 && (name.empty() || name == h5::source_bank) &&
        h5::is_source_with_key(job)) {
        return write_openmc_source(job, path);
    }
    h5::write_file(path, [&](h5::Handle& file) {
        if (tables.size() > 1) {
            return h5::write_tables(job, file);
        }
        h5::write_table(job, file, name.empty() ? tables[0].name : name, true);
        if (name.empty() && tables[0].name != default_table) {
            h5::write_attributes(file, {{tables_attribute, tables[0].name}}, job);
        }
    });
}

}  // namespace hlog::convert
