"""Dense autoencoders: sparse, denoising and contractive."""
