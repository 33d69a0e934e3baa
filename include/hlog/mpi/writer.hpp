#pragma once

#include <mpi.h>

#include <filesystem>

#include <hlog/export.hpp>
#include <hlog/writer.hpp>

namespace hlog::mpi {

/// `hlog::RawWriter` for all ranks of a communicator. Only opening and closing are collective.
///
/// After an error on one rank, that rank must still call `close()` or `MPI_Abort`, or the
/// others wait for it. `close_after` sees to that.
class HLOG_API RawWriter : public hlog::RawWriter {
public:
    /// Collective. Succeeds on all ranks or raises the same error on all. Works on a duplicate
    /// of `comm`, which the caller may free.
    RawWriter(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
              const Options& options = {});
    RawWriter(MPI_Comm comm, const std::filesystem::path& path, const TableSchemas& tables,
              const Options& options = {});
};

/// `hlog::Writer` for all ranks of a communicator. See `RawWriter`.
template <class T, class... More>
class Writer : public hlog::Writer<T, More...> {
public:
    Writer(MPI_Comm comm, const std::filesystem::path& path, const Options& options = {})
        : hlog::Writer<T, More...>(mpi::RawWriter(comm, path, schema_of<T>(), options)) {
        static_assert(sizeof...(More) == 0, "hlog: give each of the tables a name");
    }

    template <std::size_t Others = sizeof...(More), class = std::enable_if_t<Others != 0>>
    Writer(MPI_Comm comm, const std::filesystem::path& path,
           const detail::TableNames<T, More...>& names, const Options& options = {})
        : hlog::Writer<T, More...>(mpi::RawWriter(comm, path, names.schemas, options)) {}
};

}  // namespace hlog::mpi
