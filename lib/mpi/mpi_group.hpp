#pragma once

#include <mpi.h>

#include "write/group.hpp"

namespace hlog::mpi {

/// A private duplicate of a communicator, whose errors are raised instead of ending the job.
class MpiGroup final : public write::Group {
public:
    /// Collective.
    explicit MpiGroup(MPI_Comm comm);

    [[nodiscard]] MPI_Comm comm() const { return comm_; }

    [[nodiscard]] std::uint64_t rank() const override { return static_cast<std::uint64_t>(rank_); }
    [[nodiscard]] std::uint64_t size() const override { return static_cast<std::uint64_t>(size_); }
    std::uint64_t max(std::uint64_t value) override;
    Sum sum(std::uint64_t value) override;
    void broadcast(Bytes& bytes, std::uint64_t root) override;
    void send(const Bytes& bytes, std::uint64_t to) override;
    Bytes receive(std::uint64_t from) override;
    Bytes exchange(const std::map<std::uint64_t, Bytes>& messages) override;
    void close() override;

private:
    MPI_Comm comm_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 1;
};

}  // namespace hlog::mpi
