#pragma once

#include <penstock/io/place.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock {
namespace detail {

class memory_inputs final : public place_kind {
public:
    explicit memory_inputs(std::string name) : name_(std::move(name)) {}

    void add(std::string bytes, std::string name) {
        blocks_.emplace_back(std::make_shared<std::string>(std::move(bytes)), std::move(name));
    }
    std::string name() const override { return name_; }

    input_series read(cancellation const&) const override {
        return [this, next = std::size_t{0}]() mutable -> std::optional<input> {
            if (next == blocks_.size()) return std::nullopt;
            auto const& [bytes, name] = blocks_[next++];
            return input{name, std::make_unique<memory_reader>(bytes)};
        };
    }

private:
    std::string name_;
    std::vector<std::pair<std::shared_ptr<std::string const>, std::string>> blocks_;
};

class memory_output final : public place_kind {
public:
    memory_output(std::string& target, std::string name) : target_(&target), name_(std::move(name)) {}

    std::string name() const override { return name_; }
    std::string identity() const override { return fmt::format("{}", fmt::ptr(target_)); }

    std::shared_ptr<byte_writer> write(write_context const& run) const override {
        run.outputs.reserve(identity(), name_);
        auto out = std::make_shared<pending>(target_, name_);
        run.outputs.add(out);
        return out;
    }

private:
    struct pending final : byte_writer, participant {
        std::string* target;
        std::string shown;
        std::string bytes;

        pending(std::string* to, std::string name) : target(to), shown(std::move(name)) {}
        std::string name() const override { return shown; }
        void write(std::string_view more) override { bytes += more; }
        void prepare() override {}
        void commit() override { *target = std::move(bytes); }
    };

    std::string* target_;
    std::string name_;
};

} // namespace detail

/// Bytes to read, which the place keeps. `name` stands in messages, and its extension counts as a file's would.
inline place from_memory(std::string bytes, std::string const& name = "memory") {
    detail::memory_inputs inputs(name);
    inputs.add(std::move(bytes), name);
    return inputs;
}

/// A string that a run replaces when it commits.
inline place to_memory(std::string& target, std::string name = "memory") {
    return detail::memory_output(target, std::move(name));
}

} // namespace penstock
