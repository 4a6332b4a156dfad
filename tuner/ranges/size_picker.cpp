#include "tuner/ranges/size_picker.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "db/base/transformed.hpp"

namespace warptune {
namespace {

constexpr int max_attempts = 20;

/// Interpolates on a logarithmic scale.
std::int64_t value_between(std::int64_t a, std::int64_t b, double share) {
  const double value = std::round(std::exp2(std::lerp(std::log2(a), std::log2(b), share)));
  const auto [low, high] = std::minmax(a, b);
  return value < static_cast<double>(high) ? std::max(static_cast<std::int64_t>(value), low) : high;
}

/// Keeps the three leading bits, so that 5000 becomes 4096 and 5200 becomes 5120.
std::int64_t rounded_down(std::int64_t value) {
  const auto step = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(value / 4 | 1)));
  return value / step * step;
}

/// Counts the trailing zero bits, up to four, because an alignment above 16 elements rarely changes a time.
int alignment_bits(std::int64_t value) { return std::countr_zero(static_cast<std::uint64_t>(value | 16)); }

/// Doubling a dimension adds 1 to the distance, and doubling its alignment adds 0.5.
double distance_with_alignment(const Problem& a, const Problem& b) {
  int bits = 0;
  for (std::size_t i = 0; i < a.dimensions.size(); ++i)
    bits += std::abs(alignment_bits(a.dimensions[i].second) - alignment_bits(b.dimensions[i].second));
  return distance(a, b) + 0.5 * bits;
}

}  // namespace

SizePicker::SizePicker(SizeRange range, SizeTest can_tune, std::uint64_t seed, SizeTest is_wanted)
    : range_(std::move(range)),
      can_tune_(std::move(can_tune)),
      is_wanted_(std::move(is_wanted)),
      random_(seed) {}

Problem SizePicker::on_diagonal(double share) const {
  Problem size = range_.low;
  for (const std::size_t i : varying_)
    size.dimensions[i].second =
        value_between(size.dimensions[i].second, range_.high.dimensions[i].second, share);
  return size;
}

Problem SizePicker::clamped(Problem size) const {
  for (const std::size_t i : varying_)
    size.dimensions[i] = std::clamp(size.dimensions[i], range_.low.dimensions[i], range_.high.dimensions[i]);
  return size;
}

double SizePicker::distance_to_nearest(const Problem& size) const {
  double nearest = std::numeric_limits<double>::infinity();
  for (const Problem& other : taken_) nearest = std::min(nearest, distance(size, other));
  return nearest;
}

std::optional<Problem> SizePicker::take(Problem size) {
  constexpr std::int64_t largest_multiple = 1024;
  constexpr double shrunk_share = 0.9;
  std::set<Problem> tried;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    // Constraints often ask for a multiple of a power of two.
    for (std::int64_t multiple = 1; multiple <= largest_multiple && is_wanted_(size); multiple *= 2) {
      Problem aligned = size;
      for (const std::size_t i : varying_) {
        std::int64_t& value = aligned.dimensions[i].second;
        value -= value % multiple;
        if (value < range_.low.dimensions[i].second) value += multiple;
      }
      aligned = clamped(std::move(aligned));
      if (!tried.insert(aligned).second || !is_wanted_(aligned) || !can_tune_(aligned)) continue;
      return taken_.insert(aligned).second ? std::optional(aligned) : std::nullopt;
    }
    for (const std::size_t i : varying_) {
      std::int64_t& value = size.dimensions[i].second;
      value = value_between(range_.low.dimensions[i].second, value, shrunk_share);
    }
  }
  return std::nullopt;
}

std::vector<Problem> SizePicker::outline() {
  Problem round = on_diagonal(0.5), odd = round, large_odd = range_.high;
  for (const std::size_t i : varying_) {
    round.dimensions[i].second = rounded_down(round.dimensions[i].second);
    odd.dimensions[i].second = round.dimensions[i].second | 1;  // This is just past the edge of a tile.
    large_odd.dimensions[i].second = large_odd.dimensions[i].second / 2 | 1;
  }
  std::vector<Problem> wanted{clamped(round), range_.high, range_.low, clamped(odd), clamped(large_odd)};
  for (const std::size_t i : varying_)
    wanted.emplace_back(range_.low).dimensions[i] = range_.high.dimensions[i];
  std::vector<Problem> sizes;
  for (Problem& size : wanted) {
    if (std::optional<Problem> taken = take(std::move(size))) sizes.push_back(std::move(*taken));
  }
  return sizes;
}

std::optional<Problem> SizePicker::landmark(const SizeTest& is_past) {
  constexpr int steps = 256;
  if (is_past(range_.low)) return std::nullopt;
  for (int step = 1; step <= steps; ++step) {
    const Problem size = on_diagonal(static_cast<double>(step) / steps);
    if (is_past(size)) return take(size);
  }
  return std::nullopt;
}

std::optional<Problem> SizePicker::between(const Problem& a, const Problem& b) {
  Problem middle = a;
  for (const std::size_t i : varying_) {
    const std::int64_t first = a.dimensions[i].second, second = b.dimensions[i].second;
    const std::int64_t multiple = std::int64_t{1} << alignment_bits(first | second);
    const std::int64_t value = value_between(first, second, 0.5);
    middle.dimensions[i].second = (value - value % multiple) | (first & second & 1);
  }
  if (distance_to_nearest(middle) < 0.9 * std::min(distance(middle, a), distance(middle, b)))
    return std::nullopt;
  return take(middle);
}

Problem SizePicker::random_size() {
  constexpr int max_draws = 1000;
  Problem size;
  for (int draw = 0; draw == 0 || (draw < max_draws && !is_wanted_(size)); ++draw) {
    size = range_.low;
    for (const std::size_t i : varying_) {
      std::int64_t& value = size.dimensions[i].second;
      value =
          value_between(value, range_.high.dimensions[i].second, std::uniform_real_distribution()(random_));
      if (random_() % 2 == 0) value = rounded_down(value);
    }
    size = clamped(std::move(size));
  }
  return size;
}

std::optional<Problem> SizePicker::best_of_random(int draws, const SizeScore& score) {
  std::multimap<double, Problem, std::greater<>> by_score;
  for (int draw = 0; draw < draws; ++draw) {
    const Problem size = random_size();
    by_score.emplace(score(size), size);
  }
  for (const auto& entry : by_score) {
    if (std::optional<Problem> taken = take(entry.second)) return taken;
  }
  return std::nullopt;
}

std::optional<Problem> SizePicker::in_largest_gap() {
  return best_of_random(max_attempts, [&](const Problem& size) { return distance_to_nearest(size); });
}

std::optional<Problem> SizePicker::far_from(const SizesFor& known_sizes) {
  constexpr int draws = 50;
  return best_of_random(draws, [&](const Problem& size) {
    const std::vector<Problem> known = known_sizes(size);
    const auto distance_to = [&](const Problem& other) { return distance_with_alignment(size, other); };
    return known.empty() ? 0 : std::ranges::min(transformed(known, distance_to));
  });
}

std::optional<Problem> SizePicker::random() {
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    if (std::optional<Problem> taken = take(random_size())) return taken;
  }
  return std::nullopt;
}

}  // namespace warptune
