"""The libraries that quantise whole tensors, each through `fpconform.adapt`."""
