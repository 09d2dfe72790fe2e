#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/engine/writer.hpp>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Gives the same rows to several writers.
class writer_group final : public writer {
public:
    writer_group(std::vector<any_sink> const& sinks, write_context const& run) {
        writers_.reserve(sinks.size());
        for (any_sink const& each : sinks) writers_.push_back(each.open(run));
    }

    void begin(schema const& columns) override {
        for (auto const& each : writers_) each->begin(columns);
    }
    void encode(morsel& piece) override {
        for (auto const& each : writers_) each->encode(piece);
    }
    void append(morsel& piece) override {
        for (auto const& each : writers_) each->append(piece);
    }
    void finish() override {
        for (auto const& each : writers_) each->finish();
    }

private:
    std::vector<std::unique_ptr<writer>> writers_;
};

struct sink_group {
    std::vector<any_sink> sinks;
    std::optional<bad_row_policy> policy{};

    std::optional<bad_row_policy> bad_rows() const { return policy; }
    std::string describe() const {
        std::string text;
        for (any_sink const& each : sinks) add_to_list(text, each.describe());
        return text;
    }
    std::unique_ptr<writer> open(write_context const& run) const { return std::make_unique<writer_group>(sinks, run); }
};

} // namespace penstock::detail
