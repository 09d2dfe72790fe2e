#pragma once

#include <penstock/connectors/http/pages.hpp>
#include <penstock/connectors/http/posts.hpp>
#include <penstock/io/place.hpp>

#include <memory>
#include <string>
#include <utility>

namespace penstock {

/// A URL as a place. Read, each page is one input. Written, the output is one request after the run has committed.
class http final : public place_kind {
public:
    /// Throws if `url` is not an HTTP or HTTPS URL.
    explicit http(std::string const& url, http_options options = {})
        : endpoint_(std::make_shared<detail::http_endpoint>(url, std::move(options))) {}

    std::string name() const override { return endpoint_->name; }

    input_series read(cancellation const& stop) const override {
        return [pages = std::make_shared<detail::http_pages>(endpoint_, stop)] { return pages->next_input(); };
    }

    std::shared_ptr<byte_writer> write(write_context const& run) const override {
        auto posts = std::make_shared<detail::pending_posts>(endpoint_, false, run.outputs.stop());
        posts->set_format(run.format);
        run.outputs.add(posts);
        return posts;
    }

    /// Makes the first request now, outside any run, such as to get a token.
    http_response fetch() const { return std::move(detail::http_pages(endpoint_, {}).next_reply().load()); }

    std::shared_ptr<detail::http_endpoint const> const& endpoint() const { return endpoint_; }

private:
    std::shared_ptr<detail::http_endpoint const> endpoint_;
};

} // namespace penstock
