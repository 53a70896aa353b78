"""Principal components and whitening."""
