"""Why a model errs: bias, variance, noise and optimism."""
