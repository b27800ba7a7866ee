#include "server/transport/http/request_parser.h"

#include <boost/beast/core/string.hpp>

#include "server/base/limits.h"

namespace mutuals::transport {
namespace {

namespace http = boost::beast::http;
using boost::beast::iequals;

constexpr std::pair<const char*, std::string HttpRequest::*> kHeaders[] = {
    {"authorization", &HttpRequest::authorization},
    {"connect-protocol-version", &HttpRequest::connect_protocol_version},
    {"connect-timeout-ms", &HttpRequest::connect_timeout_ms},
    {"content-encoding", &HttpRequest::content_encoding},
    {"content-type", &HttpRequest::content_type},
    {"expect", &HttpRequest::expect},
    {"host", &HttpRequest::host},
};

absl::Status HeadersTooLarge() {
  return Error(Code::kInvalidArgument, "the request's headers are larger than {} KiB",
               limits::kHttpHeaderBytes >> 10);
}

absl::Status BodyTooLarge() {
  return Error(Code::kResourceExhausted, "the request is larger than {} MiB; split it",
               limits::kRequestBytes >> 20);
}

}  // namespace

RequestParser::RequestParser() {
  header_limit(limits::kHttpHeaderBytes);
  // Beast would refuse a long body along with the headers, before the token had been checked.
  body_limit(UINT64_MAX);
}

absl::Status RequestParser::ParseHeaders(std::string_view& input) {
  const size_t offered = input.size();
  RETURN_IF_ERROR(Parse(input));
  // Beast's own limit starts afresh with each piece.
  header_bytes_ += offered - input.size();
  return header_bytes_ > limits::kHttpHeaderBytes ? HeadersTooLarge() : absl::OkStatus();
}

absl::Status RequestParser::ParseBody(std::string_view& input) {
  const uint64_t declared = content_length().value_or(0);
  if (declared > limits::kRequestBytes) return BodyTooLarge();
  // This takes only address space until the bytes come.
  request_.body.reserve(declared);
  // Beast asserts that it has this much of the last chunk, which a whole body always has to come.
  if (chunked() && input.size() < std::string_view("0\r\n\r\n").size()) return absl::OkStatus();
  eager(true);
  return Parse(input);
}

absl::Status RequestParser::Parse(std::string_view& input) {
  if (input.empty() || is_done()) return absl::OkStatus();
  Failure failure;
  input.remove_prefix(put(boost::asio::const_buffer(input.data(), input.size()), failure));
  if (failure == http::error::need_more) {
    return input.size() < limits::kHttpHeaderBytes ? absl::OkStatus() : HeadersTooLarge();
  }
  if (!failure) return absl::OkStatus();
  if (failure == http::error::header_limit) return HeadersTooLarge();
  if (failure == http::error::body_limit) return BodyTooLarge();
  return Error(Code::kInvalidArgument, "the request is not valid HTTP/1.1: {}", failure.message());
}

void RequestParser::on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                                    Failure& /*failure*/) {
  request_.method.assign(method.data(), method.size());
  request_.path.assign(target.data(), std::min(target.size(), target.find('?')));
  is_http_1_0_ = version == 10;
}

void RequestParser::on_field_impl(http::field field, Text name, Text value, Failure& failure) {
  // A trailer must not change what has been checked.
  if (is_header_done()) return;
  // Beast would take any other coding to mean no body, and then the body for the next request.
  if (field == http::field::transfer_encoding && !iequals(value, "chunked")) {
    failure = http::error::bad_transfer_encoding;
  }
  for (const auto& [known, member] : kHeaders) {
    if (!iequals(name, known)) continue;
    std::string& kept = request_.*member;
    kept.append(kept.empty() ? "" : ", ").append(value.data(), value.size());
  }
}

size_t RequestParser::on_body_impl(Text bytes, Failure& failure) {
  if (request_.body.size() + bytes.size() > limits::kRequestBytes) {
    failure = http::error::body_limit;
    return 0;
  }
  request_.body.append(bytes.data(), bytes.size());
  return bytes.size();
}

}  // namespace mutuals::transport
