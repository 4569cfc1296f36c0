#include "plugin/topology.h"

#include <bit>

#include "base/text.h"

namespace greenlight::plugin {
namespace {

constexpr size_t kMostForExactAnswer = 16;

using Set = std::uint32_t;

std::int64_t NumberOr(const gpu::Numbers& numbers, std::string_view key, std::int64_t fallback) {
  const auto found = numbers.find(key);
  return found == numbers.end() ? fallback : found->second;
}

// Visits `chosen` with each way of adding `count` members of `pool`.
template <class Visit>
void EachSubset(Set chosen, Set pool, int count, const Visit& visit) {
  if (count == 0) return visit(chosen);
  for (int left = std::popcount(pool); left >= count; --left) {
    const Set lowest = pool & -pool;
    pool ^= lowest;
    EachSubset(chosen | lowest, pool, count - 1, visit);
  }
}

class Splitter {
 public:
  Splitter(const PairScores& scores, int size)
      : size_(size), within_(size_t{1} << scores.size()), best_(within_.size(), -1) {
    // A set's pairs are those without its lowest member, those without its second, and the pair of these two.
    for (Set set = 3; set < within_.size(); ++set) {
      const Set rest = set & (set - 1);
      if (rest == 0) continue;
      const Set second = rest & -rest;
      within_[set] = within_[rest] + within_[set ^ second] - within_[rest ^ second] +
                     scores[std::countr_zero(set)][std::countr_zero(second)];
    }
  }

  [[nodiscard]] int Within(Set set) const { return within_[set]; }

  // The best total of any split into sets of the size, and one of what is left over.
  int Best(Set set) {
    const int count = std::popcount(set);
    if (count <= size_) return within_[set];
    if (best_[set] >= 0) return best_[set];
    int best = 0;
    const auto consider = [&](Set part) { best = std::max(best, within_[part] + Best(set ^ part)); };
    const Set lowest = set & -set;
    EachSubset(lowest, set ^ lowest, size_ - 1, consider);
    if (count % size_ != 0) EachSubset(lowest, set ^ lowest, count % size_ - 1, consider);
    return best_[set] = best;
  }

 private:
  int size_;
  std::vector<int> within_;
  std::vector<int> best_;
};

std::vector<size_t> Grow(const PairScores& scores, std::vector<size_t> chosen, size_t size) {
  while (chosen.size() < size) {
    std::pair<int, size_t> best(-1, 0);
    for (size_t row = 0; row < scores.size(); ++row) {
      int sum = 0;
      for (const size_t member : chosen) sum += scores[row][member];
      if (sum > best.first && !Contains(chosen, row)) best = {sum, row};
    }
    chosen.push_back(best.second);
  }
  return chosen;
}

}  // namespace

int PairScore(const gpu::Device& one, const gpu::Device& other, bool same_numa_node) {
  const std::int64_t switched = std::min(NumberOr(one.links, gpu::kSwitch, 0), NumberOr(other.links, gpu::kSwitch, 0));
  const std::int64_t direct =
      std::min(NumberOr(one.links, other.pci_address, 0), NumberOr(other.links, one.pci_address, 0));
  return static_cast<int>(100 * (switched + direct) + 60 -
                          NumberOr(one.pci_distances, other.pci_address, same_numa_node ? 40 : 50));
}

std::vector<size_t> BestSet(const PairScores& scores, const std::vector<size_t>& required, size_t size) {
  size = std::min(size, scores.size());
  if (required.size() >= size || scores.size() > kMostForExactAnswer) return Grow(scores, required, size);
  Set needed = 0;
  for (const size_t row : required) needed |= Set{1} << row;
  const Set all = (Set{1} << scores.size()) - 1;
  Splitter splitter(scores, static_cast<int>(size));
  std::pair<int, int> best_score(-1, -1);
  Set best = 0;
  EachSubset(needed, all ^ needed, static_cast<int>(size) - std::popcount(needed), [&](Set set) {
    const std::pair score(splitter.Within(set) + splitter.Best(all ^ set), splitter.Within(set));
    if (score > best_score) std::tie(best_score, best) = std::pair(score, set);
  });
  std::vector<size_t> rows;
  for (; best != 0; best &= best - 1) rows.push_back(std::countr_zero(best));
  return rows;
}

}  // namespace greenlight::plugin
