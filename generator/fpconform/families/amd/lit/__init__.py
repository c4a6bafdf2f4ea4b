"""The lit tests of the lowering for AMD GPUs."""
