#include "core/evaluate/fit.h"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>
#include <utility>

namespace mutuals::evaluate {
namespace {

constexpr int kUnits = rank::learned::kHiddenUnits;

constexpr size_t kExamplesPerStep = 32;
constexpr size_t kEpochs = 10;
constexpr size_t kMinSteps = 200;
// Adam with decoupled weight decay. The rate falls in a straight line to zero.
constexpr float kRate = 0.02;
constexpr float kDecay = 0.05;
constexpr float kMomentum = 0.9;
constexpr float kSmoothing = 0.99;
constexpr float kInitialWeight = 0.2;
// Keeps whitening from blowing up a direction in which the features hardly vary.
constexpr float kVarianceFloor = 0.05;
constexpr float kLeastVariance = 1e-6;

// One column for each candidate, or for each input.
using Units = Eigen::Matrix<float, kUnits, Eigen::Dynamic>;
using Layer = Eigen::Vector<float, kUnits>;
// A column of biases and one of output weights, then the input weights.
using Parameters = Units;
constexpr int kBias = 0;
constexpr int kOutput = 1;
constexpr int kFirstInput = 2;

template <typename Matrix>
auto InputWeightsOf(Matrix& parameters) {
  return parameters.rightCols(parameters.cols() - kFirstInput);
}

// One column for each candidate.
Eigen::Map<const Eigen::MatrixXf> FeaturesOf(const TrainingExample& example) {
  const ptrdiff_t candidates = std::ssize(example.gains);
  return {example.features.data(), std::ssize(example.features) / candidates, candidates};
}

// The features are strongly correlated, which would slow descent to a crawl. So it works on
// transform * (features - mean), which are not.
struct Whitening {
  explicit Whitening(std::span<const TrainingExample> examples) {
    const ptrdiff_t inputs = FeaturesOf(examples.front()).rows();
    double count = 0;
    Eigen::VectorXd sum = Eigen::VectorXd::Zero(inputs);
    for (const TrainingExample& example : examples) {
      count += static_cast<double>(example.gains.size());
      sum += FeaturesOf(example).rowwise().sum().cast<double>();
    }
    mean = (sum / count).cast<float>();
    Eigen::MatrixXf covariance = Eigen::MatrixXf::Zero(inputs, inputs);
    for (const TrainingExample& example : examples) {
      const Eigen::MatrixXf centered = FeaturesOf(example).colwise() - mean;
      covariance += centered * centered.transpose() / static_cast<float>(count);
    }
    // A feature that never varied teaches nothing, and must count for nothing once it does.
    const Eigen::VectorXf varies = (covariance.diagonal().array() > kLeastVariance).cast<float>();
    covariance.diagonal().array() += kVarianceFloor;
    transform = varies.asDiagonal() *
                Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf>(covariance).operatorInverseSqrt() *
                varies.asDiagonal();
  }

  Eigen::VectorXf mean;
  Eigen::MatrixXf transform;
};

// Both act on centered features.
void AddGradient(const TrainingExample& example, const Eigen::VectorXf& mean,
                 const Parameters& network, Parameters& gradient) {
  const Eigen::MatrixXf inputs = FeaturesOf(example).colwise() - mean;
  const Eigen::Map<const Eigen::RowVectorXf> gains(example.gains.data(), inputs.cols());
  const Units units =
      ((InputWeightsOf(network) * inputs).colwise() + network.col(kBias)).cwiseMax(0);
  const Eigen::RowVectorXf outputs = network.col(kOutput).transpose() * units;
  const Eigen::RowVectorXf odds = (outputs.array() - outputs.maxCoeff()).exp();

  const Eigen::RowVectorXf by_output = odds * (gains.sum() / odds.sum()) - gains;
  const Units by_unit = (network.col(kOutput) * by_output).cwiseProduct(units.cwiseSign());
  InputWeightsOf(gradient).noalias() += by_unit * inputs.transpose();
  gradient.col(kBias) += by_unit.rowwise().sum();
  gradient.col(kOutput).noalias() += units * by_output.transpose();
}

// Takes parameters from whitened features to centered ones, and gradients the other way.
Parameters Transformed(Parameters parameters, const Whitening& whitening) {
  InputWeightsOf(parameters) *= whitening.transform;
  return parameters;
}

}  // namespace

rank::learned::Network Fit(std::span<const TrainingExample> examples,
                           rank::learned::FeatureRange range, Random& random, const Job& job) {
  const Whitening whitening(examples);
  const Parameters zero = Parameters::Zero(kUnits, kFirstInput + range.size());
  std::uniform_real_distribution<float> initial(-kInitialWeight, kInitialWeight);
  Parameters parameters =
      Parameters::NullaryExpr(kUnits, zero.cols(), [&] { return initial(random); });
  Parameters velocity = zero;
  Parameters energy = zero;

  const size_t steps = std::max(kMinSteps, examples.size() * kEpochs / kExamplesPerStep);
  for (size_t step = 0; step < steps; ++step) {
    job.ThrowIfStopped();
    const Parameters network = Transformed(parameters, whitening);
    Parameters gradient = zero;
    for (size_t i = 0; i < kExamplesPerStep; ++i) {
      AddGradient(examples[random() % examples.size()], whitening.mean, network, gradient);
    }
    gradient = Transformed(gradient, whitening);
    velocity = kMomentum * velocity + (1 - kMomentum) * gradient;
    energy = kSmoothing * energy + (1 - kSmoothing) * gradient.cwiseAbs2();
    const float rate = kRate * static_cast<float>(steps - step) / static_cast<float>(steps);
    parameters.array() -=
        rate * (velocity.array() / (energy.array().sqrt() + 1e-6F) + kDecay * parameters.array());
  }

  const Parameters network = Transformed(parameters, whitening);
  rank::learned::Network fitted{};
  Units::Map(fitted.input[range.begin].data(), kUnits, range.size()) = InputWeightsOf(network);
  Layer::Map(fitted.bias.data()) = network.col(kBias) - InputWeightsOf(network) * whitening.mean;
  Layer::Map(fitted.output.data()) = network.col(kOutput);
  return fitted;
}

uint32_t ChooseFinalists(std::span<const TrainingExample> examples,
                         rank::learned::FeatureRange range, const rank::learned::Network& final) {
  constexpr size_t kFewest = 32;
  constexpr size_t kStep = 8;
  constexpr double kShareKept = 0.993;
  const auto input = Units::Map(final.input[range.begin].data(), kUnits, range.size());
  std::array<double, rank::learned::kMaxFinalists / kStep + 1> found{};
  for (const TrainingExample& example : examples) {
    const Eigen::RowVectorXf outputs =
        Layer::Map(final.output.data()).transpose() *
        ((input * FeaturesOf(example)).colwise() + Layer::Map(final.bias.data())).cwiseMax(0);
    for (size_t wanted = 0; wanted < example.gains.size(); ++wanted) {
      if (example.gains[wanted] == 0) continue;
      for (size_t step = wanted / kStep + 1; step < found.size(); ++step) {
        const auto rivals = outputs.head(std::min(step * kStep, example.gains.size())).array();
        if (std::cmp_less((rivals > outputs[wanted]).count(), kPage))
          found[step] += example.gains[wanted];
      }
    }
  }
  size_t step = kFewest / kStep;
  while (found[step] < kShareKept * found.back()) ++step;
  return step * kStep;
}

}  // namespace mutuals::evaluate
