#pragma once

#include <penstock/formats/arrow/abi.hpp>
#include <penstock/value/error.hpp>

#include <cerrno>
#include <exception>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

// Who owns Arrow's structs, and how they are handed over.
namespace penstock {
namespace detail {

/// Owns one of Arrow's structs, and releases it when it goes.
template <class Struct>
class arrow_handle {
public:
    /// Holds nothing, until a producer fills `get()`.
    arrow_handle() = default;
    /// Moves the struct in, and marks `*from` as released.
    explicit arrow_handle(Struct* from) : held_(*from) { from->release = nullptr; }
    arrow_handle(arrow_handle&& other) noexcept : arrow_handle(other.get()) {}
    arrow_handle& operator=(arrow_handle&& other) noexcept {
        arrow_handle taken(std::move(other));
        std::swap(held_, taken.held_);
        return *this;
    }
    ~arrow_handle() {
        if (held_.release != nullptr) held_.release(&held_);
    }

    Struct* get() { return &held_; }
    Struct const& operator*() const { return held_; }
    Struct const* operator->() const { return &held_; }
    /// Whether it holds a struct that has not been released.
    explicit operator bool() const { return held_.release != nullptr; }

    /// Hands the struct to a consumer, who has to release it.
    void move_to(Struct* out) {
        *out = held_;
        held_.release = nullptr;
    }

private:
    Struct held_{};
};

using arrow_schema = arrow_handle<ArrowSchema>;
using arrow_array = arrow_handle<ArrowArray>;

} // namespace detail

/// Owns an `ArrowArrayStream`.
using arrow_stream = detail::arrow_handle<ArrowArrayStream>;

namespace detail {

template <class Struct>
std::span<Struct* const> arrow_children(Struct const& parent) {
    return {parent.children, static_cast<std::size_t>(parent.n_children)};
}

/// Completes a schema or array whose pointers lead into `owner`. A consumer may move any child out, and keep it
/// after it has released the parent.
template <class Struct>
arrow_handle<Struct> assemble_arrow(Struct head, std::shared_ptr<void const> owner,
                                    std::vector<arrow_handle<Struct>> children, arrow_handle<Struct> dictionary = {}) {
    struct parts {
        std::shared_ptr<void const> owner;
        std::vector<arrow_handle<Struct>> children;
        arrow_handle<Struct> dictionary;
        std::vector<Struct*> pointers{};
    };
    auto kept = std::make_unique<parts>(parts{std::move(owner), std::move(children), std::move(dictionary)});
    for (arrow_handle<Struct>& child : kept->children) kept->pointers.push_back(child.get());
    head.n_children = std::ssize(kept->pointers);
    head.children = kept->pointers.data();
    head.dictionary = kept->dictionary ? kept->dictionary.get() : nullptr;
    head.private_data = kept.release();
    head.release = [](Struct* self) {
        delete static_cast<parts*>(self->private_data);
        self->release = nullptr;
    };
    return arrow_handle<Struct>(&head);
}

/// Another schema or array with the contents of `from`, which `owner` keeps alive.
template <class Struct>
arrow_handle<Struct> share_arrow(Struct const& from, std::shared_ptr<void const> const& owner) {
    std::vector<arrow_handle<Struct>> children;
    for (Struct const* child : arrow_children(from)) children.push_back(share_arrow(*child, owner));
    return assemble_arrow(from, owner, std::move(children),
                          from.dictionary != nullptr ? share_arrow(*from.dictionary, owner) : arrow_handle<Struct>());
}

/// The consumer's side of a stream. A producer's error is thrown, after `name`.
class arrow_consumer {
public:
    arrow_consumer(arrow_stream from, std::string name) : stream_(std::move(from)), name_(std::move(name)) {
        if (!stream_) fail(cause::usage, "{}: the stream has been read or released, and can be read only once", name_);
    }

    arrow_schema describe() {
        arrow_schema found = ask(stream_->get_schema);
        if (!found) fail(cause::outside, "{}: the stream gave no schema", name_);
        return found;
    }

    /// Holds nothing at the end.
    arrow_array next() {
        arrow_array found = stream_ ? ask(stream_->get_next) : arrow_array();
        if (!found) stream_ = {};
        return found;
    }

private:
    template <class Struct>
    arrow_handle<Struct> ask(int (*call)(ArrowArrayStream*, Struct*)) {
        Struct answer{};
        int const code = call(stream_.get(), &answer);
        if (code == 0) return arrow_handle<Struct>(&answer);
        char const* const message = stream_->get_last_error(stream_.get());
        fail(cause::outside, "{}: {}", name_, message != nullptr ? message : std::generic_category().message(code));
    }

    arrow_stream stream_;
    std::string name_;
};

/// The producer's side of a stream. Its calls may throw.
class arrow_producer {
public:
    virtual ~arrow_producer() = default;
    virtual arrow_schema describe() = 0;
    /// Holds nothing at the end.
    virtual arrow_array next() = 0;

    static arrow_stream to_stream(std::unique_ptr<arrow_producer> from) {
        ArrowArrayStream made{};
        made.get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
            return of(self).answer(&arrow_producer::describe, out);
        };
        made.get_next = [](ArrowArrayStream* self, ArrowArray* out) {
            return of(self).answer(&arrow_producer::next, out);
        };
        made.get_last_error = [](ArrowArrayStream* self) { return of(self).message_; };
        made.release = [](ArrowArrayStream* self) {
            delete &of(self);
            self->release = nullptr;
        };
        made.private_data = from.release();
        return arrow_stream(&made);
    }

private:
    static arrow_producer& of(ArrowArrayStream* stream) { return *static_cast<arrow_producer*>(stream->private_data); }

    template <class Struct>
    int answer(arrow_handle<Struct> (arrow_producer::*call)(), Struct* out) noexcept {
        out->release = nullptr;
        try {
            (this->*call)().move_to(out);
            return 0;
        } catch (error const& problem) {
            cause const why = problem.why();
            return note(problem.what(), why == cause::interrupted ? EINTR : why <= cause::data ? EINVAL : EIO);
        } catch (std::bad_alloc const& problem) {
            return note(problem.what(), ENOMEM);
        } catch (std::exception const& problem) {
            return note(problem.what(), EIO);
        } catch (...) {
            return note("an exception that is no std::exception", EIO);
        }
    }

    int note(char const* message, int code) {
        problem_ = std::current_exception();
        message_ = message;
        return code;
    }

    std::exception_ptr problem_; ///< It owns the message.
    char const* message_ = nullptr;
};

} // namespace detail
} // namespace penstock
