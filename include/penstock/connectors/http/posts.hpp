#pragma once

#include <penstock/connectors/curl/media_type.hpp>
#include <penstock/connectors/http/client.hpp>
#include <penstock/io/place.hpp>

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// What one sink sends after its run has committed: all that was written, or each batch of it.
class pending_posts final : public participant, public byte_writer {
public:
    pending_posts(std::shared_ptr<http_endpoint const> const& target, bool in_batches, cancellation const& stop)
        : target_(target), client_(target, stop), url_(target->request().url), in_batches_(in_batches) {
        std::string const method = client_.method(true);
        if (method == "GET" || method == "HEAD") fail(cause::usage, "{}: a {} cannot carry rows", name(), method);
        if (in_batches && method == "PUT")
            fail(cause::usage, "{}: with PUT each batch would replace the one before", name());
        if (target->options.body.get() || target->options.paging.next || target->options.parse)
            fail(cause::usage, "{}: .body, .paging and .parse are for a source, not a sink", name());
    }

    std::string name() const override { return target_->name; }
    rank order() const override { return rank::delivery; }

    void set_format(std::string_view format) {
        content_type_ = media_type_of(compression_named(name()) != nullptr ? name() : std::string(format));
    }
    void write(std::string_view bytes) override { bytes_->write(bytes); }
    /// What was written since the last call is one request's body.
    void end_document() { ends_.push_back(bytes_->size()); }

    void prepare() override {
        if (!in_batches_) end_document();
    }

    void commit() override {
        std::size_t sent = 0;
        try {
            for (std::uint64_t begin = 0; sent < ends_.size(); begin = ends_[sent++])
                client_.send({name(),
                              url_,
                              client_.method(true),
                              content_type_,
                              {bytes_, begin, ends_[sent] - begin},
                              sent + 1,
                              true});
        } catch (std::exception const& problem) {
            if (!in_batches_) throw;
            fail(cause::outside,
                 "{}; this was batch {} of {}: those before it were accepted, and no later one was sent",
                 problem.what(), sent + 1, ends_.size());
        }
    }

private:
    std::shared_ptr<http_endpoint const> target_;
    http_client client_;
    std::string url_;
    bool in_batches_;
    std::string content_type_;
    std::shared_ptr<spool> bytes_ = std::make_shared<spool>();
    std::vector<std::uint64_t> ends_;
};

} // namespace penstock::detail
