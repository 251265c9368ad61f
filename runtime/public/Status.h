// Failures as values. The library throws nothing but std::bad_alloc.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tilewright {

enum class ErrorKind {
  None,
  /// The caller's arguments, tensors or options are wrong.
  InvalidInput,
  /// A stored file is damaged, foreign, or for another chip.
  InvalidBinary,
  /// A kernel does not compile, or breaks a rule of the hardware.
  Kernel,
  /// A back end failed or is missing.
  Device,
  /// The request is valid, but this release cannot do it.
  Unsupported,
  /// The operating system refused.
  System,
  /// The compiler refused a model or an option.
  Compile,
  /// The caller stopped a run.
  Stopped,
  /// RunOptions::checkFinite found a NaN or an infinity.
  NotFinite,
};

class [[nodiscard]] Status {
public:
  Status() = default;
  Status(ErrorKind kind, std::string message)
      : errorKind(kind), text(std::move(message)) {}

  bool ok() const { return errorKind == ErrorKind::None; }
  ErrorKind kind() const { return errorKind; }
  const std::string &message() const { return text; }

  /// Prefixes a failure's message with where it happened.
  Status withContext(std::string_view context) const;

private:
  ErrorKind errorKind = ErrorKind::None;
  std::string text;
};

/// A value, or the failure that took its place. Only one that is ok() may be
/// dereferenced.
template <typename T> class [[nodiscard]] Result {
public:
  Result(T value) : value(std::move(value)) {}
  Result(Status failure) : failure(std::move(failure)) {}

  bool ok() const { return value.has_value(); }
  const Status &status() const { return failure; }
  T &operator*() { return *value; }
  const T &operator*() const { return *value; }
  T *operator->() { return &*value; }
  const T *operator->() const { return &*value; }

  /// Prefixes a failure's message with where it happened.
  Result withContext(std::string_view context) && {
    failure = failure.withContext(context);
    return std::move(*this);
  }

private:
  std::optional<T> value;
  Status failure;
};

} // namespace tilewright

/// Returns from the caller if the Status `expression` is a failure.
#define TW_TRY(expression)                                                     \
  do {                                                                         \
    if (::tilewright::Status twStatus = (expression); !twStatus.ok()) {        \
      return twStatus;                                                         \
    }                                                                          \
  } while (false)

/// Declares `name` as the value of a Result, or returns its failure.
#define TW_TRY_VALUE(name, expression)                                         \
  auto name##Result = (expression);                                            \
  if (!name##Result.ok()) {                                                    \
    return name##Result.status();                                              \
  }                                                                            \
  auto &name = *name##Result
