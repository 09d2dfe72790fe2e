#pragma once

#include <penstock/value/arena.hpp>
#include <penstock/value/buffer.hpp>
#include <penstock/value/packing.hpp>
#include <penstock/value/read_number.hpp>
#include <penstock/value/simd.hpp>

#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

// A hash table for packed keys that looks up a batch at a time, so that its cache misses overlap.
namespace penstock::detail {

/// Drawn once for each process, so that nobody can prepare keys that collide. No output depends on it.
inline std::array<std::uint64_t, 4> const& hash_secret() {
    static auto const secret = [] {
        std::array<std::uint64_t, 4> drawn{};
        if (::getentropy(drawn.data(), sizeof drawn) != 0) fail_system("the random source", "read");
        return drawn;
    }();
    return secret;
}

constexpr std::uint64_t fold_product(std::uint64_t a, std::uint64_t b) {
    uint128 const product = uint128{a} * b;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

/// Keys are hashed and compared in blocks of this size, with zeros after their end.
inline constexpr std::size_t key_block = 16;

[[gnu::always_inline]] inline std::uint64_t hash_block(std::uint64_t hash, char const* block,
                                                       std::array<std::uint64_t, 4> const& secret) {
    return fold_product(load_word(block) ^ secret[0], load_word(block + 8) ^ hash);
}

inline std::uint64_t hash_bytes(std::string_view bytes) {
    auto const& secret = hash_secret();
    std::uint64_t hash = secret[1] + bytes.size();
    for (std::size_t at = 0; at < bytes.size(); at += key_block) {
        char block[key_block]{};
        bytes.copy(block, key_block, at);
        hash = hash_block(hash, block, secret);
    }
    return fold_product(hash, secret[2] | 1);
}

/// Packed cells, filled with zeros to whole blocks.
struct packed_key {
    char const* bytes;
    std::size_t size;
    std::uint64_t hash;
};

[[gnu::always_inline]] inline packed_key hashed_key(std::string_view blocks,
                                                    std::array<std::uint64_t, 4> const& secret = hash_secret()) {
    std::uint64_t hash = secret[1];
    for (std::size_t at = 0; at < blocks.size(); at += key_block) hash = hash_block(hash, blocks.data() + at, secret);
    return {blocks.data(), blocks.size(), fold_product(hash, secret[2] | 1)};
}

/// The keys of a batch of rows.
class key_batch {
public:
    /// Packs the cells at `positions` in each of `count` rows.
    void assign(cell const* cells, std::size_t width, std::size_t count, std::span<std::size_t const> positions) {
        bytes_.clear();
        keys_.resize(count);
        for (packed_key& key : keys_) {
            std::size_t const start = bytes_.size();
            for (std::size_t const at : positions) pack<true>(bytes_, cells[at]);
            key.size = (bytes_.size() - start + key_block - 1) & ~(key_block - 1);
            std::memset(bytes_.room(key_block), 0, key_block);
            bytes_.end_at(bytes_.data() + start + key.size);
            cells += width;
        }
        auto const secret = hash_secret();
        char const* next = bytes_.data();
        for (packed_key& key : keys_) {
            key = hashed_key({next, key.size}, secret);
            next += key.size;
        }
    }

    std::span<packed_key const> keys() const { return {keys_.data(), keys_.size()}; }

private:
    buffer<char> bytes_;
    buffer<packed_key> keys_;
};

/// Maps keys to entries: `payload` bytes for the caller, aligned to 16, which never move.
class key_table {
public:
    explicit key_table(std::size_t payload)
        : key_offset_((payload + sizeof(std::uint32_t) + key_block - 1) & ~(key_block - 1)) {}

    std::size_t size() const { return size_; }
    std::size_t footprint() const { return entries_.footprint() + index_.size(); }

    /// The bytes of an entry's key.
    std::string_view key_of(char const* entry) const {
        return {entry + key_offset_, load_word<std::uint32_t>(entry + key_offset_ - sizeof(std::uint32_t))};
    }

    /// The key's entry, or null.
    char* find(packed_key const& key) const { return size_ == 0 ? nullptr : probe(key).entry; }

    /// Calls `visit(i, entry, is_new)` for each key in turn, after adding it if it is new.
    template <class Visit>
    void add_all(std::span<packed_key const> keys, Visit visit) {
        if ((size_ + keys.size()) * 2 > capacity()) grow((size_ + keys.size()) * 2);
        in_turn(keys, [&](std::size_t i) {
            slot& found = probe(keys[i]);
            bool const is_new = found.entry == nullptr;
            if (is_new) found = {keys[i].hash, new_entry(keys[i])};
            visit(i, found.entry, is_new);
        });
    }

    /// Calls `visit(i, entry)` for each key in turn, with null for one that is not there.
    template <class Visit>
    void find_all(std::span<packed_key const> keys, Visit visit) const {
        if (size_ != 0) return in_turn(keys, [&](std::size_t i) { visit(i, probe(keys[i]).entry); });
        for (std::size_t i = 0; i < keys.size(); ++i) visit(i, static_cast<char*>(nullptr));
    }

private:
    struct slot {
        std::uint64_t hash;
        char* entry;
    };
    struct alignas(key_block) block {
        char bytes[key_block];
    };

    slot* slots() const { return static_cast<slot*>(static_cast<void*>(index_.data())); }
    std::size_t capacity() const { return index_.size() / sizeof(slot); }

    /// Visits each position, while the slots and then the entries of later keys are on their way to the cache.
    template <class Visit>
    [[gnu::always_inline]] void in_turn(std::span<packed_key const> keys, Visit visit) const {
        constexpr std::size_t ahead = 16;
        std::size_t const count = keys.size();
        for (std::size_t i = 0; i < count + 2 * ahead; ++i) {
            if (i < count) __builtin_prefetch(slots() + (keys[i].hash & mask_));
            if (i - ahead < count) {
                if (char const* const entry = slots()[keys[i - ahead].hash & mask_].entry) {
                    __builtin_prefetch(entry);
                    __builtin_prefetch(entry + key_offset_ + keys[i - ahead].size - 1);
                }
            }
            if (i - 2 * ahead < count) visit(i - 2 * ahead);
        }
    }

    [[gnu::always_inline]] slot& probe(packed_key const& key) const {
        for (std::size_t at = key.hash & mask_;; at = (at + 1) & mask_) {
            slot& each = slots()[at];
            if (each.entry == nullptr || (each.hash == key.hash && holds(each.entry, key))) return each;
        }
    }

    [[gnu::always_inline]] bool holds(char const* entry, packed_key const& key) const {
        std::string_view const held = key_of(entry);
        return held.size() == key.size && std::memcmp(held.data(), key.bytes, key.size) == 0;
    }

    char* new_entry(packed_key const& key) {
        char* const entry = entries_.allocate<block>((key_offset_ + key.size) / key_block)->bytes;
        store_word(entry + key_offset_ - sizeof(std::uint32_t), static_cast<std::uint32_t>(key.size));
        copy_padded(entry + key_offset_, key.bytes, key.size);
        ++size_;
        return entry;
    }

    void grow(std::size_t least) {
        std::span<slot const> const old(slots(), capacity());
        memory_block const old_index = std::exchange(index_, memory_block(std::bit_ceil(least) * sizeof(slot)));
        std::memset(index_.data(), 0, index_.size());
        mask_ = capacity() - 1;
        for (slot const& each : old) {
            if (each.entry == nullptr) continue;
            std::size_t at = each.hash & mask_;
            while (slots()[at].entry != nullptr) at = (at + 1) & mask_;
            slots()[at] = each;
        }
    }

    std::size_t key_offset_;
    std::size_t size_ = 0;
    std::size_t mask_ = 0;
    memory_block index_;
    arena entries_;
};

} // namespace penstock::detail
