// Parses one HTTP/1 request as its bytes arrive, in bounded memory.
#pragma once

#include <boost/beast/http/basic_parser.hpp>

#include "server/transport/http/exchange.h"

namespace mutuals::transport {

// Beast's own request type would keep every header, at twenty times the size of a short one.
class RequestParser final : boost::beast::http::basic_parser<true> {
 public:
  RequestParser();

  // Each parses what it can of `input`, and removes that. What is left must be offered again, and
  // may grow to limits::kHttpHeaderBytes. After an error neither may be called.
  absl::Status ParseHeaders(std::string_view& input);
  absl::Status ParseBody(std::string_view& input);

  using basic_parser::got_some;
  using basic_parser::is_done;
  using basic_parser::is_header_done;
  using basic_parser::keep_alive;

  HttpRequest& request() { return request_; }
  bool is_http_1_0() const { return is_http_1_0_; }

 private:
  using Text = boost::beast::string_view;
  using Failure = boost::beast::error_code;

  absl::Status Parse(std::string_view& input);

  void on_request_impl(boost::beast::http::verb verb, Text method, Text target, int version,
                       Failure& failure) override;
  void on_field_impl(boost::beast::http::field field, Text name, Text value,
                     Failure& failure) override;
  size_t on_body_impl(Text bytes, Failure& failure) override;
  size_t on_chunk_body_impl(uint64_t /*left*/, Text bytes, Failure& failure) override {
    return on_body_impl(bytes, failure);
  }
  void on_response_impl(int, Text, int, Failure&) override {}
  void on_header_impl(Failure&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Failure&) override {}
  void on_chunk_header_impl(uint64_t, Text, Failure&) override {}
  void on_finish_impl(Failure&) override {}

  HttpRequest request_;
  bool is_http_1_0_ = false;
  size_t header_bytes_ = 0;
};

}  // namespace mutuals::transport
