#include "db/space/space.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "db/base/error.hpp"
#include "db/base/precondition.hpp"
#include "db/space/traversal.hpp"
#include "db/spec/job.hpp"

namespace warptune {

namespace {

constexpr std::size_t max_listed_points = max_listed_bytes / sizeof(std::uint64_t);
constexpr std::size_t max_points_for_rule = 200'000;

struct SizeEstimate {
  double valid = 0;
  std::vector<Point> points;
  bool sparse = false;  ///< Is true if random paths rarely end in a legal point.
};

/// Estimates a space's size from random paths. The seed is fixed, so that the estimate is reproducible.
SizeEstimate estimate_size(const ConstraintSchedule& schedule) {
  constexpr std::size_t enough_points = 2000;
  constexpr std::uint64_t max_work = 2'000'000;
  SizeEstimate found;
  std::mt19937_64 random;
  ConstraintChecker checker(schedule);
  checker.start();
  double paths = 0;
  while (found.points.size() < enough_points && checker.work() < max_work) {
    ++paths;
    if (std::optional<RandomPath> path = random_path(schedule, checker, random)) {
      found.valid += path->weight;
      found.points.push_back(std::move(path->point));
    }
  }
  found.valid /= paths;
  found.sparse = found.points.size() < enough_points / 4;
  return found;
}

std::string no_configuration(const Spec& spec, const Problem& problem, const Bindings& pins) {
  std::string text = "no configuration of " + spec.name;
  if (const std::string size = to_text(problem); !size.empty()) text += " at " + size;
  if (!pins.empty()) text += " with " + to_text(pins);
  return text;
}

/// Orders numbers by value regardless of their type, and puts strings after them.
struct ValueOrder {
  bool operator()(const Value& a, const Value& b) const {
    if (a.index() == b.index()) return a < b;
    const std::optional<double> x = as_number(a);
    const std::optional<double> y = as_number(b);
    return x && (!y || *x < *y);
  }
};

std::vector<Axis> axes_of(std::span<const Config> configs) {
  const Config& first = configs.front();
  std::vector<std::set<Value, ValueOrder>> values(first.size());
  for (const Config& config : configs) {
    if (!std::ranges::equal(config, first, {}, &Bindings::Entry::first, &Bindings::Entry::first)) {
      throw InputError("two configurations have different parameters: " + to_text(first) + " and " +
                       to_text(config));
    }
    std::size_t axis = 0;
    for (const auto& [name, value] : config) values[axis++].insert(value);
  }
  std::vector<Axis> axes;
  for (const auto& [name, value] : first) {
    const auto& sorted = values[axes.size()];
    axes.push_back({name, {sorted.begin(), sorted.end()}});
  }
  return axes;
}

bool on_axes(const Point& point, std::span<const Axis> axes) {
  return std::ranges::equal(
      point, axes, [](std::uint32_t position, const Axis& axis) { return position < axis.values.size(); });
}

Config config_at(const Point& point, std::span<const Axis> axes) {
  Config config;
  for (std::size_t axis = 0; axis < point.size(); ++axis)
    config.set(axes[axis].name, axes[axis].values[point[axis]]);
  return config;
}

double combinations(std::span<const Axis> axes) {
  double product = 1;
  for (const Axis& axis : axes) product *= static_cast<double>(axis.values.size());
  return product;
}

/// Returns the points that the spec's CallerRule accepts.
PointList accepted_points(const PointList& list, const ConstraintSchedule& schedule, const Spec& spec,
                          const Gpu& gpu, const Problem& problem) {
  PointList accepted(schedule.axes, schedule.order);
  for (std::size_t index = 0; index < list.size(); ++index) {
    const Point point = list.at(index);
    if (!broken_rule(spec, make_scope(spec, gpu, problem, config_at(point, schedule.axes))))
      accepted.append(point);
  }
  return accepted;
}

}  // namespace

struct Space::Data {
  std::vector<Axis> axes;
  PointList list;                              ///< Empty if the space is not listed.
  std::optional<ConstraintSchedule> schedule;  ///< Is set only if the space is not listed.
  SizeEstimate estimate;  ///< Is set only if the space is not listed, and then has at least one point.
};

Space::Space(const Spec& spec, const Gpu& gpu, const Problem& problem, const Bindings& pins) {
  ConstraintSchedule schedule(spec, base_scope(gpu, problem), pins);
  Data data{.axes = schedule.axes};
  ConstraintChecker checker(schedule, true);
  PointList list(schedule.axes, schedule.order);
  bool complete = !checker.start();
  if (!complete) {
    if (combinations(schedule.axes) > 10.0 * max_listed_points) data.estimate = estimate_size(schedule);
    complete = data.estimate.valid < 2.0 * max_listed_points &&
               list_points(schedule, checker, list, max_listed_bytes, max_listing_work);
  }

  const bool asks_rule = spec.rule && !spec.rule_accepts_all;
  if (asks_rule && (!complete || list.size() > max_points_for_rule)) {
    throw InputError(spec.name + " has over " + std::to_string(max_points_for_rule) +
                     " configurations, which is too many to call a function for each. Write its grid, block "
                     "and constraints as expressions");
  }
  if (complete) {
    if (list.size() == 0) {
      throw InputError(no_configuration(spec, problem, pins) + " is legal: " +
                       schedule.describe(checker.last_rejecting_rule()) + " excludes all that are left");
    }
    data.list = asks_rule ? accepted_points(list, schedule, spec, gpu, problem) : std::move(list);
    if (data.list.size() == 0) {
      throw InputError(no_configuration(spec, problem, pins) +
                       " is legal: the constraints that are functions exclude all that are left");
    }
    data.estimate = {};
  } else {
    if (data.estimate.points.empty()) data.estimate = estimate_size(schedule);
    // If random paths find almost no points, sampling has to start from those that were listed before the
    // limit.
    constexpr std::size_t spare_points = 1000;
    for (std::size_t index = 0; index < list.size(); index += 1 + list.size() / spare_points) {
      data.estimate.points.push_back(list.at(index));
    }
    if (data.estimate.points.empty()) {
      throw InputError(
          no_configuration(spec, problem, pins) + " was found, and the space is too large to try them all: " +
          schedule.describe(checker.last_rejecting_rule()) +
          " excluded all that were left. Narrow the ranges, or derive one parameter from the others");
    }
    data.estimate.valid = std::max({data.estimate.valid, static_cast<double>(list.size()), 1.0});
    data.schedule = std::move(schedule);
  }
  data_ = std::make_shared<const Data>(std::move(data));
}

Space::Space(std::span<const Config> configs) {
  if (configs.empty()) throw InputError("there are no configurations");
  Data data{.axes = axes_of(configs)};
  std::vector<Point> points;
  points.reserve(configs.size());
  for (const Config& config : configs) {
    Point& point = points.emplace_back();
    for (const auto& [name, value] : config) {
      const std::vector<Value>& values = data.axes[point.size()].values;
      point.push_back(static_cast<std::uint32_t>(
          std::lower_bound(values.begin(), values.end(), value, ValueOrder{}) - values.begin()));
    }
  }
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  std::vector<std::size_t> order(data.axes.size());
  std::iota(order.begin(), order.end(), 0);
  data.list = PointList(data.axes, order);
  for (const Point& point : points) data.list.append(point);
  data_ = std::make_shared<const Data>(std::move(data));
}

std::span<const Axis> Space::axes() const { return data_->axes; }
double Space::cartesian() const { return combinations(data_->axes); }
bool Space::listed() const { return !data_->schedule; }
double Space::valid() const { return listed() ? static_cast<double>(size()) : data_->estimate.valid; }
std::size_t Space::size() const { return data_->list.size(); }
Point Space::at(std::size_t index) const { return data_->list.at(index); }

std::optional<std::size_t> Space::index_of(const Point& point) const {
  return on_axes(point, axes()) ? data_->list.find(point) : std::nullopt;
}

bool Space::contains(const Point& point) const {
  if (listed()) return index_of(point).has_value();
  if (!on_axes(point, axes())) return false;
  const ConstraintSchedule& schedule = *data_->schedule;
  ConstraintChecker checker(schedule);
  checker.start();
  for (std::size_t depth = 0; depth < schedule.order.size(); ++depth) {
    if (!checker.assign(depth, point[schedule.order[depth]])) return false;
  }
  checker.finish();
  return true;
}

std::optional<Point> Space::find_random_point(std::uint64_t max_work, std::mt19937_64& random) const {
  precondition(!listed(), "the space is not listed");
  ConstraintChecker checker(data_->schedule.value());
  checker.start();
  while (checker.work() < max_work) {
    if (std::optional<RandomPath> path = random_path(*data_->schedule, checker, random))
      return std::move(path->point);
  }
  return std::nullopt;
}

Point Space::sample(std::mt19937_64& random) const {
  if (listed()) return at(random_below(size(), random));
  const ConstraintSchedule& schedule = *data_->schedule;
  const SizeEstimate& estimate = data_->estimate;
  // The work is kept small, because a strategy draws thousands of samples before the tuner checks the time.
  if (std::optional<Point> point = find_random_point(estimate.sparse ? 1000 : 200'000, random))
    return std::move(*point);
  ConstraintChecker checker(schedule);
  checker.start();
  // Legal points tend to be close together, so a random walk from a known one finds others.
  Point point = estimate.points[random_below(estimate.points.size(), random)];
  for (std::size_t steps = random_below(2 * point.size(), random); steps > 0; --steps) {
    const std::size_t axis = random_below(point.size(), random);
    Point preferred = point;
    preferred[axis] = static_cast<std::uint32_t>(random_below(schedule.axes[axis].values.size(), random));
    point = random_path_near(schedule, checker, preferred, axis, random).value_or(point);
  }
  return point;
}

std::optional<Point> Space::repair(const Point& preferred, std::size_t axis, std::mt19937_64& random) const {
  precondition(!listed(), "the space is not listed");
  ConstraintChecker checker(data_->schedule.value());
  checker.start();
  return random_path_near(*data_->schedule, checker, preferred, axis, random);
}

Config Space::config(const Point& point) const { return config_at(point, data_->axes); }

std::optional<Point> Space::positions(const Config& config) const {
  if (config.size() != axes().size()) return std::nullopt;
  Point point;
  point.reserve(axes().size());
  for (const Axis& axis : axes()) {
    const Value* value = config.find(axis.name);
    if (value == nullptr) return std::nullopt;
    auto found = std::ranges::find(axis.values, *value);
    if (found == axis.values.end()) {
      found =
          std::ranges::find_if(axis.values, [&](const Value& other) { return same_value(other, *value); });
    }
    if (found == axis.values.end()) return std::nullopt;
    point.push_back(static_cast<std::uint32_t>(found - axis.values.begin()));
  }
  return point;
}

std::optional<Point> Space::locate(const Config& config) const {
  std::optional<Point> point = positions(config);
  return point && contains(*point) ? point : std::nullopt;
}

}  // namespace warptune
