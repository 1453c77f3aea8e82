"""One file a model. Each is a frozen value that holds priors and states its likelihood."""
