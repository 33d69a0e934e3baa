#pragma once

/// Lets the ranks of an mpi4py communicator write one log, though this module links no MPI and so
/// can never load a second one. Opening and closing call mpi4py; in between, each rank writes its
/// own extents through POSIX.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <memory>
#include <string>

#include "model/message.hpp"
#include "python/values.hpp"
#include "write/backend.hpp"

namespace hlog::python {

/// Owns a communicator. Made with the GIL held; each call takes it.
class PythonGroup final : public write::Group {
public:
    explicit PythonGroup(py::object comm)
        : comm_(std::move(comm)),
          rank_(comm_.attr("rank").cast<std::uint64_t>()),
          size_(comm_.attr("size").cast<std::uint64_t>()) {}

    ~PythonGroup() override {
        const py::gil_scoped_acquire gil;
        comm_ = {};
    }

    [[nodiscard]] std::uint64_t rank() const override { return rank_; }
    [[nodiscard]] std::uint64_t size() const override { return size_; }

    std::uint64_t max(std::uint64_t value) override {
        const py::gil_scoped_acquire gil;
        return comm_.attr("allreduce")(value, mpi("MAX")).cast<std::uint64_t>();
    }

    Sum sum(std::uint64_t value) override {
        const py::gil_scoped_acquire gil;
        return {comm_.attr("scan")(value).cast<std::uint64_t>() - value,
                comm_.attr("allreduce")(value).cast<std::uint64_t>()};
    }

    void broadcast(Bytes& bytes, std::uint64_t root) override {
        const py::gil_scoped_acquire gil;
        bytes = bytes_of(comm_.attr("bcast")(to_python(bytes), root));
    }

    void send(const Bytes& bytes, std::uint64_t to) override {
        const py::gil_scoped_acquire gil;
        comm_.attr("send")(to_python(bytes), to);
    }

    Bytes receive(std::uint64_t from) override {
        const py::gil_scoped_acquire gil;
        return bytes_of(comm_.attr("recv")(py::arg("source") = from));
    }

    Bytes exchange(const std::map<std::uint64_t, Bytes>& messages) override {
        const py::gil_scoped_acquire gil;
        py::list to_each;
        for (std::uint64_t to = 0; to < size_; ++to) {
            to_each.append(to_python(messages.contains(to) ? messages.at(to) : Bytes()));
        }
        return bytes_of(py::bytes().attr("join")(comm_.attr("alltoall")(to_each)));
    }

    void close() override {
        const py::gil_scoped_acquire gil;
        comm_.attr("Free")();
    }

    /// Collective. The ranks that share memory with this one.
    [[nodiscard]] std::unique_ptr<PythonGroup> host() const {
        const py::gil_scoped_acquire gil;
        return std::make_unique<PythonGroup>(comm_.attr("Split_type")(mpi("COMM_TYPE_SHARED")));
    }

private:
    static py::object mpi(const char* name) { return py::module_::import("mpi4py.MPI").attr(name); }

    py::object comm_;
    std::uint64_t rank_;
    std::uint64_t size_;
};

/// Keeps each host's counter in a mapped file. Not in an MPI window: a writer that is dropped after
/// MPI has ended still flushes through it.
class MappedFetchAdd final : public write::FetchAdd {
public:
    /// Collective.
    explicit MappedFetchAdd(PythonGroup& group) {
        const std::unique_ptr<PythonGroup> host = group.host();
        const bool leads = host->rank() == 0;
        std::string name = "/dev/shm/hlog-XXXXXX";
        int file = leads ? ::mkostemp(name.data(), O_CLOEXEC) : -1;
        const bool made = file >= 0 && ::posix_fallocate(file, 0, sizeof(Counter)) == 0;
        Bytes sent(name.size());
        std::memcpy(sent.data(), name.data(), name.size());
        host->broadcast(sent, 0);
        std::memcpy(name.data(), sent.data(), name.size());
        if (host->max(made ? 1 : 0) != 0) {
            file = leads ? file : ::open(name.c_str(), O_RDWR | O_CLOEXEC);
            mapping_ =
                ::mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        }
        // Where any rank lacks the mapping, each stays a host of its own.
        const bool shares = group.max(mapping_ == MAP_FAILED ? 1 : 0) == 0;
        if (file >= 0) {
            ::close(file);
        }
        if (leads && file >= 0) {
            ::unlink(name.c_str());
        }
        const write::Group::Sum leaders = group.sum(leads || !shares ? 1 : 0);
        host_ = shares ? host->max(leads ? leaders.before : 0) : leaders.before;
        hosts_ = leaders.total;
        counter_ = shares ? static_cast<Counter*>(mapping_) : counter_;
        host->close();
    }

    ~MappedFetchAdd() override {
        if (mapping_ != MAP_FAILED) {
            ::munmap(mapping_, sizeof(Counter));
        }
    }

private:
    void* mapping_ = MAP_FAILED;
};

/// Made with the GIL held. Collective, as it duplicates `comm`.
class RanksBackend final : public write::Backend {
public:
    explicit RanksBackend(py::handle comm) : group_(comm.attr("Dup")()) {}

    write::Group& group() override { return group_; }

    std::unique_ptr<write::Allocator> make_allocator(const std::string& /*name*/,
                                                     std::uint64_t /*start*/,
                                                     const Options& /*options*/) override {
        return std::make_unique<MappedFetchAdd>(group_);
    }

private:
    PythonGroup group_;
};

}  // namespace hlog::python
