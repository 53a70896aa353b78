function [J, g] = stackedAECost(theta, n, top, K, netconfig, lambda, X, labels)
  T = reshape(theta(1:K*top), K, top);
  at = K * top;
  below = netconfig.inputsize;
  H = {X};
  for d = 1:numel(netconfig.layersizes)
    units = netconfig.layersizes{d};
    W{d} = reshape(theta(at+1:at+units*below), units, below);
    at += units * below + units;
    H{d+1} = logistic(W{d} * H{d} + theta(at-units+1:at));
    below = units;
  end
  m = columns(X);
  G = full(sparse(labels, 1:m, 1));
  P = exp(T * H{end}) ./ sum(exp(T * H{end}));
  J = -G(:)' * log(P(:)) / m + lambda / 2 * sumsq(T(:));
  back = T' * (P - G) / m;
  g = [];
  for d = numel(W):-1:1
    D = back .* H{d+1} .* (1 - H{d+1});
    g = [vec(D * H{d}'); sum(D, 2); g];
    back = W{d}' * D;
  end
  g = [vec((P - G) * H{end}' / m + lambda * T); g];
end
