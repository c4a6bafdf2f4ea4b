"""The model in place of AMD's intrinsics, for the `mlir-amdgpu` backend."""
