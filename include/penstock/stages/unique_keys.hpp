#pragma once

#include <penstock/stages/key_set.hpp>
#include <penstock/stages/unique.hpp>

#include <memory>
#include <span>

namespace penstock::detail {

class unique_keys final : public seen_keys {
public:
    explicit unique_keys(memory_budget* budget) : keys_(budget != nullptr ? *budget : unlimited_) {}

    void expect(std::span<cell const> key) override { keys_.prefetch(key_of_cells(key, bytes_)); }
    bool is_new(std::span<cell const> key) override { return !keys_.contains(latest_ = key_of_cells(key, bytes_)); }
    void remember_row() override { keys_.add_new(latest_); }

private:
    buffer<char> bytes_;
    packed_key latest_{};
    memory_budget unlimited_{SIZE_MAX, 1};
    key_set keys_;
};

template <class>
std::shared_ptr<seen_keys> make_seen_keys(memory_budget* budget) {
    return std::make_unique<unique_keys>(budget);
}

} // namespace penstock::detail
