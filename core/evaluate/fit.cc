#include "core/evaluate/fit.h"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>

namespace mutuals::evaluate {
namespace {

constexpr int kInputs = rank::learned::kFeatureCount;
constexpr int kUnits = rank::learned::kHiddenUnits;

constexpr size_t kExamplesPerStep = 32;
constexpr size_t kEpochs = 8;
constexpr size_t kMinSteps = 200;
// Adam with decoupled weight decay. The rate falls in a straight line to zero.
constexpr float kRate = 0.02;
constexpr float kDecay = 0.05;
constexpr float kMomentum = 0.9;
constexpr float kSmoothing = 0.99;
constexpr float kInitialWeight = 0.3;
// Keeps whitening from blowing up a direction in which the features hardly vary.
constexpr float kVarianceFloor = 0.05;

// One column for each candidate of a pool.
template <int kRows>
using Columns = Eigen::Matrix<float, kRows, Eigen::Dynamic>;
using Input = Eigen::Vector<float, kInputs>;
using Square = Eigen::Matrix<float, kInputs, kInputs>;
using InputWeights = Eigen::Matrix<float, kUnits, kInputs>;
using Layer = Eigen::Vector<float, kUnits>;
// The input weights, then a column of biases and one of output weights.
using Parameters = Eigen::Matrix<float, kUnits, kInputs + 2>;
constexpr int kBias = kInputs;
constexpr int kOutput = kInputs + 1;

Eigen::Map<const Columns<kInputs>> FeaturesOf(const TrainingExample& example) {
  return {example.features.front().data(), kInputs, std::ssize(example.features)};
}

// The features are strongly correlated, which would slow descent to a crawl. So it works on
// transform * (features - mean), which are not.
struct Whitening {
  explicit Whitening(std::span<const TrainingExample> examples) {
    double count = 0;
    Eigen::Vector<double, kInputs> sum = Eigen::Vector<double, kInputs>::Zero();
    for (const TrainingExample& example : examples) {
      count += static_cast<double>(example.features.size());
      sum += FeaturesOf(example).rowwise().sum().cast<double>();
    }
    mean = (sum / count).cast<float>();
    Eigen::MatrixXf covariance = Square::Identity() * kVarianceFloor;
    for (const TrainingExample& example : examples) {
      const Columns<kInputs> centered = FeaturesOf(example).colwise() - mean;
      covariance += centered * centered.transpose() / static_cast<float>(count);
    }
    transform = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf>(covariance).operatorInverseSqrt();
  }

  Input mean;
  Square transform;
};

// Both act on centered features.
void AddGradient(const TrainingExample& example, const Input& mean, const Parameters& network,
                 Parameters& gradient) {
  const Columns<kInputs> inputs = FeaturesOf(example).colwise() - mean;
  const Eigen::Map<const Eigen::RowVectorXf> gains(example.gains.data(), inputs.cols());
  const Columns<kUnits> units =
      ((network.leftCols<kInputs>() * inputs).colwise() + network.col(kBias)).cwiseMax(0);
  const Eigen::RowVectorXf outputs = network.col(kOutput).transpose() * units;
  const Eigen::RowVectorXf odds = (outputs.array() - outputs.maxCoeff()).exp();

  const Eigen::RowVectorXf by_output = odds * (gains.sum() / odds.sum()) - gains;
  const Columns<kUnits> by_unit =
      (network.col(kOutput) * by_output).cwiseProduct(units.cwiseSign());
  gradient.leftCols<kInputs>().noalias() += by_unit * inputs.transpose();
  gradient.col(kBias) += by_unit.rowwise().sum();
  gradient.col(kOutput).noalias() += units * by_output.transpose();
}

// Takes parameters from whitened features to centered ones, and gradients the other way.
Parameters Transformed(Parameters parameters, const Whitening& whitening) {
  parameters.leftCols<kInputs>() *= whitening.transform;
  return parameters;
}

}  // namespace

rank::learned::Weights Fit(std::span<const TrainingExample> examples, Random& random,
                           const Job& job) {
  const Whitening whitening(examples);
  std::uniform_real_distribution<float> initial(-kInitialWeight, kInitialWeight);
  Parameters parameters = Parameters::NullaryExpr([&] { return initial(random); });
  Parameters velocity = Parameters::Zero();
  Parameters energy = Parameters::Zero();

  const size_t steps = std::max(kMinSteps, examples.size() * kEpochs / kExamplesPerStep);
  for (size_t step = 0; step < steps; ++step) {
    job.ThrowIfStopped();
    const Parameters network = Transformed(parameters, whitening);
    Parameters gradient = Parameters::Zero();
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
  rank::learned::Weights weights;
  InputWeights::Map(weights.input.front().data()) = network.leftCols<kInputs>();
  Layer::Map(weights.bias.data()) =
      network.col(kBias) - network.leftCols<kInputs>() * whitening.mean;
  Layer::Map(weights.output.data()) = network.col(kOutput);
  return weights;
}

}  // namespace mutuals::evaluate
