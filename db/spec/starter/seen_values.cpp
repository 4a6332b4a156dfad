#include "db/spec/starter/seen_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>

#include "db/base/words.hpp"

namespace warptune {
namespace {

struct Product {
  std::string text;
  double value = 1;

  bool has_distinct_names() const {
    const std::vector<std::string_view> factors = split_trimmed(text, '*');
    return std::ranges::adjacent_find(factors) == factors.end();
  }
};

/// Returns the products of one name, then those of two, and then those of three.
std::vector<Product> products_of(const NamedIntegers& all_names) {
  constexpr std::size_t max_names = 12;
  const std::span names = std::span(all_names).first(std::min(all_names.size(), max_names));
  std::vector<Product> products{{}};
  std::vector<std::pair<std::size_t, int>> next_and_factors{{0, 0}};
  for (std::size_t i = 0; i < products.size() && next_and_factors[i].second < 3; ++i) {
    for (std::size_t name = next_and_factors[i].first; name < names.size(); ++name) {
      products.push_back({products[i].text + (i > 0 ? " * " : "") + names[name].first,
                          products[i].value * static_cast<double>(names[name].second)});
      next_and_factors.emplace_back(name, next_and_factors[i].second + 1);
    }
  }
  products.erase(products.begin());
  // A name is repeated only where nothing else fits, as for a square matrix.
  std::ranges::stable_partition(products, &Product::has_distinct_names);
  return products;
}

template <class Number>
Number number_at(std::string_view bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), std::min(sizeof number, bytes.size()));
  return number;
}

/// Returns nothing for a number that a spec cannot hold.
std::optional<std::string> number_text(ElementType type, std::string_view bytes) {
  if (type == ElementType::U64 && number_at<std::int64_t>(bytes) < 0) return std::nullopt;
  const std::string text = type == ElementType::F32   ? fmt::format("{}", number_at<float>(bytes))
                           : type == ElementType::F64 ? fmt::format("{}", number_at<double>(bytes))
                                                      : element_text(type, bytes.substr(0, size_of(type)));
  return text.ends_with("nan") || text.ends_with("inf") ? std::nullopt : std::optional(text);
}

}  // namespace

std::optional<std::int64_t> seen_integer(const Declaration& scalar) {
  if (!scalar.seen || scalar.kind != Declaration::Kind::Numbers || is_float(scalar.layout.type))
    return std::nullopt;
  const std::optional<std::string> text = number_text(scalar.layout.type, *scalar.seen);
  return text ? std::optional(std::stoll(*text)) : std::nullopt;
}

std::string seen_scalar_keys(const Declaration& scalar, const std::string& type) {
  const std::string_view bytes = scalar.seen.value();
  const auto values_as = [&](ElementType element, std::size_t length) {
    std::vector<std::string> values;
    for (std::size_t at = 0; at < std::min(length, bytes.size()); at += size_of(element)) {
      const std::optional<std::string> text = number_text(element, bytes.substr(at));
      if (!text) return std::string();
      values.push_back(*text);
    }
    return values.size() == 1 ? values[0] : "[" + joined(values) + "]";
  };
  const bool is_known = scalar.kind == Declaration::Kind::Numbers;
  const std::size_t length = is_known           ? size_of(scalar.layout.type) * scalar.layout.components
                             : scalar.bytes > 0 ? scalar.bytes
                                                : bytes.size();
  if (const std::string value = is_known ? values_as(scalar.layout.type, length) : ""; !value.empty())
    return fmt::format(R"("type": {}, "value": {})", type, value);
  // An enum, an opaque struct or an infinity is passed as its bits.
  const ElementType bits = length % 8 == 0   ? ElementType::I64
                           : length % 4 == 0 ? ElementType::I32
                                             : ElementType::U8;
  return fmt::format(R"("type": "{}", "value": {})", name_of(bits), values_as(bits, length));
}

std::optional<std::string> as_product(std::int64_t value, const NamedIntegers& names) {
  const std::vector<Product> products = products_of(names);
  const auto found = std::ranges::find(products, static_cast<double>(value), &Product::value);
  return found != products.end() ? std::optional(found->text) : std::nullopt;
}

std::string as_grid(std::int64_t blocks, const NamedIntegers& dimensions, const NamedIntegers& divisors) {
  const std::vector<Product> sizes = products_of(dimensions);
  if (const auto product = as_product(blocks, dimensions); product && blocks > 1) return *product;
  const std::vector<Product> divisor_products = products_of(divisors);
  // A size that repeats a dimension, such as cols * cols, is tried only if no other size fits any divisor.
  for (const bool distinct : {true, false}) {
    for (const Product& divisor : divisor_products) {
      for (const Product& size : sizes) {
        if (size.has_distinct_names() == distinct && divisor.value > 1 &&
            std::ceil(size.value / divisor.value) == static_cast<double>(blocks))
          return fmt::format("ceil_div({}, {})", size.text, divisor.text);
      }
    }
  }
  return std::to_string(blocks);
}

bool has_nan(const std::filesystem::path& file, ElementType type, std::int64_t count) {
  // Without its sign, a NaN has larger bits than infinity, or in E4M3 than the largest number.
  const std::map<ElementType, std::uint64_t> largest{
      {ElementType::F16, 0x7c00},     {ElementType::BF16, 0x7f80},
      {ElementType::F32, 0x7f800000}, {ElementType::F64, 0x7ff0000000000000},
      {ElementType::E4M3, 0x7e},      {ElementType::E5M2, 0x7c}};
  if (!largest.contains(type)) return false;
  const std::size_t size = size_of(type);
  const std::uint64_t limit = largest.at(type), magnitude = ~std::uint64_t{0} >> (65 - 8 * size);
  std::ifstream stream(file, std::ios::binary);
  std::string piece(std::size_t{1} << 20, '\0');
  while (stream.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    for (std::size_t at = 0; std::cmp_less(at, stream.gcount()) && count-- > 0; at += size) {
      if ((number_at<std::uint64_t>(std::string_view(piece).substr(at, size)) & magnitude) > limit)
        return true;
    }
  }
  return false;
}

}  // namespace warptune
