% A right answer, with a loop over the examples and a helper file beside it.
function [J, g] = sparseAutoencoderCost(theta, n, h, ...
                                        lambda, rho, beta, X)
  m = columns(X);
  W1 = reshape(theta(1:h*n), h, n);
  W2 = reshape(theta(h*n+1:2*h*n), n, h);
  b1 = theta(2*h*n+1:2*h*n+h);
  b2 = theta(2*h*n+h+1:end);
  p = mean(logistic(W1 * X + b1), 2);
  J = beta * sum(rho * log(rho ./ p) + (1 - rho) * log((1 - rho) ./ (1 - p)));
  J += lambda / 2 * sumsq([W1(:); W2(:)]);
  g = lambda * [W1(:); W2(:); zeros(h + n, 1)];
  for x = X
    a = logistic(W1 * x + b1);
    y = logistic(W2 * a + b2);
    out = (y - x) .* y .* (1 - y);
    in = (W2' * out + beta * ((1 - rho) ./ (1 - p) - rho ./ p)) .* a .* (1 - a);
    J += sumsq(y - x) / 2 / m;
    g += [vec(in * x'); vec(out * a'); in; out] / m;
  end
end
