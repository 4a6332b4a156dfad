#include "reports/html/page_data.hpp"

#include <algorithm>

#include "reports/analysis/portability.hpp"
#include "reports/analysis/scaling.hpp"
#include "reports/html/study_data.hpp"

namespace warptune::reports {
namespace {

constexpr std::size_t max_candidates_per_change = 8;

template <class T>
std::span<const T> at_most_first(const std::vector<T>& items, std::size_t count) {
  return std::span(items).first(std::min(count, items.size()));
}

JsonText positions_data(const std::vector<const Study*>& members, std::span<const Study> studies) {
  return JsonText::array(members, [&](const Study* member) { return member - studies.data(); });
}

JsonText transfers_data(const std::vector<ConfigOnGpu>& transfers) {
  return JsonText::array(transfers, [](const ConfigOnGpu& transfer) {
    return transfer.loss ? JsonText(*transfer.loss) : transfer.row ? JsonText("fails") : JsonText();
  });
}

JsonText portability_data(const Portability& group, std::span<const Study> studies) {
  JsonText compromise;
  if (!group.compromise.empty()) {
    const Study& first = *group.gpus.front();
    const std::size_t row = *group.compromise.front().row;
    compromise = JsonText::object({{"config", first.candidates.describe(row)},
                                   {"clipboard", clipboard_data(first, row)},
                                   {"losses", transfers_data(group.compromise)}});
  }
  return JsonText::object({{"studies", positions_data(group.gpus, studies)},
                           {"speedFinding", group.speed_finding},
                           {"lossFinding", group.loss_finding},
                           {"matrix", JsonText::array(group.matrix, transfers_data)},
                           {"compromise", compromise}});
}

JsonText study_label_data(const Study* study) {
  return JsonText::object(
      {{"kernel", study->run.kernel}, {"size", size_label(study->run)}, {"gpu", study->gpu_label}});
}

JsonText unmatched_data(const Study& study, const std::vector<std::size_t>& rows) {
  const auto one = [&](std::size_t row) { return candidate_data(study, row); };
  return JsonText::object(
      {{"count", rows.size()},
       {"fastest", JsonText::array(at_most_first(rows, max_candidates_per_change), one)}});
}

JsonText change_data(const StudyChange& change) {
  const Study &before = *change.before, &after = *change.after;
  const CandidateDiff& overlap = change.overlap;
  const auto difference_data = [&](const CandidateChange& one) {
    return JsonText::object({{"before", candidate_data(before, one.before)},
                             {"after", candidate_data(after, one.after)},
                             {"outcome", name_of(one.outcome)}});
  };
  return JsonText::object({
      {"subject", study_label_data(&after)},
      {"outcome", name_of(change.outcome)},
      {"fraction", change.fraction},
      {"notes", JsonText::array(change.notes)},
      {"before", candidate_data(before, before.best)},
      {"after", candidate_data(after, after.best)},
      {"shared", overlap.shared.size()},
      {"faster", overlap.count(ChangeKind::Faster)},
      {"slower", overlap.count(ChangeKind::Slower)},
      {"failing", overlap.count(ChangeKind::Failing)},
      {"largest", JsonText::array(at_most_first(overlap.shared, max_candidates_per_change), difference_data)},
      {"onlyBefore", unmatched_data(before, overlap.only_before)},
      {"onlyAfter", unmatched_data(after, overlap.only_after)},
  });
}

}  // namespace

JsonText studies_data(std::span<const Study> studies) {
  const auto scaling_data = [&](const Scaling& kernel) {
    return JsonText::object({{"studies", positions_data(kernel.studies, studies)},
                             {"hasBandwidth", kernel.has_bandwidth},
                             {"finding", kernel.finding}});
  };
  return JsonText::object({{"studies", JsonText::array(studies, study_data)},
                           {"portability", JsonText::array(portability(studies),
                                                           [&](const Portability& group) {
                                                             return portability_data(group, studies);
                                                           })},
                           {"scaling", JsonText::array(scaling(studies), scaling_data)}});
}

JsonText comparison_data(const Comparison& comparison, std::size_t limit) {
  const auto unpaired_data = [&](const std::vector<const Study*>& studies) {
    return JsonText::object({{"count", studies.size()},
                             {"subjects", JsonText::array(at_most_first(studies, limit), study_label_data)}});
  };
  return JsonText::object(
      {{"finding", comparison.finding()},
       {"threshold", comparison.threshold},
       {"count", comparison.changes.size()},
       {"changes", JsonText::array(at_most_first(comparison.changes, limit), change_data)},
       {"onlyBefore", unpaired_data(comparison.only_before)},
       {"onlyAfter", unpaired_data(comparison.only_after)}});
}

}  // namespace warptune::reports
