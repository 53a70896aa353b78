1;  % a script that defines its functions

function [J, g] = softmaxCost(theta, K, n, lambda, X, labels)
  T = reshape(theta, K, n);
  G = (1:K)' == labels';
  P = exp(T * X) ./ sum(exp(T * X));
  J = -mean(log(P(G))) + lambda / 2 * sumsq(theta);
  g = vec((P - G) * X') / columns(X) + lambda * theta;
end

function [J, g] = sparseCodingFeatureCost(A, S, n, k, X, gamma, lambda, epsilon, V)
  R = sqrt(V * S .^ 2 + epsilon);
  J = sumsq(vec(A * S - X)) / columns(X) + lambda * sum(R(:));
  g = vec(2 * A' * (A * S - X) / columns(X) + lambda * S .* (V' * (1 ./ R)));
end
