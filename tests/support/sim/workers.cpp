#include "support/sim/workers.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "model/message.hpp"

namespace hlog::sim {
namespace {

class LateWorkers final : public write::Workers {
public:
    LateWorkers(std::size_t threads, Random& random) : threads_(threads), random_(random) {}

    void post(std::function<void()> task) override {
        tasks_.push_back(std::move(task));
        while (!failure_ && !tasks_.empty() && random_.one_in(3)) {
            run_one();
        }
    }

    std::size_t wait(std::size_t pending) override {
        while (!failure_ && tasks_.size() > pending) {
            run_one();
        }
        if (failure_) {
            raise(*failure_);
        }
        return tasks_.size();
    }

private:
    void run_one() {
        if (const auto task =
                std::exchange(tasks_[random_.below(std::min(threads_, tasks_.size()))], {})) {
            failure_ = failure_of(task);
        }
        while (!tasks_.empty() && !tasks_.front()) {
            tasks_.pop_front();
        }
    }

    std::size_t threads_;
    Random& random_;
    std::deque<std::function<void()>>
        tasks_;  ///< From the oldest that has not run; empty if it has.
    std::optional<Error> failure_;
};

}  // namespace

std::unique_ptr<write::Workers> make_workers(std::size_t threads, Random& random) {
    return std::make_unique<LateWorkers>(threads, random);
}

}  // namespace hlog::sim
