#include "sparse/cholesky.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "filbert/memory.h"
#include "sparse/numeric.h"

namespace filbert {
namespace {

// The kernels jump about a large factor, and with small pages they wait for address translation.
void ask_for_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);  // a refusal costs only speed
  }
#endif
}

// Values that start on a cache line, and that are neither allocated nor touched until needed.
class AlignedValues {
 public:
  std::span<double> first(std::int64_t count) {
    if (count > capacity_) allocate(count);
    return {values_.get(), static_cast<std::size_t>(count)};
  }
  [[nodiscard]] double* data() const { return values_.get(); }

 private:
  static constexpr std::align_val_t kCacheLine{64};
  struct Release {
    void operator()(double* values) const { ::operator delete(values, kCacheLine); }
  };

  // Each worker has a factor. They take turns and touch their pages, so that the check of each one
  // counts the memory of those before it.
  void allocate(std::int64_t count) {
    constexpr std::int64_t kValuesInPage = 512;
    constexpr std::int64_t kMostValuesOutOfTurn = 1 << 20U;
    static std::mutex turn;
    std::unique_lock lock(turn, std::defer_lock);
    if (count > kMostValuesOutOfTurn) lock.lock();
    require_memory(static_cast<double>(count) * sizeof(double), "Each thread's Cholesky factor");
    values_.reset(static_cast<double*>(::operator new(count * sizeof(double), kCacheLine)));
    ask_for_huge_pages(values_.get(), count * sizeof(double));
    for (std::int64_t i = 0; i < count; i += kValuesInPage) values_.get()[i] = 0;
    capacity_ = count;
  }

  std::unique_ptr<double, Release> values_;
  std::int64_t capacity_ = 0;
};

}  // namespace

struct Cholesky::Workspace {
  Workspace(SymbolicFactor shared, int threads)
      : symbolic(std::move(shared)), team(layout, threads), scales(layout.slots) {}

  // Calls visit(entry, place) for each entry of the pattern.
  template <typename Visit>
  void each_entry(const Visit& visit) const {
    const std::span<const std::int64_t> places = layout.entry_places;
    team.split(std::ssize(places), FactorTeam::kFlopsPerMove * static_cast<double>(places.size()),
               [&](auto begin, auto end) {
                 for (auto entry = begin; entry < end; ++entry) visit(entry, places[entry]);
               });
  }

  void solve(Sweep sweep, std::span<double> vectors, int columns) {
    const int groups = (columns + kQuad - 1) / kQuad;
    const double flops = 2 * layout.entries * columns;
    const std::int64_t room = std::int64_t{layout.slots} * (columns == 1 ? 1 : kQuad);
    double* lanes = work.first(room * std::min(groups, team.threads_for(flops))).data();
    team.run(groups, flops, [&](std::int64_t group, int worker) {
      const int first = static_cast<int>(group) * kQuad;
      solve_panels(layout, factor.data(), sweep, vectors.data() + first * layout.slot_of.size(),
                   std::min(kQuad, columns - first), lanes + room * worker);
    });
  }

  void solve_one(Sweep sweep, std::span<double> vector, std::vector<double>& lane) const {
    lane.resize(layout.slots);
    solve_panels(layout, factor.data(), sweep, vector.data(), 1, lane.data());
  }

  SymbolicFactor symbolic;
  const FactorLayout& layout = symbolic.analysis();
  FactorTeam team;
  std::vector<double> scales;
  AlignedValues factor;
  AlignedValues inverse;
  AlignedValues work;
};

Cholesky::Cholesky(SymbolicFactor symbolic, int threads)
    : workspace_(std::make_unique<Workspace>(std::move(symbolic), threads)) {}
Cholesky::Cholesky(Cholesky&&) noexcept = default;
Cholesky& Cholesky::operator=(Cholesky&&) noexcept = default;
Cholesky::~Cholesky() = default;

void Cholesky::watch(Progress* progress) { workspace_->team.watch(progress); }

bool Cholesky::factorize(std::span<const double> values) {
  Workspace& own = *workspace_;
  const std::span<double> factor = own.factor.first(own.layout.storage);
  own.team.fill_zero(factor);
  own.each_entry([=](std::int64_t entry, std::int64_t place) { factor[place] = values[entry]; });
  for (const std::int64_t place : own.layout.padding_places) factor[place] = 1;
  return factorize_panels(own.layout, own.team, factor.data(), own.scales.data());
}

double Cholesky::log_determinant() const {
  // Square roots of doubles lie within 1e+-162, so a product inside these bounds can take one more.
  constexpr double kBound = 1e140;
  double sum = 0;
  double product = 1;
  for (const double scale : workspace_->scales) {
    product *= scale;
    if (product > kBound || product < 1 / kBound) sum += std::log(std::exchange(product, 1.0));
  }
  return -2 * (sum + std::log(product));
}

void Cholesky::forward(std::span<double> vectors, int columns) {
  workspace_->solve(Sweep::kForward, vectors, columns);
}

void Cholesky::backward(std::span<double> vectors, int columns) {
  workspace_->solve(Sweep::kBackward, vectors, columns);
}

void Cholesky::forward(std::span<double> vector, std::vector<double>& work) const {
  workspace_->solve_one(Sweep::kForward, vector, work);
}

void Cholesky::backward(std::span<double> vector, std::vector<double>& work) const {
  workspace_->solve_one(Sweep::kBackward, vector, work);
}

void Cholesky::selected_inverse(std::span<double> values) {
  Workspace& own = *workspace_;
  const std::span<double> inverse = own.inverse.first(own.layout.storage);
  own.team.fill_zero(inverse);
  invert_panels(own.layout, own.team, own.factor.data(), inverse.data());
  own.each_entry([=](std::int64_t entry, std::int64_t place) { values[entry] = inverse[place]; });
}

}  // namespace filbert
