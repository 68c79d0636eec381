"""Text and images to tensors. These modules serve the model packages and are not a public interface."""
