"""From a model and integer codes to an `Estimate`: compiled samplers, MAP, NUTS and convergence."""
