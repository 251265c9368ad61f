#pragma once

#include "compiler/Analysis/Team.h"

namespace mlir::tt {

/// The most tiles of a row of `count` that divide it, and fit `slots`.
int64_t findRun(int64_t count, int64_t slots = 4);

/// A batch of attentions, counted in tiles.
struct AttentionProblem {
  /// The blocks of keys that a block of queries must look at.
  int64_t countSteps(int64_t queryBlock, int64_t blockQueries,
                     int64_t blockKeys) const;

  int64_t batch;
  int64_t queries;
  int64_t keys;
  int64_t keyDepth;
  int64_t valueDepth;
  /// In use, of a tile of queries.
  int64_t rows;
  int64_t tileBytes;
  bool isGuarded;
  /// Whether the scores are more than a product.
  bool hasScoring;
  /// In elements: how far past its own position a query can see, if that is
  /// known and not negative.
  std::optional<int64_t> reach;
};

/// A team takes a block of queries at a time. Each of its cores streams a share
/// of the keys and values past them, a block at each step, and at the end they
/// combine what they have.
struct AttentionPlan {
  /// Any head of up to this many tiles, for keys and values together, fits L1.
  static constexpr int64_t kMostDepth = 32;

  static AttentionPlan choose(const AttentionProblem &problem,
                              const Target &target);

  /// The tiles that DST takes together: of scores, of weights beside their
  /// shift, and down the sums that have so many columns.
  int64_t getScoreRun() const { return findRun(blockKeys); }
  int64_t getWeightRun() const { return findRun(blockKeys, 3); }
  int64_t getSumRows(int64_t columns) const {
    return findRun(blockQueries, std::max<int64_t>(4 / columns, 1));
  }

  int64_t blockQueries = 1;
  int64_t blockKeys = 1;
  Team team;
  /// Later queries see more keys. Their blocks are taken this far apart, around
  /// a ring, so that each core gets early ones and late ones.
  int64_t stride = 1;
};

} // namespace mlir::tt
